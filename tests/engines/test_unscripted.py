"""Programs that cannot be scripted: sampling leaves them unharmed, and outside causes are named."""
import os
import time

import pytest

from harness.running import without_stalled_write

from . import rig
from .machine_code import PROVEN, check_stacks

# Each draws without a pause, and ends with this status when it is told to.
PROGRAMS = {
    "gtk": (["gtk4-demo", "--run=spinner"], 128 + 15),
    "mpv": (rig.MPV, 4),
    "retroarch": (rig.RETROARCH, 0),
    "supertuxkart": (rig.SUPERTUXKART, 0),
}
RIVAL = "sha256sum"
# The scheduler shares a CPU between sessions first, so the rival must be in the program's own.
WITH_RIVAL = ["sh", "-c", f"""
    while read -r cpu; do taskset -c "$cpu" timeout 0.3 {RIVAL} /dev/zero; done <rival.fifo &
    exec "$@" """, "sh"]
STUTTERS = 3
# A thread that has lost its CPU yields few samples, so more stutters follow to gather stacks.
RIVALRIES = 9


def hitches_at(program, moments):
    """For each, the longest hitch among the frames that were on their way then, or soon after."""
    times = {(frame["swapchain"], frame["frame"]): frame["present_begin_ns"]
             for frame in program.log.frames}
    hitches = rig.summarize(program.log.path)["hitches"]["list"]
    return [max((hitch for hitch in hitches
                 if -1e8 < times[hitch["swapchain"], hitch["frame"]] - moment < 5e8),
                key=lambda hitch: hitch["duration_ms"], default={}) for moment in moments]


def check_sampled(program):
    assert "presentscope: " not in without_stalled_write(program.playing.output())
    hitches = rig.summarize(program.log.path)["hitches"]["list"]
    verdicts, invented = check_stacks(rig.USR.parent, program.log.of("stacks"), hitches)
    print(dict(verdicts))
    assert not invented and verdicts[PROVEN] >= 10


def test_a_race_is_sampled(weston, tmp_path):
    """On a software renderer its frames are too slow for anything to be planted among them."""
    race = ["--no-start-screen", "--track=sandtrack", "--numkarts=1", "--profile-time=3"]
    with rig.launch(weston, tmp_path, [*rig.SUPERTUXKART, *race], {"stacks": 1}) as program:
        assert program.finish() == 0
    check_sampled(program)


@pytest.mark.parametrize("name", PROGRAMS)
def test_stacks_are_true_and_a_rival_is_named(weston, tmp_path, name):
    command, status = PROGRAMS[name]
    cpu, moments = max(os.sched_getaffinity(0)), []
    os.mkfifo(tmp_path / "rival.fifo")
    with (open(tmp_path / "rival.fifo", "r+b", buffering=0) as rival,
          rig.launch_in(weston, tmp_path, command, {"stacks": 1}, through=WITH_RIVAL) as program):
        program.wait_for_frames(100)
        # Its main thread now gives way to anything else on that CPU.
        os.sched_setaffinity(program.pid, [cpu])
        os.sched_setscheduler(program.pid, os.SCHED_IDLE, os.sched_param(0))
        for _ in range(RIVALRIES):
            program.wait_for_frames(40)
            moments.append(time.monotonic_ns())
            rival.write(b"%d\n" % cpu)
        program.wait_for_frames(40)
        assert program.stop() == status
    check_sampled(program)

    hitches = hitches_at(program, moments[:STUTTERS])
    named = [hitch["preempted_by"] for hitch in hitches if "preempted_by" in hitch]
    assert len(named) >= STUTTERS - 1 and set(named) == {RIVAL}, hitches


def test_mpvs_stalled_pipe_is_named(weston, tmp_path):
    os.mkfifo(tmp_path / "film.fifo")
    command = [*rig.MPV[:-1], "--cache=no", "--cache-pause=no", "--untimed",
               "--demuxer=rawvideo", "--demuxer-rawvideo-w=128", "--demuxer-rawvideo-h=128",
               "--demuxer-rawvideo-mp-format=rgb0", "film.fifo"]
    moments = []
    with rig.launch_in(weston, tmp_path, command, {"stacks": 1}) as program:
        with open(tmp_path / "film.fifo", "wb", buffering=0) as film:
            for frame in range(1, 45 * (STUTTERS + 1)):
                film.write(bytes([frame]) * (128 * 128 * 4))
                time.sleep(1 / 25)
                if frame % 45 == 0:
                    moments.append(time.monotonic_ns())
                    time.sleep(0.3)
        assert program.finish() == 0
    hitches = hitches_at(program, moments)
    named = [(hitch["thread"], hitch.get("waited_on")) for hitch in hitches if "thread" in hitch]
    assert all(hitches), hitches
    assert all(each == ("demux", {"kind": "pipe", "name": "film.fifo"}) for each in named), hitches
    if len(named) < STUTTERS - 1:
        pytest.xfail("the wait is not followed to a thread that sleeps on the pipe in every frame")
