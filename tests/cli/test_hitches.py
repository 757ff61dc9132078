"""Hitches, causes and verdicts on a model of an app and a display."""
import random

import pytest

from cli.command import window, words
from cli.synthetic import MS, NO_DISPLAY, NO_GPU, NO_READY, Model, forget, from_frame_times, write

CAUSES = ("cpu", "compile", "gpu", "recreation", "display", "limiter")
APPS = {
    "fifo": {},
    "two images": {"images": 2},
    "four images": {"images": 4},
    "mailbox": {"mailbox": True, "cpu": 5, "gpu": 3},
    "fenced": {"fenced": True},
    "variable": {"variable": True, "refresh": 6_944_444, "cpu": 12},
    "30 fps": {"images": 2, "gpu": 20},
    "gpu-bound": {"variable": True, "refresh": 6_944_444, "gpu": 12, "fenced": True},
    "queue end alone": {"without": NO_GPU},
}


@pytest.fixture
def analyse(tmp_path):
    return lambda **model: window(write(tmp_path / "game.jsonl", Model(**model).lines()))


def causes(found):
    return [hitch["cause"] for hitch in found["hitches"]["list"]]


@pytest.mark.parametrize("app", APPS)
def test_each_cause_is_named(analyse, app):
    # Further apart than the longest of them, or two that touch would be one hitch.
    planted = {100 * (i + 1): (CAUSES[i % 6], (70, 120, 400)[i // 6]) for i in range(18)}
    found = analyse(frames=1900, planted=planted, **APPS[app])
    assert causes(found) == [cause for cause, _ in planted.values()]


@pytest.mark.parametrize("app", APPS)
def test_a_clean_run_has_none(analyse, app):
    assert causes(analyse(frames=1000, **APPS[app])) == []


@pytest.mark.parametrize("model", [
    {"cpu": 22},  # 45 fps on 60 Hz: one refresh, one, two
    {"variable": True, "refresh": 6_944_444, "cpu": 14, "jitter": 0.4},
    {"planted": {i: ("cpu", 30) for i in range(150, 300)}, "images": 2},  # a lasting change of rate
    {"planted": {100: ("cpu", 12)}, "images": 4},  # hidden by the queue
    {"planted": {100: ("background", 500)}},
])
def test_what_is_not_stutter(analyse, model):
    assert analyse(**model)["hitches"]["list"] == []


def test_a_hitch_of_several_frames_names_each_of_their_causes(analyse):
    planted = {100: ("compile", 300), 101: ("cpu", 200), 102: ("compile", 100)}
    hitch, = analyse(images=2, planted=planted)["hitches"]["list"]
    assert hitch["cause"] == "compile"
    assert hitch["evidence"].startswith("3 slow frames (1 app CPU, 2 pipeline compile); in the")


def test_one_missed_refresh(analyse):
    planted = {50: ("cpu", 10), 100: ("gpu", 10), 150: ("display", 10), 200: ("compile", 10)}
    assert causes(analyse(images=2, planted=planted)) == ["cpu", "gpu", "display", "compile"]


def test_evidence(analyse, tmp_path):
    hitch, = analyse(images=2, jitter=0, planted={90: ("cpu", 45)})["hitches"]["list"]
    assert hitch == pytest.approx({
        "time_s": 1.497, "swapchain": 1, "frame": 90, "duration_ms": 66.667, "expected_ms": 16.667,
        "frames": 1, "lost_ms": 50,
        "cause": "cpu", "evidence": "thread 'game' ran for 48.0 ms, usually 3.0 a frame",
        "thread": "game", "tid": 42, "measured_ms": 48, "usual_ms": 3, "series": "displayed",
    }, abs=0.001)
    assert "66.7 ms at 1.50 s, app CPU: thread" in words("summary", "-v", tmp_path / "game.jsonl")


def test_without_ready_times_gpu_and_display_are_not_guessed(analyse):
    found = analyse(without=NO_READY,
                    planted={60: ("gpu", 80), 120: ("display", 80), 180: ("cpu", 80)})
    assert causes(found) == ["unknown", "unknown", "cpu"]
    assert "PRESENTSCOPE_GPU=1" in found["hitches"]["list"][0]["evidence"]


@pytest.mark.parametrize("fenced", [False, True])
def test_without_display_times_presents_are_used(analyse, fenced):
    planted = {50 * (i + 1): (cause, 90) for i, cause in enumerate(CAUSES)}
    found = analyse(frames=350, without=NO_DISPLAY, planted=planted, fenced=fenced)
    assert (found["hitches"]["series"], causes(found)) == (
        "presented", ["unknown" if cause == "display" else cause for cause in CAUSES])


def test_noise_in_a_fast_app_is_no_hitch(tmp_path):
    chance = random.Random(1)
    times = [chance.choice([0.5] * 50 + [3]) for _ in range(2000)]
    assert causes(window(write(tmp_path / "fast.jsonl", from_frame_times(times, None)))) == []


@pytest.mark.parametrize("model, bound, depth", [
    ({}, "display", 2),
    ({"images": 2}, "display", 1),
    ({"images": 4}, "display", 3),
    ({"without": NO_READY}, "display", 2),
    ({"cpu": 25}, "cpu", 1),
    ({"gpu": 25}, "gpu", 2),
    ({"gpu": 25, "without": NO_GPU}, "gpu", 2),
    ({"gpu": 25, "without": NO_READY}, "unknown", 2),
    ({"gpu": 25, "fenced": True, "cpu": 1, "without": ("sync_ns",)}, "gpu", 2),
    ({"gpu": 20, "images": 2}, "gpu", 1),
    ({"cpu": 5, "gpu": 2, "mailbox": True}, "cpu", 1),
    ({"cpu": 1, "gpu": 6, "mailbox": True, "fenced": True}, "gpu", 1),
])
def test_verdict(analyse, model, bound, depth):
    found = analyse(**model)
    assert (found["bound"], found["queue_depth"]["p50"]) == (bound, depth)


@pytest.mark.parametrize("app", ["fifo", "two images", "mailbox", "variable"])
@pytest.mark.parametrize("cause, unknown", [
    ("recreation", (98, 99)),  # in flight when their swapchain was destroyed
    ("cpu", (100,)), ("cpu", (99,)), ("compile", range(80, 130)),
    ("gpu", (104, 105)), ("display", (101, 102, 103))])
def test_unknown_frames_neither_hide_nor_double_a_hitch(tmp_path, app, cause, unknown):
    lines = Model(planted={100: (cause, 200)}, **APPS[app]).lines()
    found = window(write(tmp_path / "game.jsonl", forget(lines, unknown)))
    assert found["hitches"]["series"] == "displayed"
    if (app, cause) != ("mailbox", "display"):  # there the app is not held up, so nothing shows
        assert causes(found) == [cause]
        assert 150 < found["hitches"]["list"][0]["duration_ms"] < 250


@pytest.mark.parametrize("app", APPS)
def test_unknown_frames_are_no_hitch(tmp_path, app):
    lines = forget(Model(frames=600, **APPS[app]).lines(), {*range(0, 600, 7), *range(200, 260)})
    assert causes(window(write(tmp_path / "game.jsonl", lines))) == []


def test_the_wait_that_is_quoted_is_a_displayed_frames(tmp_path):
    lines = from_frame_times([5] * 400)
    for line in lines[2:-1]:
        late = 40 * MS * (line["frame"] >= 200)
        line["queue_end_ns"] = line["present_begin_ns"] + MS
        line["latency_ns"] += late
        if line["frame"] % 4:
            line["status"] = "discarded"
    hitch, = window(write(tmp_path / "game.jsonl", lines))["hitches"]["list"]
    assert (hitch["cause"], hitch["evidence"]) == (
        "display", "the finished frame waited 59.0 ms, usually 39.0")
