"""Worse never looks better: storms of slow frames, freezes, and what is rightly no hitch."""
import json
import os
import random
import subprocess

import pytest
from pytest import approx

from cli.command import COMMAND, presentscope, summary, window, words
from cli.synthetic import MS, START, Model, close_up, frame, from_frame_times, write

FRAME = 1000 / 60
SMOOTH = [FRAME] * 300


@pytest.fixture
def log(tmp_path):
    return lambda times, latency=20: write(tmp_path / "game.jsonl",
                                           from_frame_times(times, latency))


def episodes(path, *flags):
    return [(hitch["frames"], round(hitch["duration_ms"]), round(hitch["lost_ms"]))
            for hitch in window(path, *flags)["hitches"]["list"]]


@pytest.mark.parametrize("latency", [20, None])
@pytest.mark.parametrize("count, ms", [
    (1, 200), (7, 200), (8, 200), (8, 1000), (40, 50), (70, 90), (400, 101), (2000, 200)])
def test_a_storm_is_one_hitch_with_all_that_it_cost(log, count, ms, latency):
    path = log(SMOOTH + [ms] * count + SMOOTH, latency)
    assert episodes(path) == [(count, count * ms, round(count * (ms - FRAME)))]
    assert window(path)["hitches"]["lost_ms"] == approx(count * (ms - FRAME), abs=0.01)
    assert "recur" not in words("summary", "-v", path)
    presentscope("check", "--max-hitches", count - 1, path, status=1)


@pytest.mark.parametrize("before, after", [(4, 300), (300, 0), (10, 10), (4, 20)])
@pytest.mark.parametrize("count", [8, 100])
def test_a_storm_counts_at_either_end_of_a_run(log, before, after, count):
    found = window(log([FRAME] * before + [200] * count + [FRAME] * after))
    assert found["hitches"]["lost_ms"] == approx(count * (200 - FRAME), abs=0.01)


def test_ordinary_frames_between_slow_ones_excuse_nothing(log):
    path = log(SMOOTH + [200, FRAME] * 100 + SMOOTH)
    assert episodes(path) == [(1, 200, 183)] * 100
    assert "recur" not in words("summary", "-v", path)


def test_irregular_stutter_is_no_cadence_however_long_it_lasts(log):
    chance = random.Random(1)
    storm = [chance.uniform(45, 95) if chance.random() < 0.4 else FRAME for _ in range(2000)]
    assert window(log(SMOOTH + storm))["hitches"]["lost_ms"] == approx(
        sum(storm) - 2000 * FRAME, abs=0.1)


@pytest.mark.parametrize("times", [
    [1000 / 144] * 600 + SMOOTH,
    SMOOTH + [2 * FRAME] * 100 + SMOOTH,
    [2 * FRAME] * 100 + SMOOTH,
    SMOOTH + ([FRAME] * 7 + [60]) * 79,
    SMOOTH + [FRAME, FRAME, 2 * FRAME] * 100,
    [200] * 100,
    [20 - i / 20 for i in range(280)],
    [0.5] * 2000 + [10] * 1000,
], ids=["144-to-60", "30-for-a-while", "30-at-first", "one-in-8", "45-on-60", "always-5", "ramp",
        "fast"])
def test_a_lasting_rate_and_a_steady_cadence_are_no_hitches(log, times):
    assert episodes(log(times)) == []


def test_a_hitch_shows_within_a_lasting_rate_or_a_cadence(log):
    assert episodes(log(SMOOTH + [40] * 20 + [90] + [40] * 100)) == [(1, 90, 50)]
    assert episodes(log(SMOOTH + [80] * 50 + [110] + [80] * 50)) == [(1, 110, 30)]
    beats = ([FRAME] * 3 + [40]) * 50
    assert episodes(log(beats + [FRAME] * 3 + [90] + beats)) == [(1, 90, 50)]


def test_a_storm_on_screen_keeps_its_cause(tmp_path):
    lines = Model(frames=500, planted={i: ("compile", 200) for i in range(200, 230)}).lines()
    hitch, = window(write(tmp_path / "game.jsonl", lines))["hitches"]["list"]
    assert (hitch["cause"], hitch["frames"]) == ("compile", 30)
    assert hitch["evidence"].startswith("30 slow frames; in the longest")


class Run:
    """Ordinary frames, and slow ones among them that are too few to become a lasting rate."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.usual = chance.choice([2, 1000 / 144, FRAME, 2 * FRAME])
        jitter = chance.choice([0, 0.02, 0.1])
        self.frames = [(self.usual * chance.uniform(1 - jitter, 1 + jitter), False)
                       for _ in range(1200)]
        self.latency = chance.choice([20, None])
        self.excusable = 0

    def slow_time(self):
        time = self.chance.uniform(2.5 * self.usual + 4, 100)
        if self.chance.random() < 0.5 or self.excusable + time > 1200:
            return self.chance.choice([101, 200, 1000]) * self.chance.uniform(1, 1.5)
        self.excusable += time
        return time

    def worsen(self):
        chance, frames = self.chance, self.frames
        slow = [i for i, (_, is_slow) in enumerate(frames) if is_slow]
        if slow and chance.random() < 0.3:
            at = chance.choice(slow)
            frames[at] = (frames[at][0] * chance.uniform(1, 3), True)
            return
        at = chance.choice([5, len(frames), chance.randrange(5, len(frames)), *slow[:3]])
        step, replaces = chance.choice([1, 1, 2, 5]), chance.random() < 0.3
        for _ in range(chance.choice([1, 2, 8, 40])):
            is_ordinary = at < len(frames) and not frames[at][1]
            frames[at:at + (replaces and is_ordinary)] = [(self.slow_time(), True)]
            at += step

    def times(self):
        return [time for time, _ in self.frames]


GATES = {"max-hitches": 1, "max-hitch-rate": 1, "max-hitch-time": 1, "max-hitch-time-rate": 1,
         "max-hitches-unknown": 1, "max-frame-time": 1, "min-fps": -1}


def gate_values(path):
    flags = [word for gate in GATES for word in (f"--{gate}", 1)]
    done = presentscope("check", "--json", *flags, path, status=None)
    return {check["name"]: check["value"] for check in json.loads(done.stdout)["checks"]}


@pytest.mark.parametrize("seed", range(25))
def test_worse_never_looks_better(log, seed):
    run = Run(seed)
    lost, before = 0, gate_values(log(run.times(), run.latency))
    for _ in range(8):
        run.worsen()
        path = log(run.times(), run.latency)
        hitches, values = window(path)["hitches"], gate_values(path)
        assert hitches["frames"] == sum(is_slow for _, is_slow in run.frames)
        assert hitches["lost_ms"] >= lost
        # A gate that failed still fails if, whatever its budget, its value is no better.
        assert {gate for gate, sign in GATES.items()
                if sign * values[gate] < sign * before[gate]} == set()
        lost, before = hitches["lost_ms"], values


@pytest.mark.parametrize("seed", range(6))
def test_top_and_a_range_have_the_hitches_of_the_whole_run(log, seed):
    run = Run(seed)
    for _ in range(6):
        run.worsen()
    # The storm is longer than the view, and the cadence began before it.
    times = run.times() * 5 + [[200] * 40, [run.usual, run.usual, 2 * run.usual] * 900][seed % 2]
    path = log(times, run.latency)
    start = sum(times) / 1000 - 1.9999
    part = window(path, "--from", start)
    live = json.loads(presentscope("top", "--once", "--json", "--last", 1.9999, path).stdout)
    assert live["windows"] == [part]
    assert part["hitches"]["frames"] == [10, 0][seed % 2]


def ending_in_silence(tmp_path, seconds, *last_lines):
    lines = from_frame_times(SMOOTH)[:-1]
    sign = lines[-1]["present_begin_ns"] + round(seconds * 1000 * MS)
    return write(tmp_path / "game.jsonl", [
        *lines, {"type": "alive", "time_ns": sign, "silent_ns": round(seconds * 1000 * MS)},
        *({"monotonic_ns": sign, **line} for line in last_lines)])


def test_a_freeze_at_the_end_is_a_frame_that_never_came(tmp_path):
    path = ending_in_silence(tmp_path, 13)
    found = window(path)
    hitch, = found["hitches"]["list"]
    assert hitch["duration_ms"] == 13000
    assert hitch["evidence"] == "the log ends before the next frame"
    assert found["frame_time_ms"]["max"] == found["overdue_ms"] == 13000
    assert found["fps"] == approx({"presented": 301 / 18, "displayed": 301 / 18})
    assert "No frame came in the last 13.0 s." in found["verdict"]
    presentscope("check", "--max-frame-time", 1000, path, status=1)
    assert episodes(path, "--to", 4) == []


def test_a_close_up_of_the_freeze_gives_its_cause(tmp_path):
    look = close_up(START + 13_000 * MS, 8000 * MS, round(FRAME * MS), running_ns=7990 * MS)
    hitch, = window(ending_in_silence(tmp_path, 13, look))["hitches"]["list"]
    assert (hitch["cause"], hitch["evidence"]) == (
        "cpu", "the log ends before the next frame; thread 'game' ran for 7990.0 ms")


def test_an_app_may_take_its_time_to_exit(tmp_path):
    path = ending_in_silence(tmp_path, 13, {"type": "end", "reason": "the app exited"})
    assert summary(path)["ended"] == "exit" and episodes(path) == []


def test_the_memory_of_top_is_flat(tmp_path):
    def peak_kib(seconds):
        def lines():
            yield from from_frame_times([])[:2]
            for i in range(20 * seconds):
                yield frame(i, 50 * i)
                yield close_up(START + 50 * i * MS, 50 * MS, 50 * MS)
                yield {"type": "mark", "time_ns": START + 50 * i * MS, "text": "x" * 200}

        path = write(tmp_path / "game.jsonl", lines())
        with subprocess.Popen(["prlimit", "--cpu=100", COMMAND, "top", "--interval", "3600", path],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout.readline().startswith(b"The last 5 s")
                with open(f"/proc/{process.pid}/status", encoding="ascii") as status:
                    return next(int(line.split()[1]) for line in status if "VmHWM" in line)
            finally:
                os.kill(process.pid, 9)

    # Keeping them would take 1.4 KiB for each of the 30,000 further samples and marks.
    assert peak_kib(3000) < peak_kib(1500) + 4096
