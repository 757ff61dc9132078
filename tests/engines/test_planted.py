"""The summary names the culprits of stutters planted in engines that we did not write."""
import itertools
from collections import Counter
from pathlib import Path

import pytest

from games.rig import running_wine
from harness import read_log
from input.rig import desktop
from stacks.profiles import METHODS

from . import planting, rig
from .answers import ANSWERS
from .machine_code import PROVEN, check_stacks
from .scoring import RIGHT, WEAK, WRONG, score, table

# What each engine's scripting cannot do.
LACKING = {
    "qt": set(),
    "godot": {"garbage", "fsync", "file_lock", "mapped_read", "paint"},
    "dxvk": {"garbage", "decode", "file_lock", "paint", "regex"},
}

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """Where each engine plays. Godot 3 needs X11."""
    prefix = tmp_path_factory.mktemp("wine") / "prefix"
    with desktop("wayland") as weston, desktop("x11") as x11:
        with running_wine(prefix, x11.x_display) as wine:
            yield {"qt": weston, "godot": x11, "dxvk": wine}


def play_all(stages, folder, settings, methods=([],)):
    """The runs take turns with the commands in `methods`."""
    turns = itertools.cycle(methods)
    return [planting.PLAYERS[engine](on, folder, events, settings, next(turns))
            for engine, on in stages.items()
            for events in planting.plan(engine, sorted(ANSWERS.keys() - LACKING[engine]))]


@pytest.fixture(scope="module")
def sampled(stages, tmp_path_factory):
    """Half are sampled with perf, and half with the timer, as where perf is refused."""
    return play_all(stages, tmp_path_factory.mktemp("stacks"), {"stacks": 1},
                    [[], METHODS["timer"]])


def check_scores(runs):
    scores = [each for folder in runs for each in score(folder)]
    print(table(scores))
    counts = Counter(each.grade for each in scores)
    assert counts[RIGHT] + counts[WEAK] >= 0.9 * len(scores), counts
    assert counts[WRONG] <= 0.02 * len(scores), counts


def test_culprits_are_named_by_default(stages, tmp_path):
    check_scores(play_all(stages, tmp_path, {}))


def test_culprits_are_named_with_stacks(sampled):
    check_scores(sampled)


@pytest.mark.parametrize("engine", LACKING)
def test_no_frame_is_invented(sampled, engine):
    is_in_debian_13 = engine != "dxvk"
    verdicts, invented = Counter(), []
    for folder in sampled:
        if folder.name.startswith(engine):
            [path] = folder.glob("logs/*.jsonl")
            hitches = rig.summarize(path, is_in_debian_13=is_in_debian_13)["hitches"]["list"]
            counts, calls = check_stacks(rig.USR.parent if is_in_debian_13 else Path("/"),
                                         read_log(path).of("stacks"), hitches)
            verdicts += counts
            invented += calls
    print(dict(verdicts))
    assert not invented and verdicts[PROVEN] >= 50
