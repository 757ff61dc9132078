"""Stacks of a Windows program, through Wine's two stacks, by each way of sampling."""
import pytest

from stacks.profiles import METHODS, time_in, times

GAME = "api=11 frames=64 work=3 rest=8 hitch_at=60 hitch_work=300 hitch_rest=300"


@pytest.mark.parametrize("method", ["perf_user", "timer"])
@pytest.mark.parametrize("fixture", ["wine", "new_wine"])
def test_a_games_work_and_its_sleep(request, tmp_path, fixture, method):
    wine = request.getfixturevalue(fixture)
    log = wine.play(tmp_path, GAME, {"stacks": 1}, through=METHODS[method]).log
    profile = max((line for line in log.of("stacks") if line["time_ns"] >
                   log.frames[55]["present_begin_ns"]), key=lambda line: line["frame_ns"])
    assert profile["method"] == method
    assert time_in(profile, "main", "__tmainCRTStartup", asleep=True) > 200
    assert time_in(profile, "compute", "main", asleep=False) > 20
    assert time_in(profile, "now_ns", "compute") or time_in(profile, "compute", "main")
    for stack in times(profile):
        if "main" in stack:
            assert stack[stack.index("main"):][:3] == ("main", "__tmainCRTStartup",
                                                       "mainCRTStartup")
