"""Telling a game's logs from its launcher's, and one launch from the next."""
import json
import os

import pytest

from cli.command import presentscope, words
from cli.synthetic import MS, START, frame, header, swapchain, write

EPOCH_S = 1_700_000_000


@pytest.fixture
def log(tmp_path):
    """A log of `seconds` from second `at`. Its swapchain is as old as `since`."""
    def make(name, at, seconds, fps=40, size=(1920, 1080), since=None, **facts):
        created = START + (at if since is None else since) * 1000 * MS
        facts = {"monotonic_ns": START + round(at * 1000) * MS,
                 "realtime_ns": round((EPOCH_S + at) * 1000) * MS, **facts}
        path = write(tmp_path / f"{name}.jsonl", [
            header(**facts), swapchain(width=size[0], height=size[1], create_begin_ns=int(created)),
            *(frame(i, 1000 * (at + i / fps)) for i in range(round(seconds * fps))),
            {"type": "end"}])
        os.utime(path, (EPOCH_S + at + seconds,) * 2)
        return path
    return make


def groups(*arguments):
    found = json.loads(presentscope("compare", "--json", *arguments).stdout)["groups"]
    return {group["name"]: [os.path.basename(run["path"])[:-6] for run in group["runs"]]
            for group in found}


def taken_from(folder):
    said = presentscope("summary", folder).stderr
    return next(path for path in folder.iterdir() if f"the newest log, {path}" in said)


LAUNCHER = {"app": "launcher", "pid": 7, "size": (640, 400)}


@pytest.mark.parametrize("run_id", [None, "a"])
@pytest.mark.parametrize("at", [-5, -0.3, 0, 0.3, 4])
@pytest.mark.parametrize("fps", [2, 60])
def test_a_bare_command_takes_the_game_whenever_its_launcher_starts(log, tmp_path, run_id, at, fps):
    log("old", -500, 20, pid=3)
    game = log("game", 0, 10, run_id=run_id)
    log("launcher", at, 11 - at, fps, run_id=run_id, **LAUNCHER)
    assert taken_from(tmp_path) == game


@pytest.mark.parametrize("run_id", [None, "a"])
def test_gamescope_around_a_game_is_not_the_game(log, tmp_path, run_id):
    game = log("game", 0, 10, size=(1280, 720), run_id=run_id)
    log("gamescope", -3, 15, app="gamescope", pid=7, run_id=run_id)
    assert taken_from(tmp_path) == game


def test_and_the_last_log_of_the_game(log, tmp_path):
    log("first", 0, 10, run_id="a")
    last = log("second", 12, 3, since=0, run_id="a")
    assert taken_from(tmp_path) == last
    log("launcher", -1, 20, 5, run_id="a", **LAUNCHER)
    assert taken_from(tmp_path) == last


@pytest.mark.parametrize("run_ids", [(None, None), ("a", "b")])
def test_a_short_launch_after_a_long_one_is_the_newest(log, tmp_path, run_ids):
    log("long", 0, 20, run_id=run_ids[0])
    short = log("short", 21, 0.5, run_id=run_ids[1], **LAUNCHER)
    assert taken_from(tmp_path) == short


@pytest.mark.parametrize("under_run", [True, False])
@pytest.mark.parametrize("launcher_stays", [True, False])
def test_one_launch_is_one_run_and_the_oldest_group_is_first(log, tmp_path, under_run,
                                                             launcher_stays):
    for i, (label, fps) in enumerate([("slow", 25), ("fast", 40)] * 2):
        facts = {"settings": {"label": label}, "run_id": str(i) if under_run else None}
        log(f"{label}{i}", 100 * i, 10, fps, **facts)
        log(f"{label}{i}-save", 100 * i + 3, 5, fps, **facts)
        log(f"{label}{i}-launcher", 100 * i - 3, 15 if launcher_stays else 2, 10, **facts,
            **LAUNCHER)
    expected = {"slow": ["slow0", "slow2"], "fast": ["fast1", "fast3"]}
    assert list(groups(tmp_path).items()) == list(expected.items())
    assert groups(*tmp_path.glob("*.jsonl")).keys() == expected.keys()
    assert groups(*sorted(tmp_path.glob("slow*")), "--vs", *sorted(tmp_path.glob("fast*"))) == (
        expected)
    assert presentscope("compare", tmp_path).stderr.count("left out") == 8


def test_captures_of_one_launch_can_be_set_against_each_other(log, tmp_path):
    log("before", 0, 5, run_id="a")
    log("after", 6, 5, since=0, run_id="a")
    assert list(groups(tmp_path)) == ["before", "after"]


def test_a_game_that_one_script_starts_again_and_again_has_as_many_runs(log, tmp_path):
    runs = [log(f"run{i}", 10 * i, 5 + i, run_id="a", pid=50 + i) for i in range(3)]
    assert len(groups("--label", "a", "--label", "b", *runs, "--vs", runs[0])["a"]) == 3


@pytest.mark.parametrize("seconds", [4.2, 11.9])
def test_a_capture_that_falls_short_of_its_duration_says_so(log, seconds):
    said = words("summary", "-v", log("game", 0, seconds, settings={"duration": 12}))
    assert ("--duration asked for 12 s, but the frames span only 4.2 s" in said) == (seconds < 5)
