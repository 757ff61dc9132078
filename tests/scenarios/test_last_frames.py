"""The results that are still on their way when a swapchain, a capture or the app ends."""
import itertools

import pytest

from harness import MS, check_claims, check_same_view

LINGER_NS = 150 * MS


def destruction_delay(result):
    return result.truth.of("destroyed")[-1]["time_ns"] - result.log.frames[-1]["present_end_ns"]


@pytest.mark.parametrize("display", [
    "spec", "mesa-wayland", "mesa-xwayland", "nvidia", "display-timing", "gamescope", "wait1"])
def test_a_clean_exit_times_every_frame(run, display):
    result = run("images=4", display)
    check_claims(result, 4500)
    assert all("latency_ns" in frame for frame in result.log.frames)
    assert destruction_delay(result) < 4 * 17 * MS


@pytest.mark.parametrize("display", ["spec", "mesa-wayland", "wait1"])
def test_so_does_an_exit_without_cleaning_up(run, display):
    frames = run("images=4 end=exit", display, status=7).log.frames
    assert len(frames) == 30 and all("latency_ns" in frame for frame in frames)


@pytest.mark.parametrize("display", ["stuck=30", "gamescope stuck=30", "wait1 at=25:hide:9000"])
def test_the_wait_is_bounded(run, display):
    result = run("", display)
    assert result.log.frames[-1]["status"] == "unknown"
    assert LINGER_NS - MS < destruction_delay(result) < LINGER_NS + 5 * MS


def test_nothing_is_awaited_outside_a_capture(run):
    result = run("frames=60", "", {"duration": 0.2}, accounted=False)
    last = result.app.of("present")[-1]
    assert result.truth.of("destroyed")[0]["time_ns"] - last["end_ns"] < MS


@pytest.mark.parametrize("app, display", [
    ("at=10:recreate", ""), ("", "at=10:out-of-date"), ("", "at=10:surface-lost")])
def test_an_app_that_goes_on_is_not_held_up(run, app, display):
    check_same_view(run(app, display), run(app, display, layer=False))


def test_an_app_that_keeps_destroying_waits_once_a_second(run):
    calls = run("churn=surface mode=mailbox cpu=1 frames=300").app.of("present")
    gaps = [later["begin_ns"] - earlier["begin_ns"] for earlier, later in zip(calls, calls[1:])]
    assert sum(gap > 2 * MS for gap in gaps) == 1


def test_results_that_only_the_app_may_read_outlast_its_pause(run):
    result = run("allocator surface=wayland frames=60 at=30:cpu:2600", "mesa-wayland")
    check_claims(result)
    assert {frame["status"] for frame in result.log.frames} == {"displayed"}


def test_they_are_read_after_the_capture_has_ended(run):
    result = run("allocator surface=wayland frames=300", "mesa-wayland", {"duration": 1},
                 accounted=False)
    assert {frame["status"] for frame in result.log.frames} == {"displayed"}


@pytest.mark.long
def test_destroying_in_an_exit_handler_while_the_results_are_locked(run):
    app = "frames=3 cpu=2 exit_on_alarm destroy_at_exit timing=4 ids=2"
    for lock in itertools.count(1):
        result = run(app, "spec hz=1000 latch=0 panel=0", faults={"signal": lock}, virtual=False,
                     env={"LSAN_OPTIONS": "detect_leaks=0"}, status=None, warnings=None,
                     accounted=False, timeout=20)
        # Later, the app's handler would destroy what the app has already destroyed.
        if len(result.app.of("present")) == 3:
            break
        assert result.status == 7
    assert lock > 4
