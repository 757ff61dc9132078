"""vkcube on a real compositor. Nothing here depends on how fast the machine is."""
import re
import time

import pytest

from bench import stack
from harness import APP
from real import wayland_trace
from real.programs import FIFO, MAILBOX, WESTON, only_log, run, vkcube
from real.queue_limit import early_starts, unexcused

# Runs its arguments, and then prints the scheduler's counts for the Weston beside it.
WITH_SCHEDSTAT = ["sh", "-c", """
    "$@" || exit
    weston=$(grep -ls "^[0-9]* (weston) . $PPID " /proc/[0-9]*/stat)
    echo schedstat $(cat "${weston%stat}schedstat")
""", "sh"]


def measure(folder, command, **variables):
    output = run([*WESTON, *WITH_SCHEDSTAT, *command],
                 stack.environment(folder, [stack.presentscope()]) | variables)
    return only_log(folder), output


def check_last_frames(log, output):
    """They are known, unless the kernel kept Weston waiting and the layer waited all it may."""
    [starved_ns] = re.findall(r"^schedstat \d+ (\d+)", output, flags=re.M)
    waited_ns = log.of("end")[0]["monotonic_ns"] - log.frames[-1]["present_end_ns"]
    assert log.frames[-1]["status"] == "displayed" or (
        int(starved_ns) >= 50e6 and waited_ns >= 150e6)


@pytest.mark.parametrize("mode, name, frames", [(FIFO, "fifo", 60), (MAILBOX, "mailbox", 300)])
def test_every_frame_agrees_with_the_compositor(tmp_path, mode, name, frames):
    clocks = (time.CLOCK_MONOTONIC, time.CLOCK_MONOTONIC_RAW)
    offsets_before = {clock: wayland_trace.offset_to_monotonic(clock) for clock in clocks}
    log, trace = measure(tmp_path, vkcube(frames, mode), WAYLAND_DEBUG="client")
    clock = wayland_trace.clock(trace)
    offsets = offsets_before[clock], wayland_trace.offset_to_monotonic(clock)
    commits = wayland_trace.commits(trace)

    [swapchain] = log.swapchains
    assert (swapchain["source"], swapchain["present_mode"]) == ("wayland", name)
    assert (swapchain["window_system"], swapchain["display_stage"]) == ("wayland", "pixel_out")
    assert len(commits) == frames
    assert [frame["status"] for frame in log.frames] == [commit.status for commit in commits]
    assert {"displayed", "discarded" if mode == MAILBOX else "displayed"} <= {
        commit.status for commit in commits}
    assert all(commit.status != "unknown" for commit in commits[:frames // 2])

    for frame, commit in zip(log.frames, commits):
        if commit.status != "displayed":
            assert not {"pixel_out_ns", "latency_ns"} & frame.keys()
            continue
        slack = frame["error_ns"] + 5000
        offset = frame["pixel_out_ns"] - commit.time_ns
        assert min(offsets) - slack <= offset <= max(offsets) + slack
        assert frame["latency_ns"] == frame["pixel_out_ns"] - frame["present_begin_ns"] > 0
        assert frame["presentation_flags"] == commit.flags
        assert frame["scanout"] == "composited" and not frame.keys() & {"torn", "estimate"}
    check_last_frames(log, trace)


def test_an_exit_without_cleaning_up_waits_for_the_last_frames(tmp_path):
    log, output = measure(tmp_path, [
        "sh", "-c", '"$0" surface=desktop frames=10 end=exit; [ $? = 7 ]', APP])
    check_last_frames(log, output)


def test_gamescopes_word_is_not_taken(tmp_path):
    """Weston stands in for it: the layer goes by the variable, as gamescope's own layer does."""
    log, _ = measure(tmp_path, ["sh", "-c", 'GAMESCOPE_WAYLAND_DISPLAY=$WAYLAND_DISPLAY exec "$@"',
                                "sh", *vkcube(10)])
    shown = log.of("frame", status="displayed")
    assert shown and all(frame["estimate"] == "prediction" and "scanout" not in frame
                         for frame in shown)


def test_gpu_work_lies_between_acquire_and_display(tmp_path):
    log, _ = measure(tmp_path, vkcube(60), PRESENTSCOPE_GPU="1")
    displayed = [frame for frame in log.frames if frame["status"] == "displayed"]
    assert len(displayed) >= 30
    # The first frame also holds the upload of the texture, which precedes its acquire.
    for frame in displayed[1:]:
        assert frame["acquire_end_ns"] <= frame["gpu_begin_ns"] + frame["error_ns"], frame
        assert frame["gpu_begin_ns"] < frame["gpu_end_ns"], frame
        assert frame["gpu_end_ns"] <= frame["pixel_out_ns"] + frame["error_ns"], frame
        assert 0 < frame["gpu_busy_ns"] <= frame["gpu_end_ns"] - frame["gpu_begin_ns"], frame


def frames_and_westons_times(folder, **variables):
    log, trace = measure(folder, vkcube(60), WAYLAND_DEBUG="client", **variables)
    offset = wayland_trace.offset_to_monotonic(wayland_trace.clock(trace))
    return log.frames, [commit.time_ns + offset if commit.status == "displayed" else None
                        for commit in wayland_trace.commits(trace)]


def test_one_queued_frame_starts_each_frame_after_the_last_is_shown(tmp_path):
    free, shown_ns = frames_and_westons_times(tmp_path / "free")
    assert not any("held_ns" in frame for frame in free)
    assert len(early_starts(free, shown_ns)) >= 30

    held, shown_ns = frames_and_westons_times(tmp_path / "held", PRESENTSCOPE_MAX_QUEUED="1")
    assert unexcused(held, shown_ns) == []
    assert len(list(filter(None, shown_ns))) >= 57
    assert sum("held_ns" in frame for frame in held) >= 30


def test_a_cap_sleeps_where_the_surface_takes_no_targets(tmp_path):
    log, _ = measure(tmp_path, vkcube(20, MAILBOX), PRESENTSCOPE_FPS="20")
    assert [line["method"] for line in log.of("pacing")] == ["sleep"]
    assert log.of("pacing")[0]["period_ns"] == 50_000_000
    # Noise can only make a run longer. One period is allowed for a late start, one for the grid.
    assert log.frames[-1]["present_begin_ns"] - log.frames[0]["present_begin_ns"] >= 17 * 50e6
