"""The figures, against values worked out here."""
import json
import os
import random
import re
import statistics
import subprocess
from pathlib import Path

import pytest
from pytest import approx

from cli.command import COMMAND, presentscope, summary, window, words
from cli.synthetic import (HZ_60, MS, NO_GPU, NO_READY, START, Model, frame, from_frame_times,
                           header, swapchain, write)


@pytest.fixture
def log(tmp_path):
    return lambda lines: write(tmp_path / "game.jsonl", lines)


def test_percentiles_are_exact_and_interpolated(log):
    chance = random.Random(1)
    times = [chance.randrange(5 * MS, 30 * MS) / MS for _ in range(777)]
    cuts = statistics.quantiles(times, n=1000, method="inclusive")
    found = summary(log(from_frame_times(times)))["swapchains"][0]
    assert found["frame_time_ms"] == approx(
        {"mean": statistics.mean(times), "min": min(times), "p50": cuts[499], "p95": cuts[949],
         "p99": cuts[989], "p99_9": cuts[998], "max": max(times)}, abs=2e-6)
    assert found["fps"]["presented"] == approx(1000 / statistics.mean(times))


@pytest.mark.parametrize("method, low", [("percentile", 99.0), ("capframex", 66.8),
                                         ("mangohud", 50.0), ("average", 26.3), ("integral", 5.0)])
def test_lows_by_each_method(log, method, low):
    path = log(from_frame_times([10] * 990 + [20] * 9 + [200]))
    lows = window("--lows", method, path)["lows_fps"]
    assert (lows["method"], lows["presented"]["low_1"]) == (method, approx(low, abs=0.05))
    assert f"1%: {low:.1f} fps" in words("summary", "-v", "--lows", method, path)
    assert f"displayed frames, {method} method" in words("summary", "-v", "--lows", method, path)


def test_no_interval_spans_an_unknown_or_lost_frame(log):
    found = window(log([
        header(), swapchain(), frame(0, 0), frame(1, 10, None, status="discarded"), frame(2, 20),
        frame(3, 30, None, reason="no result came"), frame(4, 40),
        {"type": "lost", "swapchain": 1, "count": 5, "reason": "the ring was full"},
        frame(10, 100), frame(11, 110), {"type": "lost", "swapchain": 1, "count": 2}]))
    assert [found[key] for key in ("frames", "displayed", "discarded", "unknown", "lost")] == [
        7, 5, 1, 1, 7]
    assert found["frame_time_ms"]["max"] == 10
    assert (found["display_interval_ms"]["min"], found["display_interval_ms"]["max"]) == (10, 20)
    assert "the ring was full" in str(found["notes"]) and "no result came" in str(found["notes"])


@pytest.mark.parametrize("dropped", ["latency_ns", "pixel_out_ns"])
def test_latency_comes_from_either_field(log, dropped):
    lines = [header(), {"type": "swapchain", "swapchain": 1}, frame(0, 0, 7), frame(1, 10, 9)]
    found = window(log({k: v for k, v in line.items() if k != dropped} for line in lines))
    assert (found["latency_ms"]["mean"], found["display_interval_ms"]["mean"]) == (8, 12)


def test_a_displayed_frame_may_lack_its_time(log):
    found = window(log([header(), swapchain(), frame(0, 0), frame(1, 10),
                        frame(2, 20, None, status="displayed"), frame(3, 30), frame(4, 40)]))
    assert (found["displayed"], found["display_interval_ms"]["max"]) == (5, 10)


def test_swapchains_that_replace_one_another_are_one_window(log):
    found = summary(log([
        header(), swapchain(1), swapchain(2), frame(0, 0), frame(0, 1, swapchain=2),
        swapchain(3, replaces=1), frame(0, 60, swapchain=3), frame(1, 10),
        frame(1, 70, swapchain=3), frame(1, 6, swapchain=2)]))
    assert [(w["swapchains"], w["frames"], w["frame_time_ms"]["max"])
            for w in found["windows"]] == [([1, 3], 4, 50), ([2], 2, 5)]
    assert [(s["swapchain"], s["frames"], s["frame_time_ms"]["max"])
            for s in found["swapchains"]] == [(1, 2, 10), (2, 2, 5), (3, 2, 10)]


def test_choosing_a_window(log):
    path = log([header(), swapchain(1), swapchain(2), frame(0, 0), frame(0, 0, swapchain=2),
                frame(1, 5, swapchain=2)])
    assert "game: 2 frames" in words("summary", "-v", path)
    assert "game: 1 frame," in words("summary", "-v", "--window", 1, path)
    assert "no window 3" in presentscope("summary", "--window", 3, path, status=2).stderr


def test_from_and_to(log):
    path = log(from_frame_times([10] * 100 + [20] * 50 + [40] * 25))
    found = window("--from", 1, "--to", 2, path)
    assert (found["frames"], found["fps"]["presented"]) == (51, 50)
    assert "past its end" in presentscope("summary", "--from", 9, path, status=2).stderr
    presentscope("summary", "--from", 2, "--to", 1, path, status=2)
    assert "'1s'" in presentscope("summary", "--from", "1s", path, status=2).stderr


def test_a_negative_end_counts_from_the_last_present(log):
    path = log(from_frame_times([10] * 100 + [20] * 50 + [40] * 25))
    assert window("--from", 1, "--to", -1, path) == window("--from", 1, "--to", 2, path)
    assert window("--to", 60, path) == window(path)
    assert "nothing lies" in presentscope("summary", "--from", 2, "--to", -2, path, status=2).stderr


def test_json_for_many_swapchains_is_not_held_in_memory(log):
    path = log([header(), *(line for n in range(1, 5001) for line in (
        swapchain(n), *(frame(i, 30 * n + 10 * i, swapchain=n) for i in range(3))))])
    with subprocess.Popen([COMMAND, "summary", "--json", path], stdout=subprocess.PIPE) as process:
        # The pipe holds it up with part of its output still to come.
        output = process.stdout.read(8_000_000)
        status = Path(f"/proc/{process.pid}/status").read_text()
        output += process.stdout.read()
    assert len(json.loads(output)["swapchains"]) == 5000
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 50_000


@pytest.mark.parametrize("count", [None, 0, 1, 2, 99])
@pytest.mark.parametrize("latency", [20, None])
def test_short_logs_give_no_nan(log, count, latency):
    lines = from_frame_times([10] * 99, latency)
    path = log(lines[:1] if count is None else lines[:2 + count])
    for command in (["summary"], ["summary", "--json"], ["summary", "--lows", "mangohud"],
                    ["top", "--once"], ["check", "--min-fps", 1], ["compare", path],
                    *(["export", "-f", name]
                      for name in ("presentmon", "capframex", "mangohud", "perfetto"))):
        done = presentscope(*command, path, status=None)
        assert done.returncode in (0, 1, 3, *[2] * (command[0] == "compare" and not count))
        # CapFrameX takes NaN, as it spells it, for a latency that was not measured.
        said = done.stdout.replace(",NaN," if "capframex" in command else str(path), ",")
        assert not re.search(r"\b(nan|inf|null)\b", said, re.I)


def test_what_was_not_measured_is_absent(log):
    path = log(from_frame_times([10] * 50, None))
    assert not {"latency_ms", "budget_ms", "gpu_time_ms", "clock_error_ms"} & set(window(path))
    assert window(path)["fps"] == {"presented": 100}
    assert "Latency was not measured" in words("summary", "-v", path)


def test_present_wait_is_an_estimate(log):
    path = log([header(), swapchain(source="present_wait", display_stage="wait_end"),
                *(frame(i, 10 * i, None, latency_ns=25 * MS, wait_end_ns=START + (10 * i + 25) * MS)
                  for i in range(30))])
    found = window(path)
    assert (found["latency_ms"]["p50"], found["latency_is_estimate"]) == (25, True)
    assert "displayed" not in found["fps"]
    assert "an estimated 25.0 ms" in words("summary", "-v", path)
    assert "estimate" in words("check", "--max-latency-p99", 30, path, status=3)
    assert "25.0000" not in presentscope("export", "-f", "presentmon", path).stdout


def test_simulated_logs_say_so_everywhere(log):
    path = log(Model().lines())
    for command in (["summary"], ["top"], ["check", "--min-fps", 1], ["compare", path]):
        assert "Simulated display" in words(*command, path)
    assert "Simulated display" in presentscope("export", "-f", "capframex", path).stderr
    assert summary(path)["simulated"]
    assert "Simulated" not in words("summary", "-v", log(from_frame_times([10])))


def test_animation_error_and_refreshes(log):
    refresh = {"type": "refresh", "swapchain": 1, "duration_ns": 10 * MS, "mode": "fixed"}
    found = window(log([header(), swapchain(), refresh, frame(0, 0), frame(1, 10), frame(2, 20),
                        frame(3, 30, 30, error_ns=1500), frame(4, 40, 35)]))
    assert (found["animation_error_ms"]["min"], found["animation_error_ms"]["max"]) == (0, 10)
    assert found["refresh"]["frames_shown_for"] == {"1": 2, "2": 1, "3": 0, "4+": 0, "other": 1}
    assert found["clock_error_ms"] == 0.0015


def test_the_budget_splits_latency(log):
    def staged(i):
        marks = {"gpu_begin_ns": 1, "gpu_end_ns": 4, "pixel_out_ns": 11, "pixel_visible_ns": 13,
                 "acquire_begin_ns": -15, "acquire_end_ns": -5}
        return frame(i, 20 * i, 13, held_ns=3 * MS, sync_ns=MS,
                     **{key: START + (20 * i + ms) * MS for key, ms in marks.items()})

    found = window(log([header(), swapchain(display_stage="pixel_visible"),
                        *map(staged, range(9))]))
    assert found["budget_ms"] == {"cpu": 5.9, "gpu_wait": 1, "gpu": 3, "queue": 7, "scanout": 2}


@pytest.mark.parametrize("without, parts", [(NO_GPU, {"gpu", "queue"}),
                                            (NO_READY, {"gpu_and_queue"})])
def test_the_budget_names_only_what_it_can_tell_apart(log, without, parts):
    found = window(log(Model(without=without).lines()))
    assert set(found["budget_ms"]) == {"cpu", *parts}
    assert sum(found["budget_ms"][part] for part in parts) == approx(found["latency_ms"]["mean"])


@pytest.mark.parametrize("untimed, parts", [(range(150, 153), {"gpu_wait", "gpu", "queue"}),
                                            (range(10, 300), {"gpu_and_queue"})])
def test_the_budget_is_split_for_all_frames_or_for_none(log, untimed, parts):
    found = window(log({k: v for k, v in line.items()
                        if k not in NO_READY or line["frame"] not in untimed}
                       for line in Model().lines()))
    assert set(found["budget_ms"]) == {"cpu", *parts}
    assert sum(found["budget_ms"][part] for part in parts) == approx(
        found["latency_ms"]["mean"], abs=0.01)


def test_one_outlier_does_not_flatten_the_histogram(log):
    lines = [header(), swapchain(), frame(0, 0, 900),
             *(frame(i, 10 * i, 20 + i % 100 / 10) for i in range(1, 500))]
    assert re.search(r"Histogram 20\.0 \|\S{30,} ▁\| 32\.4\+ ms", words(
        "summary", "-v", log(lines)))


def paced(method, frames):
    return [header(), swapchain(),
            {"type": "refresh", "swapchain": 1, "duration_ns": HZ_60, "mode": "fixed"},
            {"type": "pacing", "swapchain": 1, "method": method, "period_ns": 50 * MS}, *frames]


def test_error_against_a_display_target(log):
    path = log(paced("absolute", (
        frame(i, 50 * i, {3: 36, 4: 25}.get(i, 20), target_ns=START + (50 * i + 20) * MS,
              held_ns=40 * MS, **({"status": "discarded"} if i == 9 else {})) for i in range(40))))
    found = window(path)
    assert found["pacing"]["missed_targets"] == 2
    assert [found["pacing"]["target_error_ms"][key] for key in ("p50", "max")] == [0, 16]
    assert (found["bound"], found["cpu_time_ms"]["max"]) == ("limiter", 9.9)
    assert "absolute at 20.000 fps; 2 targets missed" in words("summary", "-v", path)


def test_a_sleep_target_is_about_the_present(log):
    found = window(log(paced("sleep", (
        frame(i, 50 * i + (3 if i == 7 else 0), target_ns=START + 50 * i * MS)
        for i in range(40)))))
    assert found["pacing"]["missed_targets"] == 1
    assert [found["pacing"]["target_error_ms"][key] for key in ("p50", "max")] == [0, 3]


def test_with_no_path_the_newest_log_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("PRESENTSCOPE_DIR", str(tmp_path))
    assert "there is no log in" in presentscope("summary", status=2).stderr
    os.utime(write(tmp_path / "z.jsonl", [header(app="old")]), (1, 1))
    write(tmp_path / "a.jsonl", [header(app="new")])
    assert summary()["app"] == summary(input="")["app"] == summary(tmp_path)["app"] == "new"


def test_the_summary_fits_a_screen(log):
    lines = presentscope("summary", log(Model().lines())).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100


def test_the_answer_comes_first_and_the_rest_on_request(log):
    path = log([line | {"reason": "the driver lacks an extension"} if line["type"] == "swapchain"
                else line for line in Model(planted={99: ("gpu", 90)}).lines()])
    brief, verbose = presentscope("summary", path).stdout, words("summary", "--verbose", path)
    assert len(brief.splitlines()) <= 24 and "There is 1 hitch" in " ".join(brief.split())
    assert re.findall(r"^(Rate|Lows|Hitches|Next) ", brief, re.M) == [
        "Rate", "Lows", "Hitches", "Next"]
    for detail in ("lacks an extension", "Histogram", "Budget", "Animation error"):
        assert detail in verbose and detail not in brief
