"""Stacks of a Windows program, through Wine's two stacks, by each way of sampling."""
import pytest

from stacks.profiles import METHODS, time_in, times

GAME = "api=11 frames=64 work=3 rest=8 hitch_at=60 hitch_work=1000 hitch_rest=300"
START = ("main", "__tmainCRTStartup", "mainCRTStartup", "kernel32.dll", "ntdll.dll")


# The newer Wine's container needs the capabilities that `perf_user` gives up.
@pytest.mark.parametrize("fixture, method", [
    ("wine", "perf_user"), ("wine", "timer"), ("new_wine", "perf"), ("new_wine", "timer")])
def test_a_games_work_and_its_sleep(request, tmp_path, fixture, method):
    wine = request.getfixturevalue(fixture)
    log = wine.play(tmp_path, GAME, {"stacks": 1}, through=METHODS[method]).log
    profile = max((line for line in log.of("stacks") if line["time_ns"] >
                   log.frames[55]["present_begin_ns"]), key=lambda line: line["frame_ns"])
    assert profile["method"].startswith(method)
    assert time_in(profile, "kernelbase.dll", *START, asleep=True) > 200
    assert time_in(profile, *START, asleep=False) > 0
    assert all(stack[-len(START):] == START for stack in times(profile) if "main" in stack)
    assert all(stack[-1] != "..." for stack in times(profile, asleep=True))

    # The game spins on the clock, which is on the Unix side. Only the timer copies both stacks.
    through_both = [stack for stack in times(profile, asleep=False)
                    if "ntdll.so" in stack and "main" in stack]
    assert bool(through_both) == (method == "timer")
