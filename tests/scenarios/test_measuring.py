"""Display times against the truth: every profile, clock and kind of result."""
import signal

import pytest

from harness import (ALLOW_WAIT2, BUILD, MS, REFRESH_NS, STAGES, VKCUBE, VKCUBE_FAULTS,
                     check_claims, check_measured, check_nothing_false, check_same_view,
                     intervals, reported, sweep)
from harness.launch import needs_linked_vkcube

# The profile's stages, and the error that its calibration allows.
PROFILES = {
    "spec": (STAGES, 1000),
    "mesa-wayland": (("queue_end", "pixel_out"), 1000),
    "mesa-xwayland": (("queue_end", "dequeued", "pixel_out"), 1000),
    "mesa-x11": (("queue_end", "pixel_out"), 1000),
    "nvidia": (("queue_end", "pixel_out"), 4500),
    "gamescope": (("pixel_out",), 0),
}
SOURCES = {"spec": "present_timing", "gamescope": "display_timing", "wait1": "present_wait",
           "wait2": "present_wait", "nvidia-xwayland": "present_wait", "bare": "none"}


@needs_linked_vkcube
@pytest.mark.parametrize("profile", PROFILES)
def test_vkcube_matches_the_truth(run, profile):
    result = run([*VKCUBE, 90], profile)
    stages, tolerance = PROFILES[profile]
    check_measured(result, stages, tolerance)
    assert len(result.log.frames) == 90 and len(reported(result)) >= 86
    [swapchain] = result.log.swapchains
    assert swapchain["stages"] == list(stages) and swapchain["display_stage"] == stages[-1]
    assert swapchain["window_system"] == "x11" and "simulated" in swapchain["driver"]
    assert (swapchain["width"], swapchain["image_count"]) == (64, 3)
    assert result.log.header["app"] == "vkcube"


@needs_linked_vkcube
def test_vkcube_in_real_time(run):
    result = run([*VKCUBE, 40], "gpu=real hz=120", virtual=False)
    check_claims(result, tolerance=100 * MS)
    assert sum(frame["status"] == "displayed" for frame in result.log.frames) >= 30


@needs_linked_vkcube
@pytest.mark.parametrize("profile", [
    "spec", "mesa-wayland", "nvidia", "gamescope", "wait1", "wait2"])
def test_vkcube_gives_validation_nothing_to_say(run, profile):
    env = VKCUBE_FAULTS | (ALLOW_WAIT2 if profile == "wait2" else {})
    result = run([*VKCUBE, 20], profile, validate=True, env=env)
    assert result.log.swapchains[0]["source"] == SOURCES.get(profile, "present_timing")


@pytest.mark.parametrize("profile", [*SOURCES, "mesa-wayland"])
def test_measuring_leaves_the_apps_timing_alone(run, profile):
    app = "cpu=3.3 jitter=20 gpu=2 frames=60"
    check_same_view(run(app, profile), run(app, profile, layer=False))


@pytest.mark.parametrize("profile", SOURCES)
def test_best_source_is_chosen_and_explained(run, profile):
    [swapchain] = run("", profile).log.swapchains
    assert swapchain["source"] == SOURCES[profile]
    assert ("reason" in swapchain) == (profile != "spec")


@pytest.mark.parametrize("source", ["present_timing", "display_timing", "present_wait", "none"])
def test_source_can_be_forced(run, source):
    result = run("pause=100", "google", {"source": source})
    assert result.log.swapchains[0]["source"] == source
    (check_nothing_false if source == "none" else check_claims)(result)


def test_forced_source_that_is_missing_gives_cpu_times(run):
    [swapchain] = run("", "bare", {"source": "present_timing"}, warnings=None).log.swapchains
    assert swapchain["source"] == "none" and swapchain["reason"]


def test_queue_end_alone_is_no_display_time(run):
    result = run("pause=100", "nvidia-xwayland", {"source": "present_timing"})
    check_claims(result, 4500)
    for frame in result.log.frames:
        assert frame["status"] == "unknown" and "queue_end_ns" in frame
        assert "latency_ns" not in frame


def test_cpu_times_are_the_apps_calls(run):
    result = run("cpu=3 acquire2", "bare")
    for frame, call in zip(result.log.frames, result.app.of("present")):
        assert 0 < frame["present_begin_ns"] - call["begin_ns"] < 10_000
        assert 0 < call["end_ns"] - frame["present_end_ns"] < 10_000
        assert 0 < call["begin_ns"] - frame["acquire_end_ns"] < 10_000
        assert frame["status"] == "unknown"
    last = result.log.frames[-1]
    assert last["acquire_end_ns"] - last["acquire_begin_ns"] > 13 * MS


@pytest.mark.parametrize("new_loader", [False, True], ids=["old-loader", "new-loader"])
class TestTurningOn:
    def test_by_variable(self, run, new_loader):
        check_measured(run(new_loader=new_loader))

    def test_by_layer_name(self, run, new_loader):
        layers = "VK_LAYER_PRESENTSCOPE_timing:VK_LAYER_PRESENTSCOPE_simulated_display"
        folders = f"{BUILD}/share/vulkan/explicit_layer.d:{BUILD}/tests/display"
        check_measured(run(layer=False, new_loader=new_loader,
                           env={"VK_INSTANCE_LAYERS": layers, "VK_LAYER_PATH": folders}))

    def test_idle_unless_asked_for(self, run, new_loader):
        assert not run(layer=False, new_loader=new_loader).logs

    def test_kept_off(self, run, new_loader):
        assert not run(settings={"disable": 1}, new_loader=new_loader, accounted=False).logs

    @pytest.mark.parametrize("api", ["1.0", "1.1"])
    def test_older_vulkan(self, run, new_loader, api):
        check_measured(run(f"api={api}", validate=new_loader))


@pytest.mark.parametrize("seed", range(4))
def test_every_stage_is_within_a_microsecond(run, seed):
    check_measured(run("frames=600 cpu=2 jitter=20 pause=100", f"seed={seed}"))


@pytest.mark.parametrize("display", [
    "domain=swapchain", "domain=swapchain fallback", "domain=device", "domain=raw fallback",
    "domain=monotonic fallback", "calibration=khr", "outliers=30"])
def test_clock_domains(run, display):
    check_measured(run("frames=200 pause=100", display))


def test_results_in_the_devices_domain(run):
    check_claims(run("frames=100 pause=100", "domain=device fallback"))


@sweep(60, 62, through=range(50, 80))
@pytest.mark.parametrize("display", ["", "domain=swapchain fallback"])
def test_time_domain_changes(run, display, at):
    result = run("frames=200 pause=100", f"{display} at={at}:move at=130:move")
    check_claims(result, tolerance=20_000)
    timed = {frame["frame"] for frame in result.log.frames if "latency_ns" in frame}
    assert timed >= {*range(at - 5), *range(at, 125), *range(130, 200)}


def test_error_bound_holds_with_a_noisy_clock(run):
    result = run("frames=300 pause=100", "noise=40000")
    check_measured(result, tolerance=50_000)
    assert result.log.of("calibration")[0]["max_deviation_ns"] >= 30_000


def test_calibration_lines_are_few(run):
    assert 1 <= len(run("frames=300").log.of("calibration")) <= 5 * 4 + 4


def test_slow_app_stays_accurate(run):
    check_measured(run("frames=20 cpu=700 at=10:cpu:4000 pause=100"))


@pytest.mark.parametrize("display", ["late=40", "late=400", "reorder=3", "partial late=5 panel=20"])
@pytest.mark.parametrize("app", ["", "ids=1"])
def test_late_partial_and_reordered_results(run, app, display):
    check_measured(run(f"frames=80 pause=600 {app}", display))


@pytest.mark.parametrize("profile", ["spec", "gamescope", "display-timing"])
def test_missing_results_are_not_guessed(run, profile):
    result = run("frames=60 pause=100", f"{profile} missing=7")
    check_claims(result)
    for frame in result.log.frames:
        assert frame["status"] == ("unknown" if frame["frame"] % 7 == 6 else "displayed")


@pytest.mark.parametrize("mode", ["mailbox", "immediate", "fifo_relaxed", "fifo"])
@pytest.mark.parametrize("profile", ["spec", "nvidia", "mesa-x11", "display-timing", "gamescope"])
def test_shown_frame_without_a_time_is_not_called_discarded(run, profile, mode):
    result = run(f"mode={mode} cpu=6 frames=100 pause=100 surface=xcb", f"{profile} missing=7")
    check_claims(result, 4500)
    assert {frame["status"] for frame, truth in result.pairs()
            if truth["shown"] and frame["frame"] % 7 == 6} == {"unknown"}


def test_stage_that_the_swapchain_turns_out_to_lack_discards_nothing(run):
    """gamescope's layer may swap an X11 window's surface for one with other stages."""
    result = run("pause=100 surface=xcb", "mesa-wayland missing=1", warnings=None)
    check_nothing_false(result)
    assert {frame["status"] for frame in result.log.frames} == {"unknown"}


@pytest.mark.parametrize("app", ["mode=mailbox cpu=5", "mode=immediate cpu=2 gpu=4",
                                 "mode=fifo_relaxed cpu=21"])
def test_old_time_of_an_xwayland_flip_is_left_out(run, app):
    result = run(f"{app} frames=100 pause=100 surface=xcb", "mesa-xwayland")
    check_claims(result)
    for frame in result.log.frames[1:]:
        assert "queue_end_ns" in frame and "dequeued_ns" not in frame, frame
        assert "before the present" not in frame["reason"]


@pytest.mark.parametrize("app", ["cpu=3", "cpu=3 images=4", "dxvk cpu=3 latency=3"])
def test_image_that_comes_back_from_xwayland_dates_the_next(run, app):
    result = run(f"{app} frames=60 pause=100", "mesa-xwayland latch=7")
    check_claims(result)
    assert {frame["estimate"] for frame in result.log.frames[10:-5]} == {"release"}


@pytest.mark.parametrize("app, display", [("cpu=3", "composited"), ("cpu=25", "")],
                         ids=["composited", "never-waits"])
def test_xwayland_gives_a_lower_bound_otherwise(run, app, display):
    result = run(f"{app} frames=60 pause=100", f"mesa-xwayland latch=7 {display}")
    check_claims(result)
    assert {frame["estimate"] for frame in result.log.frames} == {"xwayland"}


def test_frame_that_kwin_takes_and_drops_is_not_called_displayed(run):
    result = run("cpu=3 frames=60 pause=100", "mesa-xwayland latch=7 composited at=30:drop",
                 env={"XDG_CURRENT_DESKTOP": "KDE"})
    assert len(result.shown()) == 59
    check_claims(result)
    assert all("latency_ns" in frame for frame in result.log.frames)


def test_queue_limit_says_when_it_cannot_see_past_xwayland(run):
    result = run("cpu=3 frames=60", "mesa-xwayland latch=7 composited", {"max_queued": 1})
    assert "Xwayland" in result.log.of("no_effect", setting="max_queued")[-1]["reason"]


def test_records_that_gamescope_forgot_are_unknown(run):
    result = run("mode=immediate frames=40 pause=1000", "gamescope late=500")
    check_claims(result)
    assert [frame["status"] for frame in result.log.frames] == ["unknown"] * 25 + ["displayed"] * 15


@pytest.mark.parametrize("profile", ["spec", "gamescope", "display-timing"])
def test_frames_before_a_freeze_keep_their_times(run, profile):
    check_measured(run("frames=60 at=30:cpu:5000 pause=100", profile),
                   STAGES if profile == "spec" else ["pixel_out"])


@pytest.mark.parametrize("app", ["", "ids=2"])
def test_result_that_never_completes_does_not_block_the_rest(run, app):
    result = run(f"frames=900 pause=100 {app}", "stuck=50 partial=0")
    check_claims(result)
    assert result.log.lost == 0
    for frame in result.log.frames:
        assert frame["status"] == ("unknown" if frame["frame"] % 50 == 49 else "displayed")


def test_replaced_frames_are_discarded(run):
    result = run("mode=mailbox cpu=5 frames=100 pause=100 surface=wayland", "mesa-wayland")
    check_claims(result)
    for frame, truth in result.pairs():
        assert frame["status"] == ("displayed" if truth["shown"] else "discarded")


@pytest.mark.parametrize("profile", ["mesa-x11", "mesa-xwayland"])
def test_replaced_frames_that_the_driver_gives_a_time_are_not_called_displayed(run, profile):
    result = run("mode=mailbox cpu=5 frames=100 pause=100 surface=xcb", profile)
    check_claims(result)
    assert sum(not truth["shown"] for _, truth in result.pairs()) > 50


@pytest.mark.parametrize("mode", ["mailbox", "immediate", "fifo_relaxed"])
@pytest.mark.parametrize("profile", ["spec", "nvidia", "gamescope"])
def test_other_present_modes(run, profile, mode):
    result = run(f"mode={mode} cpu=1 jitter=25 frames=100 pause=100", profile)
    check_measured(result, *PROFILES[profile])
    assert result.log.swapchains[0]["present_mode"] == mode


@pytest.mark.parametrize("profile", ["wait1", "wait2", "wait2 timeout_is_lost"])
@pytest.mark.parametrize("app", ["cpu=3", "mode=mailbox cpu=5", "cpu=3 at=20:gpu:300"])
def test_a_wait_proves_no_display(run, profile, app):
    result = run(f"{app} frames=60 pause=100 surface=xcb", profile)
    check_claims(result)
    assert {frame["status"] for frame in result.log.frames} == {"unknown"}
    for frame, truth in result.pairs():
        assert frame["wait_end_ns"] - truth["wait_end_ns"] < MS / 10, (frame, truth)


@pytest.mark.parametrize("display, mode", [
    ("spec", "fixed"), ("vrr", "variable"), ("mesa-wayland", "unknown"), ("nvidia", "fixed"),
    ("gamescope", "unknown")])
def test_refresh_is_logged_once(run, display, mode):
    assert [(line["duration_ns"], line["mode"]) for line in run("", display).log.of("refresh")] == [
        (REFRESH_NS, mode)]


@pytest.mark.parametrize("app, profile", [
    ("", "spec"), ("", "mesa-wayland"), ("mode=mailbox cpu=10", "nvidia"), ("", "gamescope")])
def test_refresh_rate_change(run, app, profile):
    result = run(f"frames=300 {app}", f"{profile} at=50:hz:100")
    check_measured(result, *PROFILES[profile])
    assert [line["duration_ns"] for line in result.log.of("refresh")] == [REFRESH_NS, 10 * MS]


def test_delay_and_duration(run):
    result = run("frames=200", settings={"delay": 1, "duration": 0.5}, accounted=False)
    check_measured(result)
    start = result.app.of("present")[0]["begin_ns"]
    inside = [call["frame"] for call in result.app.of("present")
              if 1000 * MS <= call["begin_ns"] - start < 1500 * MS]
    logged = [frame["frame"] for frame in result.log.frames]
    assert len(set(logged) ^ set(inside)) <= 2 and result.log.complete


@sweep(50, 58, through=range(30, 70))
@pytest.mark.parametrize("profile", ["spec", "gamescope", "display-timing", "wait1"])
def test_timed_capture_ends_though_results_are_late(run, profile, at):
    result = run("frames=400 end=kill", f"{profile} at={at}:hide:500", {"duration": 1},
                 status=-signal.SIGKILL, accounted=False)
    calls = result.app.of("present")
    inside = sum(call["begin_ns"] - calls[0]["begin_ns"] < 1000 * MS for call in calls)
    assert result.log.complete and len(result.log.frames) + result.log.lost == inside
    check_claims(result)


@pytest.mark.parametrize("profile", ["spec", "gamescope", "display-timing", "wait1"])
def test_timed_capture_ends_though_the_app_stops_presenting(run, profile):
    result = run("frames=40 pause=10000 end=kill", profile, {"duration": 1},
                 status=-signal.SIGKILL)
    assert result.log.complete and len(result.log.frames) == 40
    # The display never got to the last frames, as nothing asked it after them.
    unseen = result.log.frames[len(result.truth.of("present")):]
    assert len(unseen) < 5 and all(frame["status"] == "unknown" for frame in unseen)
    result.log.lines[:] = [line for line in result.log.lines if line not in unseen]
    check_claims(result)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("settings", [{}, {"stalls": 1}], ids=["plain", "stalls"])
def test_time_in_a_present_wait_is_recorded(run, version, settings):
    result = run(f"ids={version} wait wait_inline cpu=3", settings={"stalls": 0} | settings)
    assert settings or not any("sync_ns" in frame for frame in result.log.frames)
    assert not result.log.frames[0].get("present_wait_count")
    for wait, frame in zip(result.app.of("wait")[:29], result.log.frames[1:], strict=True):
        assert frame["present_wait_count"] == 1
        assert frame["present_wait_ns"] == pytest.approx(wait["end_ns"] - wait["begin_ns"], abs=1e4)
        assert frame["present_wait_ns"] > 10 * MS


@pytest.mark.parametrize("app, settings", [
    ("ids=2 wait", {"stalls": 1}), ("", {"stalls": 1, "max_queued": 1})],
    ids=["another-thread", "the-layers-own"])
def test_other_present_waits_are_not_recorded(run, app, settings):
    result = run(f"{app} cpu=3", settings=settings)
    assert not any(frame.get("present_wait_count") for frame in result.log.frames)


GAMESCOPE = {"GAMESCOPE_WAYLAND_DISPLAY": "gamescope-0", "WAYLAND_DISPLAY": ""}


@pytest.mark.parametrize("display, variables, estimate", [
    ("gamescope", GAMESCOPE, "prediction"), ("mesa-wayland", GAMESCOPE, "prediction"),
    ("nvidia", GAMESCOPE | {"WAYLAND_DISPLAY": "nested"}, None), ("nvidia", {}, None),
    ("mesa-x11", {}, "copy"), ("mesa-xwayland", {}, "xwayland")])
def test_times_that_are_estimates_say_so(run, display, variables, estimate):
    frames = run("surface=xcb", display, env=variables).log.frames
    assert {frame.get("estimate") for frame in frames} == {estimate}


@pytest.mark.parametrize("profile", ["mesa-wayland", "nvidia"])
def test_frame_that_tears_is_not_dated_with_the_vblank_before(run, profile):
    result = run("mode=immediate cpu=2 jitter=4 gpu=1 frames=100 pause=100 surface=wayland",
                 f"{profile} stale_tear_times latch=0.2")
    for frame, truth in result.pairs():
        assert frame["status"] == "displayed" and frame["latency_ns"] >= MS, frame
        assert 0 < truth["pixel_out_ns"] - frame["pixel_out_ns"] + 5000 < MS / 4
    assert sum(frame.get("estimate") == "ready" for frame in result.log.frames) >= 90


@pytest.mark.parametrize("latch", [0.2, 1.5])
def test_frame_that_tears_on_weston_is_not_called_exact(run, latch):
    result = run("mode=immediate cpu=2 jitter=4 frames=100 pause=100 surface=wayland",
                 f"mesa-wayland late_tear_times=0.03 latch={latch}")
    assert sum(frame.get("estimate") == "arrival" for frame in result.log.frames) >= 97


def test_frames_that_bypass_xwayland_are_not_doubted_like_its_own(run):
    result = run("mode=mailbox cpu=5 frames=100 pause=100 surface=xcb", "mesa-wayland latch=7",
                 env=GAMESCOPE)
    check_measured(result, ["queue_end", "pixel_out"])


@pytest.mark.parametrize("settings, source", [({}, "present_timing"),
                                              ({"fps": 30}, "display_timing")])
def test_frame_cap_under_gamescope_gets_the_timing_that_takes_targets(run, settings, source):
    result = run("cpu=5 jitter=20 frames=60 surface=xcb", "mesa-wayland absolute=0 google",
                 settings, env=GAMESCOPE)
    assert result.log.swapchains[0]["source"] == source
    assert not settings or {round(time / REFRESH_NS) for time in intervals(result, 10)} == {2}


@pytest.mark.parametrize("display", ["latch=3", "latch=8", "latch=3 hz=59.94"])
def test_frame_cap_under_gamescope_is_even_without_targets(run, display):
    """A slow frame leaves the cap's beat at any phase of the refresh, the deadline's included."""
    slow = range(30, 330, 30)
    events = " ".join(f"at={frame}:cpu:{40 + frame / 18:.1f}" for frame in slow)
    result = run(f"cpu=5 jitter=20 frames=600 surface=xcb {events}",
                 f"mesa-wayland absolute=0 {display}", {"fps": 30}, env=GAMESCOPE)
    assert result.log.of("pacing")[-1]["method"] == "late_sleep"
    refreshes = [round(time / REFRESH_NS) for time in intervals(result)]
    presents = [frame["present_begin_ns"] for frame in result.log.frames]
    for settled in [frame - 5 for frame in slow] + list(range(330, 599)):
        assert refreshes[settled] == 2
        lead_ns = result.shown()[settled]["pixel_out_ns"] - presents[settled]
        assert 0.6 * REFRESH_NS < lead_ns < 0.9 * REFRESH_NS


@pytest.mark.parametrize("app, settings", [
    ("mode=mailbox", {}), ("dxvk", {}), ("", {"fps": 90}), ("", {"pacing": "sleep"})])
def test_frame_cap_under_gamescope_holds_no_frame_in_vain(run, app, settings):
    result = run(f"cpu=5 surface=xcb {app}", "mesa-wayland absolute=0", {"fps": 30} | settings,
                 env=GAMESCOPE, warnings=None)
    assert {line["method"] for line in result.log.of("pacing")} == {"sleep"}


def test_gamescope_that_cannot_bypass_xwayland_times_nothing(run):
    frames = run("surface=xcb frames=400", "gamescope missing=1", env=GAMESCOPE).log.frames
    assert {frame["status"] for frame in frames} == {"unknown"}
    assert "cannot bypass Xwayland" in frames[0]["reason"]


def test_bad_setting_is_named_and_the_default_applies(run):
    result = run(settings={"source": "sideways", "gpu": " ON "}, warnings=1)
    assert "PRESENTSCOPE_SOURCE" in result.messages[0] and "present_timing" in result.messages[0]
    assert result.log.header["settings"]["gpu"] is True
    check_measured(result)
