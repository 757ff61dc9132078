"""Each setting under each version of Direct3D."""
import statistics

import pytest

from cli.command import presentscope, summary, words
from harness import MS

from .rig import simulated_display

APIS = [9, 11, 12]
FRAMES = 40


def has(field):
    return lambda log: sum(field in frame for frame in log.frames) > FRAMES / 2


def swapchain_has(field, value):
    return lambda log: log.swapchains[-1][field] == value


def logs_a(kind, **wanted):
    return lambda log: log.of(kind, **wanted)


def is_whole(log):
    return len(log.frames) == FRAMES


# Settings, and what shows that they acted, or that the layer said why they could not.
CASES = {
    "label": ({"label": "high"}, lambda log: "-high-" in log.path.name),
    "source": ({"source": "present_wait"}, logs_a("no_effect", setting="source")),
    "delay": ({"delay": 0.05}, lambda log: log.frames[0]["frame"] > 0),
    "duration": ({"duration": 0.05}, lambda log: len(log.frames) < FRAMES),
    "max_log": ({"max_log": 0.01}, lambda log: log.path.stat().st_size <= 0.01 * 2**20),
    "keep": ({"keep": 5, "control": 1}, is_whole),
    "gpu": ({"gpu": 1}, has("gpu_busy_ns")),
    "stalls": ({"stalls": 1}, lambda log: any(
        key.endswith(("sync_ns", "compile_ns")) for frame in log.frames for key in frame)),
    "system": ({"system": 1, "sensors": 1}, logs_a("system")),
    "input": ({"input": 1, "hotkeys": 1, "watch": "center"}, is_whole),
    "hud": ({"hud": "full"}, is_whole),
    "fps": ({"fps": 60}, logs_a("pacing", method="sleep")),
    "fps-auto": ({"fps": "auto"}, logs_a("no_effect", setting="fps")),
    "late_sleep": ({"fps": 60, "pacing": "late_sleep"}, logs_a("pacing", method="late_sleep")),
    "max_queued": ({"max_queued": 1}, logs_a("no_effect", setting="max_queued")),
    "present_mode": ({"present_mode": "mailbox"}, swapchain_has("present_mode", "mailbox")),
    "all": ({"gpu": 1, "stalls": 1, "system": 1, "sensors": 1, "watch": "center", "hud": "compact",
             "fps": 60, "max_queued": 2, "present_mode": "fifo", "keep": 5, "log": "debug"},
            has("gpu_busy_ns")),
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("case", CASES)
def test_the_game_runs_and_the_setting_acts(wine, tmp_path, api, case):
    settings, has_acted = CASES[case]
    played = wine.play(tmp_path, f"api={api} frames={FRAMES} rest=8 vsync=1", settings)
    assert len(played.game.of("frame")) == FRAMES and played.log.complete
    assert has_acted(played.log), played.output


@pytest.mark.parametrize("api", APIS)
def test_a_long_frame_is_saved_from_memory(wine, tmp_path, api):
    played = wine.play(tmp_path, f"api={api} frames=60 rest=5 hitch_at=40 hitch_rest=1500",
                       {"capture": "manual", "save_over": 1000})
    assert any(log.of("frame", frame=40) for log in played.logs)


def test_the_summary_names_what_has_no_effect(wine, tmp_path):
    path = wine.play(tmp_path, "vsync=1", {"max_queued": 1, "present_mode": "mailbox"}).log.path
    said = words("summary", "-v", path)
    assert "_MAX_QUEUED has no effect: these presents can be neither waited for nor timed" in said
    assert "PRESENTSCOPE_PRESENT_MODE may not unlock the rate: DXVK" in said
    assert list(summary(path)["swapchains"][-1]["no_effect"]) == ["max_queued"]


def lag(pairs):
    return statistics.median(logged["present_begin_ns"] - own["begin_ns"] for own, logged in pairs)


def period(pairs):
    return statistics.linear_regression(
        range(len(pairs)), [logged["present_begin_ns"] for _, logged in pairs]).slope


@pytest.mark.parametrize("game, profile", [
    ("api=9", ""), ("api=11", ""), ("api=11 buffers=3 vsync=1", ""), ("api=11 latency=1", ""),
    ("api=11 vsync=1", "wait1"), ("api=9 vsync=0", "wait1")])
def test_the_cap_adds_no_frame_of_lag_to_dxvks_own(wine, tmp_path, game, profile):
    """At 10 fps a frame of lag stands far above a loaded machine's noise."""
    game, env = f"{game} work=5 frames=25", simulated_display(profile) if profile else {}
    ours = wine.play(tmp_path, game, {"fps": 10}, env=env).pairs()[10:]
    own = wine.play(tmp_path, game, env=env | {"DXVK_FRAME_RATE": "10"}).pairs()
    assert period(ours) == pytest.approx(100 * MS, rel=0.05)
    assert lag(ours) < lag(own[10:]) + 30 * MS


def test_the_cap_holds_its_rate_for_a_game_that_waits_for_the_gpu(wine, tmp_path):
    pairs = wine.play(tmp_path, "readback=1 work=5 frames=25", {"fps": 10}).pairs()[10:]
    assert period(pairs) == pytest.approx(100 * MS, rel=0.05)


@pytest.mark.parametrize("api", APIS)
def test_the_cap_changes_while_the_game_runs(wine, tmp_path, api):
    with wine.start(tmp_path, f"api={api} frames=100000 rest=2", {"control": 1}) as playing:
        for rate in "10", "15", "off":
            playing.wait_for_frames(20)
            presentscope("ctl", "--pid", playing.process.pid, "set", "fps", rate,
                         env=playing.variables)
        playing.wait_for_frames(20)
        playing.xdotool("key", "Escape")
        played = playing.finish()
    changes = [line["time_ns"] for line in played.log.of("setting", name="fps")]
    assert len(changes) == 3
    for rate, begin, end in zip([10, 15], changes, changes[1:]):
        pairs = [pair for pair in played.pairs() if begin < pair[1]["present_begin_ns"] < end][7:]
        assert period(pairs) == pytest.approx(1e9 / rate, rel=0.05)
        assert lag(pairs) < 0.5e9 / rate
    assert not any("target_ns" in frame for frame in played.log.frames[-10:])
