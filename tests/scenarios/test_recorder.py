"""The flight recorder's automatic saves, and the limits on a log's size."""
import pytest

from harness import MS, fail_each_allocation

SECOND = 1000 * MS


def saves(run, app, display="", **settings):
    result = run(app, display, {"capture": "manual", "control": 0, "hotkeys": 0, "save_over": 100,
                                **settings}, accounted=False)
    assert all(log.complete and not log.lost for log in result.logs)
    return sorted(result.logs, key=lambda log: log.lines[-1]["monotonic_ns"])


def test_manual_capture_writes_nothing(run):
    assert not saves(run, "frames=60")


@pytest.mark.parametrize("display", ["spec", "mesa-wayland", "bare"])
def test_a_long_frame_is_saved_with_what_came_before_and_after(run, display):
    [log] = saves(run, "frames=480 at=240:cpu:300", display, keep=1)
    numbers = [frame["frame"] for frame in log.frames]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    [mark] = log.of("mark", text="long frame")
    assert 0 <= log.frames[0]["present_begin_ns"] - (mark["time_ns"] - SECOND) <= 17 * MS
    assert log.frames[-1]["present_begin_ns"] - mark["time_ns"] == pytest.approx(
        2300 * MS, abs=70 * MS)
    assert log.lines[-1]["reason"] == "it was saved around a long frame"
    assert display == "bare" or all(frame["status"] == "displayed" for frame in log.frames)


def test_a_freeze_longer_than_what_is_kept_still_has_its_beginning(run):
    [log] = saves(run, "frames=130 at=120:cpu:20000", keep=1)
    assert 55 <= log.frames[0]["frame"] <= 65 and log.frames[-1]["frame"] == 129
    assert len(log.of("mark")) == 1


def test_a_save_that_does_not_fit_drops_its_oldest_frames(run):
    [log] = saves(run, "frames=1100 at=900:cpu:300", max_log=0.2)
    assert 0.15 * 2**20 < log.path.stat().st_size <= 0.2 * 2**20
    assert 0 < log.frames[0]["frame"] < 800 and log.frames[-1]["frame"] > 1015
    assert log.lines[-1]["ended"] == "stopped" and "older frames" in log.lines[-1]["reason"]


def test_a_log_ends_while_the_disk_has_real_room(run):
    result = run("frames=600", faults={"free_kib": 2**20 + 50}, warnings=1, accounted=False)
    assert 50 * 1024 < result.log.path.stat().st_size < 70 * 1024
    assert result.log.lines[-1]["ended"] == "limit" and "nearly full" in result.messages[0]


def test_a_frame_that_is_long_only_on_screen_is_saved(run):
    [log] = saves(run, "frames=60 fps=10 images=4", "at=30:delay:150", save_over=200)
    times = [frame["present_begin_ns"] for frame in log.frames]
    assert max(b - a for a, b in zip(times, times[1:])) < 200 * MS


def test_close_long_frames_share_a_save_and_later_ones_repeat_little(run):
    first, second = saves(run, "frames=620 at=60:cpu:300 at=120:cpu:300 at=600:cpu:300")
    assert len(first.of("mark")) == 2 and len(second.of("mark")) == 1
    assert first.frames[0]["frame"] == 0 and second.frames[-1]["frame"] == 619
    assert second.frames[0]["frame"] == first.frames[-1]["frame"] + 1


def test_a_save_is_apart_from_the_running_capture_and_has_the_gpu_times(run):
    saved, whole = saves(run, "frames=200 gpu=2 at=10:recreate at=20:cpu:300", capture="always",
                         gpu=1)
    assert len(whole.frames) == 200 and saved.frames == whole.frames[:len(saved.frames)]
    assert saved.swapchains == whole.swapchains and "gpu_busy_ns" in saved.frames[30]


@pytest.mark.slow
@pytest.mark.long
def test_each_allocation_fails_in_turn(run):
    results = list(fail_each_allocation(run, "frames=8 at=4:cpu:30 at=6:recreate pause=20",
                                        "hz=1000 latch=0 panel=0", {"save_over": 20, "control": 1},
                                        virtual=False))
    for result in results:
        assert [call["result"] for call in result.app.of("present")] == ["VK_SUCCESS"] * 8
    assert len(results) > 18 and len(results[-1].logs) == 2


def test_a_log_ends_cleanly_at_its_limit(run):
    result = run("frames=300", "", {"max_log": 0.03}, warnings=1, accounted=False)
    log = result.log
    assert 0.03 * 2**20 - 2000 < log.path.stat().st_size <= 0.03 * 2**20
    assert [frame["frame"] for frame in log.frames] == list(range(len(log.frames)))
    assert log.complete and not log.lost and "MAX_LOG" in log.lines[-1]["reason"]
    assert log.lines[-1]["monotonic_ns"] == log.frames[-1]["present_end_ns"]
    assert "MAX_LOG" in result.messages[0]
