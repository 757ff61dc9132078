"""Idle time is in no figure, and excuses nothing else."""
import random

import pytest

from cli.command import presentscope, summary, window, words
from cli.synthetic import (HZ_60, MS, START, frame, from_frame_times, header, swapchain, thread,
                           write)

USUAL = 10


def idle(from_ms, to_ms, **fields):
    return {"type": "idle", "time_ns": START + round(to_ms * MS),
            "span_ns": round((to_ms - from_ms) * MS), **fields}


def log_of(tmp_path, times, *notes, latency_ms=5, end={"type": "end"}):
    lines = from_frame_times(times, latency_ms)
    return write(tmp_path / "log.jsonl", [*lines[:-1], *notes, *([end] if end else [])])


def around(gap_ms):
    """The gap begins at 1,000 ms."""
    return [USUAL] * 100 + [gap_ms] + [USUAL] * 100


@pytest.mark.parametrize("latency_ms", [5, None])
@pytest.mark.parametrize("hidden", [{}, {"hidden": True}])
def test_idle_time_is_shown_and_left_out(tmp_path, latency_ms, hidden):
    log = log_of(tmp_path, around(3000), idle(1006, 1100, ongoing=True, **hidden),
                 idle(1006, 3996, **hidden), latency_ms=latency_ms)
    found = window(log)
    assert found["hitches"]["count"] == 0 and found["duration_s"] == 5
    assert found["idle"] == {"duration_s": 2.99, "hidden_s": 2.99 if hidden else 0}
    assert found["fps"]["presented"] == found["lows_fps"]["presented"]["low_1"] == 100
    assert found["frame_time_ms"]["max"] == USUAL
    assert "idle for 3.0 s" in words("summary", log)
    presentscope("check", "--max-hitches", 0, "--min-fps", 99, "--max-idle", 60, log)
    presentscope("check", "--max-idle", 59, log, status=1)


def test_a_stall_on_waking_is_a_hitch_of_its_own_length(tmp_path):
    log = log_of(tmp_path, around(3000), idle(1000, 3700))
    [hitch] = window(log)["hitches"]["list"]
    assert (hitch["duration_ms"], hitch["time_s"]) == (300, pytest.approx(3.7, abs=0.01))
    presentscope("check", "--max-hitches", 0, log, status=1)


def test_a_frame_that_is_shown_late_stays_a_hitch(tmp_path):
    """A toolkit awaits the compositor in its event loop."""
    lines = from_frame_times(around(500), 5)
    lines[2 + 100] = frame(100, 1000, 495)
    found = window(write(tmp_path / "log.jsonl", [*lines[:-1], idle(1000, 1500), lines[-1]]))
    assert [hitch["duration_ms"] for hitch in found["hitches"]["list"]] == [500]


def test_frames_of_a_hidden_window_do_not_count(tmp_path):
    lines = from_frame_times([USUAL] * 100 + [1000] * 3 + [USUAL] * 100, 5)
    for number in range(100, 103):
        lines[2 + number] = frame(number, 1000 * (number - 99), 995)
    found = window(write(tmp_path / "log.jsonl",
                         [*lines[:-1], idle(1001, 4000, hidden=True), lines[-1]]))
    assert found["hitches"]["count"] == 0
    assert (found["latency_ms"]["max"], found["frame_time_ms"]["max"]) == (5, USUAL)


@pytest.mark.parametrize("last_ms, latency_ms", [(2000, None), (3990, 15)])
def test_a_key_that_drew_nothing_has_no_latency(tmp_path, last_ms, latency_ms):
    lines = from_frame_times(around(3000), 5)
    lines[2 + 101].update(input_ns=START + 1500 * MS, last_input_ns=START + last_ms * MS,
                          input_kind="key", response_to_ns=START + 1500 * MS)
    found = window(write(tmp_path / "log.jsonl", [*lines[:-1], idle(1000, 4000), lines[-1]]))
    assert found.get("input_latency_ms", {}).get("max") == latency_ms
    assert "response_latency_ms" not in found


STOPPED = {"type": "end", "ended": "stopped", "monotonic_ns": START + 9000 * MS}


@pytest.mark.parametrize("end", [STOPPED, None])
def test_an_idle_app_that_is_ended_did_not_hang(tmp_path, end):
    log = log_of(tmp_path, [USUAL] * 100, idle(1000, 8700, ongoing=True), end=end)
    assert summary(log)["ended"] == ("stopped" if end else "unknown")
    found = window(log)
    assert found["hitches"]["count"] == 0 and found["idle"]["duration_s"] == (8 if end else 7.7)


def test_an_app_that_hangs_on_waking_did(tmp_path):
    alive = {"type": "alive", "time_ns": START + 8000 * MS, "silent_ns": 3000 * MS}
    log = log_of(tmp_path, [USUAL] * 100, idle(1000, 1100, ongoing=True), idle(1000, 5000), alive,
                 end=None)
    [hitch] = window(log)["hitches"]["list"]
    assert (summary(log)["ended"], hitch["time_s"], hitch["duration_ms"]) == ("hang", 5, 3000)


@pytest.mark.parametrize("seed", range(8))
def test_pauses_change_no_figure(tmp_path, seed):
    """The same frames and stalls, with and without idle gaps between them."""
    chance = random.Random(seed)
    latency_ms = chance.choice([5, None])
    plain, paused, notes = [], [], []
    for number in range(600):
        if number > 10 and chance.random() < 0.05:
            gap = chance.choice([60, 300, 20000])
            notes.append(idle(sum(paused) + chance.randint(0, 9), sum(paused) + gap - 3))
            paused.append(gap)
        plain.append(chance.randint(40, 400) if number > 10 and number % 53 == 0 else USUAL)
        paused.append(plain[-1])

    def figures(found):
        return (found["fps"], found["lows_fps"],
                found["frame_time_ms"], found.get("display_interval_ms"),
                [hitch["duration_ms"] for hitch in found["hitches"]["list"]])

    wanted = figures(window(log_of(tmp_path, plain, latency_ms=latency_ms)))
    assert len(wanted[-1]) == 11
    assert figures(window(log_of(tmp_path, paused, *notes, latency_ms=latency_ms))) == wanted


@pytest.mark.parametrize("period, latency_ms, bound", [
    (1000 / 60, lambda at: 14, "display"),  # a toolkit on a real display
    (25, lambda at: 34, "display"),  # and on a compositor that takes 25 ms for each cycle
    (20, lambda at: 9 + -at % (1000 / 60), "app_limit"),
    (1000 / 30, lambda at: 14, "app_limit")])
def test_awaiting_the_compositor_is_no_limit_of_its_own(tmp_path, period, latency_ms, bound):
    refresh = {"type": "refresh", "swapchain": 1, "duration_ns": HZ_60, "mode": "fixed"}
    frames = [frame(i, i * period, latency_ms(i * period)) for i in range(300)]
    asleep = {"type": "system", "time_ns": START + 4000 * MS, "span_ns": 4000 * MS, "presents": 99,
              "running_ns": MS, "threads": [thread(running_ns=MS, presents=True)]}
    for line in frames:
        line["queue_end_ns"] = line["present_begin_ns"] + MS
    log = write(tmp_path / "log.jsonl", [header(), swapchain(present_mode="mailbox"), refresh,
                                         *frames, asleep, {"type": "end"}])
    assert window(log)["bound"] == bound
