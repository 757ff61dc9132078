"""Telling the loading with which a game begins from its play."""
import json

import pytest
from pytest import approx

from cli.command import presentscope, window, words
from cli.synthetic import from_frame_times, write

PLAY = [10] * 600
# The pattern of SuperTuxKart's first frames, at this rate.
LOADING = [3310, 5565, *[10] * 18, 650, 990, 10, 10, 7870, *[10] * 150, 2550]


@pytest.fixture
def log(tmp_path):
    return lambda times, latency=20: write(tmp_path / "game.jsonl",
                                           from_frame_times(times, latency))


@pytest.mark.parametrize("latency", [20, None])
def test_loading_is_no_hitch_but_a_stall_in_play_is(log, latency):
    path = log(LOADING + PLAY + [900] + PLAY, latency)
    found = window(path)
    assert [hitch["duration_ms"] for hitch in found["hitches"]["list"]] == [900]
    assert found["startup"]["duration_ms"] == approx(sum(LOADING) + (latency or 0))
    assert found["startup"]["fps_after"] == approx(1201 / 12.9)
    assert window(path, "--from", 9)["hitches"]["lost_ms"] == 890
    live = json.loads(presentscope("top", "--once", "--json", "--last", 20, path).stdout)
    assert live["windows"][0]["hitches"]["lost_ms"] == 890


@pytest.mark.parametrize("times, count", [
    ([10] * 20 + [1000] * 3 + PLAY, 3),
    ([500] + ([10] * 200 + [300]) * 10 + PLAY, 10),
    ([500] + ([10] * 20 + [900]) * 10, 10),
    ([300] + ([10] * 40 + [600]) * 30 + PLAY, 30),
], ids=["began-smoothly", "mostly-playing", "never-steady", "long-storm"])
def test_stutter_is_not_taken_for_loading(log, times, count):
    assert window(log(times))["hitches"]["frames"] == count


def test_more_stalls_do_not_load_a_gate_into_passing(log):
    budgets = ["--max-hitches=0", "--max-hitch-time=0", "--max-hitches-unknown=0"]
    for budget in budgets:
        presentscope("check", budget, log([5000] + [10] * 400 + [400] + PLAY), status=1)
        presentscope("check", budget, log([5000] + ([10] * 200 + [400]) * 2 + PLAY), status=3)
    path = log(LOADING + PLAY)
    assert "give --from 22.7" in words("check", budgets[0], path, status=3)
    presentscope("check", *budgets, "--from", 22.7, path)


def test_comparisons_are_of_the_play(log, tmp_path):
    quick = write(tmp_path / "quick.jsonl", from_frame_times([400] + PLAY))
    said = words("compare", "--fail-if-worse", log(LOADING + PLAY), quick)
    assert "There is no clear difference" in said and "Up to 22.6 s of loading" in said


def test_nor_against_a_baseline(log, tmp_path):
    baseline = write(tmp_path / "base.jsonl", from_frame_times([5000] + [10] * 6000))
    longer = log([5000] + ([10] * 200 + [400]) * 2 + [10] * 5600)
    assert "? Loading: 9.8 s" in words("check", "--baseline", baseline, longer, status=3)


@pytest.mark.parametrize("command", [("check", "--baseline"), ("compare", "--fail-if-worse")])
def test_a_long_load_leaves_no_room_for_stutter(log, tmp_path, command):
    baseline = write(tmp_path / "base.jsonl", from_frame_times([10_000] + PLAY * 3))
    presentscope(*command, baseline, log([14_000] + PLAY * 3))
    presentscope(*command, baseline, log([10_000] + ([10] * 50 + [500]) * 5 + PLAY * 3), status=3)
