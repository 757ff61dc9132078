"""Stacks in the log of a Vulkan app, in real time. tests/stacks has the sampling itself."""
import pytest

from harness import APP, run, sanitizer
from harness.whims import with_whim
from stacks.profiles import METHODS, time_in

ON = {"stacks": 1}
# ThreadSanitizer holds signals back, and then gives them with a stack that is gone.
WAYS = ["perf"] if sanitizer() == "tsan" else ["perf", "timer"]


def play(tmp_path, app, method="perf", settings=ON, **options):
    return run(tmp_path, [*METHODS[method], APP, *app.split()], "hz=200", settings, virtual=False,
               **options)


def profile_of(log, frame):
    profile, = log.of("stacks", time_ns=log.frames[frame]["present_begin_ns"])
    return profile


@pytest.mark.parametrize("method", WAYS)
def test_a_slow_frame_gets_a_profile(tmp_path, method):
    log = play(tmp_path, "frames=62 work=1 at=60:work:100", method).log
    profile = profile_of(log, 60)
    assert profile["time_ns"] - profile["frame_ns"] == log.frames[59]["present_begin_ns"]
    assert time_in(profile, "real_events_play", asleep=False) > 50


def test_there_are_none_unless_asked_for(tmp_path):
    assert not play(tmp_path, "frames=30 at=20:cpu:60", settings={}).log.of("stacks")


@pytest.mark.parametrize("method", WAYS)
@pytest.mark.parametrize("app, status", [
    ("end=exit-racing threads=2", 7), ("at=20:fork", 0), ("instances=2", 0),
    pytest.param("devices=2 linger=1 thread_exit", 0, marks=pytest.mark.skipif(
        sanitizer() == "tsan", reason="a thread of its own keeps the process alive"))])
def test_the_profiler_comes_and_goes_with_the_app(tmp_path, method, app, status):
    result = play(tmp_path, f"frames=40 at=15:cpu:60 {app}", method, status=status, accounted=False)
    assert result.logs[-1].complete and result.logs[-1].of("stacks")


def test_a_storm_of_hitches_stays_under_a_fifth_of_the_log(tmp_path):
    """The simulated clock makes thousands of frames quick, and the sleeping threads are real."""
    log = run(tmp_path, "frames=3000 cpu=1 jitter=90", settings=ON).log
    lines = log.path.read_text().splitlines()
    stacks = sum(len(line) for line in lines if line.startswith('{"type":"stacks"'))
    assert len(log.of("stacks")) > 20 and stacks < sum(map(len, lines)) / 5


@pytest.mark.skipif(bool(sanitizer()), reason="its runtime opens files")
@pytest.mark.parametrize("method", WAYS)
def test_a_new_seccomp_filter_ends_the_profiles_and_not_the_app(tmp_path, method):
    cue = '"type":"input","player":0,"frame":80,'
    log = play(tmp_path, "frames=140 work=1 at=120:cpu:80", method, warnings=None,
               env=with_whim(tmp_path, "only-drawing", cue)).log
    assert "seccomp filter" in log.of("stacks")[-1]["reason"]
