"""--low-latency in simulated time. tests/unit/low_latency.c tries its planner on more loads."""
import statistics
from pathlib import Path

import pytest

from bench.latency import Figures, figures
from harness import MS, REFRESH_NS, check_claims
from harness.controlling import needs_command, simulated, wait_for

ON = {"low_latency": 1}
LIGHT = "cpu=2 gpu=2"
SETTLED = 240  # frames


def slow(*cases):
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


def play(run, app, display="", settings={}, frames=500, **options):
    return run(f"frames={frames} {app}", display, ON | settings, **options)


def settled(result, since=SETTLED, until=None) -> Figures:
    return figures(result, slice(since, until))


def rules(result, since=SETTLED):
    return {frame.get("start_rule") for frame in result.log.frames[since:]}


def last_reason(result):
    return result.log.of("no_effect", setting="low_latency")[-1].get("reason")


@pytest.mark.parametrize("display", [
    "spec", "mesa-xwayland", "wait1", *slow("mesa-wayland", "mesa-x11", "nvidia", "gamescope")])
def test_light_frames_start_just_before_their_refresh(run, display):
    result = play(run, LIGHT, display)
    got = settled(result)
    assert got.latency_ms <= 7 and got.missed_percent < 0.5 and got.fps > 59.7
    assert rules(result) == {"refresh"} and not result.log.of("no_effect")
    if display == "spec":
        check_claims(result)


@pytest.mark.slow
@pytest.mark.parametrize("app, display, most_ms", [
    ("cpu=10 gpu=10", "", 23), ("cpu=2 jitter=4 gpu=2", "", 11), (LIGHT, "latch=7 composited", 13),
    (f"{LIGHT} early_acquire", "", 7), (f"{LIGHT} in_flight=1", "", 7),
    (f"{LIGHT} images=2", "", 7), (f"{LIGHT} images=5", "", 7),
    (f"{LIGHT} ids=2 wait wait_inline", "", 7),
    (f"{LIGHT} mode=fifo_relaxed", "", 7), (LIGHT, "late=30", 7), (LIGHT, "missing=10", 7)])
def test_it_keeps_the_rate_of_any_app_that_keeps_up(run, app, display, most_ms):
    got = settled(play(run, app, display, frames=700))
    assert got.latency_ms <= most_ms and got.missed_percent < 0.5 and got.fps > 59.7


@pytest.mark.parametrize("app", [
    "dxvk", "vkd3d", *slow("dxvk latency=1", "dxvk-timing", "vkd3d latency=2")])
@pytest.mark.parametrize("display", ["mesa-wayland", *slow("mesa-xwayland")])
def test_translation_layers_game_is_held_where_it_reads_input(run, app, display):
    got = settled(play(run, f"{app} cpu=5", display))
    assert got.latency_ms <= 8 and got.missed_percent < 0.5 and got.fps > 59.7


@pytest.mark.parametrize("app, most_ms", [
    ("mode=immediate", 26), ("mode=fifo", 35), ("mode=immediate in_flight=3", 26),
    ("dxvk ahead=0 mode=immediate", 26), ("vkd3d ahead=0 mode=immediate", 26),
    ("dxvk ahead=0", 35)])
def test_no_work_queues_for_a_gpu_that_sets_the_rate(run, app, most_ms):
    result = play(run, f"{app} cpu=4 gpu=20", frames=300)
    got = settled(result, 150)
    assert got.latency_ms <= most_ms and got.fps >= 0.98 * 50 and rules(result, 150) == {"gpu"}


def test_depth_follows_the_scene(run):
    heavy = " ".join(f"at={frame}:gpu:20" for frame in range(200, 260))
    result = play(run, f"{LIGHT} {heavy}")
    assert result.log.frames[255]["start_rule"] == "gpu"
    assert settled(result, 260 + 120).latency_ms <= 7


@pytest.mark.parametrize("display, settings", [
    ("vrr hz=144", {}), ("mesa-wayland vrr hz=144", {}),
    ("mesa-wayland vrr hz=144", {"fps": "auto"})])
def test_it_stays_inside_a_variable_refresh(run, display, settings):
    got = settled(play(run, LIGHT, display, settings, 700), 500)
    assert got.latency_ms <= 6 and (137.5 if settings else 0.98 * 144) <= got.fps <= 144.1


@pytest.mark.parametrize("app, fps, most_ms", [
    (LIGHT, 30, 7), (LIGHT, 50, 7), (LIGHT, 60, 7), ("dxvk cpu=5", 30, 8), ("vkd3d cpu=5", 30, 8),
    (f"{LIGHT} mode=immediate", 100, 6), ("cpu=2 gpu=9 mode=immediate", 100, 13)])
def test_it_works_beneath_a_cap(run, app, fps, most_ms):
    got = settled(play(run, app, "mesa-wayland", {"fps": fps}, 400, warnings=None), 200)
    assert got.latency_ms <= most_ms and got.fps == pytest.approx(fps, rel=0.003)


@pytest.mark.parametrize("app, display", [
    ("at=400:cpu:300", ""), ("at=400:gpu:300", ""), ("at=400:cpu:20", ""), ("at=400:recreate", ""),
    ("", "at=400:delay:40"), ("dxvk at=400:cpu:300", ""),
    ("dxvk at=400:recreate", ""), ("dxvk", "mesa-wayland at=400:hide:3000")])
def test_it_recovers_within_two_seconds(run, app, display):
    # By frame 400, the second try of the deadline is over.
    got = settled(play(run, f"{app} cpu=4", display, frames=560), 525, 555)
    assert got.latency_ms <= 7 and got.fps > 59.7


def test_a_window_that_returns_is_as_fresh_as_before(run):
    got = settled(play(run, "cpu=4", "mesa-wayland at=200:hide:1000", frames=320), 270)
    assert got.latency_ms <= 7 and got.fps > 59.7


@pytest.mark.parametrize("app, display, settings, words", [
    ("cpu=25", "", {}, "own work"), ("cpu=5 mode=mailbox", "", {}, "own work"),
    ("cpu=2", "bare", {}, "no display times"),
    ("cpu=2 timing=4 ids=2 target=33", "", {}, "target times"),
    ("cpu=2", "", {"fps": 30, "pacing": "absolute"}, "PRESENTSCOPE_PACING"),
    ("cpu=2 gpu=9 mode=immediate", "wait1", {"gpu": 0}, "GPU's times")])
def test_where_it_cannot_gain_it_does_nothing_and_says_why(run, app, display, settings, words):
    result = play(run, app, display, settings, 100)
    assert words in last_reason(result)
    assert not any({"held_ns", "wait_held_ns", "start_rule"} & set(frame)
                   for frame in result.log.frames)


@pytest.mark.parametrize("app", ["windows=2", "windows=2 in_turn"])
def test_windows_of_one_thread_keep_their_rate(run, app):
    result = play(run, f"{LIGHT} {app}", frames=300)
    for swapchain in (1, 2):
        frames = result.log.of("frame", swapchain=swapchain)[200:-5]
        assert statistics.median(frame["latency_ns"] for frame in frames) < 8 * MS
        assert frames[-1]["pixel_out_ns"] - frames[0]["pixel_out_ns"] == pytest.approx(
            (len(frames) - 1) * REFRESH_NS, abs=MS)


@needs_command
def test_it_is_turned_on_and_off_while_the_app_runs(tmp_path):
    with simulated(tmp_path, display="hz=100") as app:
        path = Path(wait_for(lambda: app.status().get("log")))
        app.ctl("set", "low-latency", "on")
        wait_for(lambda: b'"start_rule"' in path.read_bytes())
        app.ctl("set", "low-latency", "off")
        app.await_lines(20)
        log = app.log_of("stop")
    on, off = log.of("setting", name="low_latency")
    held = [frame["present_begin_ns"] for frame in log.frames if "start_rule" in frame]
    assert on["time_ns"] < held[0] and sum(at > off["time_ns"] for at in held) <= 2
