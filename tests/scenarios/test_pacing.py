"""Frame-rate caps, the queue limit and the present-mode override, in simulated time."""
import statistics
from collections import Counter

import pytest

from harness import (ALLOW_WAIT2, MS, REFRESH_NS, check_claims, check_same_view, intervals,
                     sweep)

JITTERY = "cpu=5 jitter=20 pause=200"
SETTLING = 10  # frames in which the layer learns the refresh


def share_at(result, wanted, within=1000):
    gaps = intervals(result, SETTLING)
    return sum(abs(gap - wanted) <= within for gap in gaps) / len(gaps)


def methods(result):
    return [line["method"] for line in result.log.of("pacing")]


def final_rate(result, frames=100):
    return 1e9 / statistics.mean(intervals(result)[-frames:])


def input_to_display(result):
    return statistics.median(truth["pixel_out_ns"] - sample["time_ns"] for sample, truth in zip(
        result.app.of("input"), result.truth.of("present")) if truth["shown"])


def test_unpaced_app_is_uneven(run):
    assert share_at(run(f"{JITTERY} frames=500", layer=False), 2 * REFRESH_NS) < 0.5


@pytest.mark.parametrize("display, pacing, method", [
    ("spec", "absolute", "absolute"), ("spec", "relative", "relative"),
    ("mesa-wayland", "auto", "absolute"), ("mesa-xwayland", "auto", "relative"),
    ("gamescope", "auto", "display_timing"), ("domain=swapchain fallback", "absolute", "absolute")])
def test_30_fps_shows_each_frame_for_two_refreshes(run, display, pacing, method):
    result = run(f"{JITTERY} frames=1500", display, {"fps": 30, "pacing": pacing})
    assert share_at(result, 2 * REFRESH_NS) >= 0.999, Counter(intervals(result))
    assert methods(result)[-1] == method
    check_claims(result)
    for frame in result.log.frames[SETTLING:]:
        assert abs(frame["present_begin_ns"] + frame["latency_ns"] - frame["target_ns"]) < 3 * MS


def test_half_of_59_94_hz_does_not_slip(run):
    result = run(f"{JITTERY} frames=1500", "hz=59.94", {"fps": 30, "pacing": "absolute"})
    assert share_at(result, 2e9 / 59.94) >= 0.999


@pytest.mark.parametrize("pacing", ["absolute", "relative"])
def test_variable_refresh_holds_47_fps(run, pacing):
    result = run("cpu=5 jitter=12 frames=600", "vrr hz=144", {"fps": 47, "pacing": pacing})
    assert share_at(result, 1e9 / 47, within=20_000) >= 0.999


@pytest.mark.parametrize("hz, fps", [(120, 60), (144, 72), (120, 40), (144, 100)])
@pytest.mark.parametrize("profile", ["mesa-wayland", "mesa-xwayland", "mesa-x11"])
def test_rate_holds_where_refresh_is_variable_and_mesa_may_not_say_so(run, profile, hz, fps):
    result = run("cpu=2 jitter=3 frames=600", f"{profile} vrr hz={hz}", {"fps": fps}, warnings=None)
    assert intervals(result)[-200:] == pytest.approx([1e9 / fps] * 200, abs=MS)
    assert final_rate(result, 200) == pytest.approx(fps, rel=0.005)


@pytest.mark.parametrize("app, display, first", [
    pytest.param("", "mesa-xwayland vrr target_lag=16.7", "relative", id="24-for-30"),
    pytest.param("", "mesa-xwayland target_lag=16.7", "relative", id="20-for-30"),
    pytest.param("mode=fifo_relaxed", "targets_fifo_only", "absolute", id="ignored"),
    pytest.param("mode=fifo_relaxed", "display-timing targets_fifo_only", "display_timing",
                 id="ignored-desired-times")])
def test_method_that_misses_the_rate_gives_way_and_says_so(run, app, display, first):
    result = run(f"cpu=2 frames=600 {app}", display, {"fps": 30}, warnings=None)
    assert final_rate(result) == pytest.approx(30, rel=0.01)
    assert methods(result)[0] == first and methods(result)[-1] == "sleep"
    assert result.log.of("pacing")[-1]["reason"] and 1 <= len(result.messages) <= 2
    assert max(intervals(result)) < 250 * MS


@pytest.mark.parametrize("app, display", [
    ("cpu=45", "spec"), ("cpu=45", "mesa-xwayland"), ("cpu=2 gpu=45", "mesa-wayland"),
    ("cpu=2 gpu=45", "mesa-xwayland"), ("cpu=2", "mesa-wayland at=50:hide:5000")])
def test_method_is_not_blamed_for_a_slow_app_or_a_hidden_window(run, app, display):
    assert len(set(methods(run(f"{app} frames=400", display, {"fps": 30})))) == 1


@sweep(20, 45, 600, through=range(5, 130, 3))
def test_targets_that_were_ignored_never_freeze_the_window(run, at):
    result = run(f"list_modes mode=fifo_relaxed cpu=2 frames={at + 300} at={at}:mode:2",
                 "targets_fifo_only", {"fps": 30}, warnings=None)
    assert max(intervals(result)) < 250 * MS
    assert final_rate(result) == pytest.approx(30, rel=0.01)


@sweep(52, 53, through=range(40, 70))
def test_absolute_targets_outlast_a_change_of_clock(run, at):
    result = run("cpu=5 jitter=20 frames=300", f"mesa-wayland at={at}:move", {"fps": 30})
    assert methods(result)[-1] == "absolute"
    assert not any("takes no target" in line["reason"] for line in result.log.of("pacing"))
    assert set(intervals(result)[at + 20:]) == {2 * REFRESH_NS}


@pytest.mark.parametrize("display", ["calibration_fails=2", "calibration_fails=7"])
def test_absolute_targets_outlast_failed_calibrations(run, display):
    result = run("cpu=5 jitter=20 frames=300", f"mesa-wayland {display}", {"fps": 30},
                 warnings=None)
    assert methods(result)[-1] == "absolute" and share_at(result, 2 * REFRESH_NS) >= 0.98


@pytest.mark.parametrize("display", ["spec", "mesa-wayland", "domain=swapchain fallback"])
def test_pacing_calibrates_nothing_on_the_apps_thread(run, display):
    result = run("cpu=5 frames=300", display, {"fps": 30, "pacing": "absolute"})
    presents = result.truth.of("present")[30:]
    assert all(line["target_ns"] for line in presents)
    assert not [line for line in result.truth.of("presenter_calibrated")
                if presents[0]["submitted_ns"] < line["time_ns"] < presents[-1]["submitted_ns"]]


@pytest.mark.parametrize("app, display", [
    ("", "nvidia"), ("", "bare"), ("", "wait1"), ("mode=mailbox", "spec"),
    ("mode=immediate", "spec"), ("mode=fifo_relaxed surface=wayland", "mesa-wayland")])
def test_sleep_where_no_target_is_honoured(run, app, display):
    result = run(f"cpu=2 jitter=10 frames=500 {app}", display, {"fps": 23.976}, warnings=None)
    assert set(methods(result)) == {"sleep"} and result.log.of("pacing")[0]["reason"]
    times = [line["pixel_out_ns"] for line in result.shown()]
    slope, _ = statistics.linear_regression(range(len(times)), times)
    assert slope == pytest.approx(1e9 / 23.976, rel=0.0001)


def test_sleep_comes_before_the_input_is_read(run):
    result = run("cpu=4 mode=immediate frames=60", "", {"fps": 30})
    assert input_to_display(result) < 7 * MS


def test_time_that_we_hold_the_app_is_ours(run):
    result = run("cpu=4 mode=immediate", "", {"fps": 30})
    for frame in result.log.frames[3:]:
        assert frame["held_ns"] == pytest.approx(1e9 / 30 - 4 * MS, abs=MS / 10)
        assert frame["present_end_ns"] - frame["present_begin_ns"] < MS / 10
        assert frame["acquire_end_ns"] - frame["acquire_begin_ns"] < MS / 10


@pytest.mark.parametrize("pacing", ["absolute", "relative"])
def test_rate_that_is_no_divisor_warns_once_and_holds_on_average(run, pacing):
    result = run("cpu=3 frames=500 at=250:recreate", "", {"fps": 50, "pacing": pacing}, warnings=1)
    assert "50" in result.messages[0] and "60" in result.messages[0]
    assert statistics.mean(intervals(result, SETTLING)) == pytest.approx(20 * MS, rel=0.01)


def test_method_that_the_surface_lacks_falls_back(run):
    result = run("frames=100", "mesa-wayland", {"fps": 30, "pacing": "relative"}, warnings=None)
    assert "relative" not in methods(result) and result.log.of("pacing")[-1]["reason"]
    assert statistics.mean(intervals(result, SETTLING)) == pytest.approx(1e9 / 30, rel=0.01)


def test_method_follows_the_present_mode(run):
    result = run("list_modes frames=90 at=30:mode:1 at=60:mode:2", "", {"fps": 30})
    assert [method == "sleep" for method in methods(result)[-3:]] == [False, True, False]
    assert statistics.mean(intervals(result)) == pytest.approx(1e9 / 30, rel=0.05)


@sweep(50, through=range(40, 70))
@pytest.mark.parametrize("pacing", ["absolute", "relative", "sleep"])
@pytest.mark.parametrize("app, display", [
    pytest.param("at={}:cpu:500", "", id="stall"),
    pytest.param("at={}:cpu:60000", "", id="pause"),
    pytest.param("at={}:recreate", "at=9:slow-create:200", id="recreation"),
    pytest.param("", "at={}:move", id="new-clock"),
])
def test_grid_re_anchors(run, pacing, app, display, at):
    result = run(f"cpu=5 frames=120 {app.format(at)}", display.format(at),
                 {"fps": 30, "pacing": pacing})
    gaps = [round(gap / REFRESH_NS) for gap in intervals(result)]
    assert 1 not in gaps[SETTLING:] and set(gaps[at + 5:]) == {2}, gaps


@pytest.mark.parametrize("pacing, queued", [("absolute", 3), ("relative", 0), ("sleep", 5)])
def test_late_display_hurries_only_the_frames_that_queued_up(run, pacing, queued):
    """Under `sleep` the queue drains at 60 Hz while the app adds to it at 30."""
    result = run("cpu=5 frames=120", "at=50:delay:200", {"fps": 30, "pacing": pacing})
    gaps = [round(gap / REFRESH_NS) for gap in intervals(result)]
    assert gaps[SETTLING:].count(1) <= queued and set(gaps[56:]) == {2}, gaps


def test_grid_follows_a_new_refresh_rate(run):
    result = run("cpu=5 frames=200", "at=50:hz:90", {"fps": 30, "pacing": "absolute"})
    assert {round(gap / 1e9 * 90) for gap in intervals(result, 70)} == {3}


def test_apps_own_targets_win(run):
    app = "timing=4 ids=2 target=50 cpu=3.3"
    result = run(app, "", {"fps": 30})
    check_same_view(result, run(app, layer=False))
    assert methods(result) == ["app"]


@pytest.mark.parametrize("profile", [
    "spec", "mesa-wayland", "nvidia", "gamescope", "wait1", "wait2"])
def test_one_queued_frame_cuts_latency_at_the_same_rate(run, profile):
    app = "cpu=4 gpu=3 images=4 frames=100"
    limited, free = run(app, profile, {"max_queued": 1}), run(app, profile, layer=False)
    assert input_to_display(limited) <= REFRESH_NS + MS / 10 < input_to_display(free) / 2
    assert share_at(limited, REFRESH_NS) == 1
    assert all(frame["held_ns"] > 5 * MS for frame in limited.log.frames[SETTLING:])


@pytest.mark.parametrize("profile", ["spec", "mesa-wayland", "display-timing id1=0"])
def test_one_queued_frame_in_mailbox_shows_every_frame(run, profile):
    result = run("mode=mailbox cpu=3 frames=200", profile, {"max_queued": 1})
    assert len(result.shown()) == 200


@pytest.mark.parametrize("profile", ["spec", "mesa-wayland", "wait1", "display-timing id1=0"])
@pytest.mark.parametrize("windows", [2, 3])
def test_limit_keeps_the_rate_of_windows_presented_in_turn(run, profile, windows):
    result = run(f"windows={windows} in_turn cpu=3 frames=60", profile, {"max_queued": 1})
    for swapchain in range(1, windows + 1):
        presents = result.truth.of("present", swapchain=swapchain)[SETTLING:]
        assert presents[-1]["pixel_out_ns"] - presents[0]["pixel_out_ns"] == 49 * REFRESH_NS
        assert all(line["pixel_out_ns"] - line["submitted_ns"] < 2 * REFRESH_NS
                   for line in presents)


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_at_most_so_many_are_in_flight(run, limit):
    presents = run("images=8 frames=60", "", {"max_queued": limit}).truth.of("present")
    assert limit == max(
        sum(other["submitted_ns"] <= line["submitted_ns"] < other["wait_end_ns"]
            for other in presents) for line in presents)


@pytest.mark.parametrize("display", ["at=20:hide:30000", "wait1 at=20:hide:30000",
                                     "gamescope id1=0 missing=5", "gamescope id1=0 stuck=20",
                                     "at=20:out-of-date", "at=20:surface-lost", "bare",
                                     "mesa-x11 at=20:hide:30000"])
def test_limit_never_freezes_the_app(run, display):
    calls = run("frames=60", display, {"max_queued": 1}, warnings=None).app.of("present")
    assert max(b["begin_ns"] - a["begin_ns"] for a, b in zip(calls, calls[1:])) < 300 * MS


@pytest.mark.parametrize("app", ["dxvk", "vkd3d"])
@pytest.mark.parametrize("profile", ["mesa-wayland", "nvidia"])
class TestTranslationLayers:
    def test_cap(self, run, app, profile):
        result = run(f"{app} cpu=5 gpu=3 frames=200", profile, {"fps": 30})
        assert share_at(result, 2 * REFRESH_NS) >= 0.99
        assert len(result.app.of("wait", result="VK_SUCCESS")) == 200
        assert input_to_display(result) <= 8 * MS + REFRESH_NS

    @pytest.mark.parametrize("switches", ["mode=immediate", "list_modes at=20:mode:1"])
    def test_cap_without_vsync_is_as_prompt_as_their_own(self, run, app, profile, switches):
        app = f"{app} cpu=5 gpu=3 frames=160 {switches}"
        result, own = run(app, profile, {"fps": 30}), run(f"{app} limit=30", profile, layer=False)
        assert final_rate(result, 60) == pytest.approx(30, rel=0.01)
        assert input_to_display(result) <= input_to_display(own) + MS / 10

    def test_limit(self, run, app, profile):
        app = f"{app} cpu=5 gpu=3 frames=100"
        result = run(app, profile, {"max_queued": 1})
        assert share_at(result, REFRESH_NS) >= 0.95
        alone = run(app, profile, layer=False)
        assert input_to_display(result) <= input_to_display(alone) + MS / 10


@pytest.mark.parametrize("app, mode", [
    ("", "mailbox"), ("", "immediate"), ("mode=mailbox", "fifo"), ("list_modes", "mailbox"),
    ("list_modes at=10:mode:1 at=20:mode:2", "immediate"), ("list_modes mode=immediate", "fifo"),
    ("timing=4 target=33", "mailbox"), ("dxvk", "mailbox"), ("vkd3d", "immediate")])
def test_present_mode_override(run, app, mode):
    result = run(f"cpu=3 sealed {app}", "", {"present_mode": mode}, warnings=None)
    assert {line["mode"] for line in result.truth.of("present")} == {mode}
    [swapchain] = result.log.swapchains
    assert swapchain["present_mode"] == mode != swapchain["app_present_mode"]


def test_present_mode_that_is_not_offered(run):
    result = run("", "no_mailbox", {"present_mode": "mailbox"}, warnings=1)
    assert result.log.swapchains[0]["present_mode"] == "fifo"


def test_override_behind_an_unknown_structure_stays_valid(run):
    check_claims(run("list_modes unknown sealed", "", {"present_mode": "immediate"}, warnings=None))


@pytest.mark.parametrize("app, display, settings", [
    ("", "spec", {"fps": 30, "pacing": "absolute", "max_queued": 2}),
    ("api=1.0", "spec", {"fps": 30, "pacing": "relative", "gpu": 1}),
    ("", "gamescope", {"fps": 30, "max_queued": 1}),
    ("list_modes at=10:mode:1", "mesa-x11", {"fps": 30, "present_mode": "immediate"}),
    ("dxvk", "mesa-wayland", {"fps": 30, "max_queued": 1, "gpu": 1, "stalls": 1}),
    ("vkd3d", "mesa-x11", {"fps": 30, "max_queued": 1, "gpu": 1, "stalls": 1}),
])
def test_validation_is_silent(run, app, display, settings):
    env = ALLOW_WAIT2 if app in ("dxvk", "vkd3d") else {}
    check_claims(run(f"cpu=3 at=20:recreate {app}", display, settings, validate=True, env=env))


@pytest.mark.parametrize("profile", ["spec", "nvidia"])
def test_two_windows_in_one_present_are_paced_once(run, profile):
    result = run("windows=2 cpu=4 frames=60", profile, {"fps": 30})
    for swapchain in 1, 2:
        times = [line["pixel_out_ns"] for line in result.truth.of("present", swapchain=swapchain)]
        assert times[-1] - times[SETTLING] == (59 - SETTLING) * 2 * REFRESH_NS


@pytest.mark.parametrize("display, settings", [
    ("fragile_empty_mask", {"delay": 1, "duration": 1}), ("calibration_fails=1", {}),
    ("late=400", {})], ids=["outside-the-capture", "no-calibration", "late-results"])
def test_cap_holds_without_feedback(run, display, settings):
    result = run("cpu=4 frames=100", display, {"fps": 30} | settings, warnings=None,
                 accounted=False)
    assert share_at(result, 2 * REFRESH_NS) == 1


@pytest.mark.parametrize("profile", ["mesa-wayland", "mesa-xwayland", "mesa-x11"])
@pytest.mark.parametrize("pacing", ["auto", "absolute", "late_sleep"])
def test_cap_holds_beside_vkd3d_protons_own_targets(run, profile, pacing):
    result = run("vkd3d cpu=5 frames=200", profile, {"fps": 30, "pacing": pacing})
    assert all(line["target_ns"] or line["relative_ns"] for line in result.truth.of("present")[50:])
    assert final_rate(result) == pytest.approx(30, rel=0.01)


@pytest.mark.parametrize("profile", ["mesa-wayland", "mesa-x11"])
def test_forced_mode_leaves_vkd3d_protons_limiter_working(run, profile):
    result = run("vkd3d limit=20 cpu=5 frames=100", profile, {"present_mode": "mailbox"})
    assert final_rate(result, 60) == pytest.approx(20, rel=0.01)


def test_late_sleep_makes_presents_even(run):
    early, late = (run("cpu=2 jitter=10 mode=immediate frames=100", "",
                       {"fps": 60, "pacing": pacing}) for pacing in ("sleep", "late_sleep"))
    assert share_at(early, 1e9 / 60, MS) < 0.5 and share_at(late, 1e9 / 60, MS / 10) == 1
    assert input_to_display(late) == pytest.approx(1e9 / 60, abs=2 * MS)
    for sample, frame in zip(late.app.of("input")[1:], late.log.frames[1:]):
        assert frame["held_ns"] == frame["late_held_ns"]
        assert frame["present_begin_ns"] == pytest.approx(frame["target_ns"], abs=MS / 10)
        assert 2 * MS <= frame["present_begin_ns"] - frame["held_ns"] - sample["time_ns"] < 13 * MS


def test_late_sleep_does_not_hurry_after_a_slow_frame(run):
    result = run("cpu=2 mode=immediate frames=40 at=20:cpu:20", "",
                 {"fps": 60, "pacing": "late_sleep"})
    assert min(intervals(result, SETTLING)) > 1e9 / 60 - MS / 10


@pytest.mark.parametrize("profile", ["spec", "mesa-wayland", "mesa-xwayland"])
def test_auto_stays_just_under_a_variable_refresh(run, profile):
    app, display = "cpu=2 images=4 frames=400", f"{profile} vrr hz=144"
    result = run(app, display, {"fps": "auto"})
    assert final_rate(result) == pytest.approx(138, abs=0.2)
    assert input_to_display(result) < input_to_display(run(app, display, layer=False)) / 2


def test_auto_caps_a_new_swapchain_from_its_first_frame(run):
    often = " ".join(f"at={frame}:recreate" for frame in range(30, 300, 10))
    result = run(f"cpu=2 mode=mailbox frames=300 {often}", "mesa-wayland vrr", {"fps": "auto"})
    begins = [present["begin_ns"] for present in result.app.of("present")[30:]]
    assert 1e9 * (len(begins) - 1) / (begins[-1] - begins[0]) == pytest.approx(58.9, abs=1)


def test_auto_believes_a_lower_rate_once_frames_queue_for_it(run):
    result = run("cpu=2 frames=500", "mesa-wayland vrr hz=144 at=100:hz:60", {"fps": "auto"})
    assert final_rate(result) == pytest.approx(58.9, abs=0.2)
    assert result.log.frames[-10]["latency_ns"] < 5 * MS


def test_auto_says_when_frames_queue_in_spite_of_it(run):
    result = run("cpu=2 gpu=25 in_flight=3 frames=100", "mesa-wayland vrr", {"fps": "auto"})
    assert "queue all the same" in result.log.of("no_effect", setting="fps")[-1]["reason"]


def test_auto_follows_a_new_refresh_rate(run):
    result = run("cpu=2 frames=300", "vrr hz=144 at=100:hz:120", {"fps": "auto"})
    assert final_rate(result) == pytest.approx(115.8, abs=0.2)


@pytest.mark.parametrize("app, display, settings, reason", [
    ("", "spec", {"fps": "auto"}, "is fixed"),
    ("", "bare", {"fps": "auto"}, "not reported"),
    ("", "spec", {"fps": 120}, "vsync"),
    ("timing=4 ids=2 target=50", "spec", {"fps": 30}, "own targets"),
    ("", "bare", {"max_queued": 1}, "neither waited for nor timed"),
    ("", "no_mailbox", {"present_mode": "mailbox"}, "does not offer"),
    ("", "bare", {"source": "present_timing"}, "cannot time"),
    ("", "spec", {"pacing": "sleep"}, "no frame rate")])
def test_setting_without_effect_is_logged_with_the_reason(run, app, display, settings, reason):
    [line] = run(app, display, settings, warnings=None).log.of("no_effect")
    assert [line["setting"]] == list(settings) and reason in line["reason"]


def test_settings_that_act_are_not_called_futile(run):
    settings = {"fps": 30, "pacing": "relative", "max_queued": 1, "present_mode": "fifo",
                "source": "present_timing"}
    assert run("mode=mailbox", "", settings).log.of("no_effect") == []


@pytest.mark.parametrize("app, display, longest", [
    ("ids=2 id_every=1000", "nvidia missing=10", 2), ("", "gamescope id1=0 missing=10", 4)])
def test_limit_is_not_stalled_by_frames_that_get_no_time(run, app, display, longest):
    result = run(f"frames=100 {app}", display, {"max_queued": 1})
    assert max(intervals(result, 15)) <= longest * REFRESH_NS


def test_limit_learns_to_wait_for_a_slow_gpu(run):
    result = run("gpu=90 cpu=2 frames=40 at=3:gpu:-80", "display-timing id1=0", {"max_queued": 1})
    assert input_to_display(result) < 120 * MS


@pytest.mark.parametrize("pacing", ["absolute", "relative", "sleep", "late_sleep"])
def test_refused_present_takes_no_slot_of_the_cap(run, pacing):
    result = run("timing=4 ids=2 slots=2 read=never cpu=2 frames=100", "",
                 {"fps": 30, "pacing": pacing})
    assert len(result.app.of("present")) > 190
    assert final_rate(result, 80) == pytest.approx(30, rel=0.01)
