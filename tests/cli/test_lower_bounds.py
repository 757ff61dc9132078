"""A latency that is only a lower bound, in everything that shows or judges it."""
import csv
import json

import pytest

from cli.command import presentscope, window, words
from cli.synthetic import HZ_60, frame, header, swapchain, write

BOUND = {"estimate": "xwayland", "latency_ms": 0.2}
MEASURED = {"estimate": "release", "latency_ms": 33}


def log(path, *stretches, **chain):
    """Each stretch is a number of frames and their fields."""
    fields = [given for count, given in stretches for _ in range(count)]
    return write(path, [
        header(), swapchain(source="x11", **chain),
        {"type": "refresh", "swapchain": 1, "duration_ns": HZ_60, "mode": "unknown"},
        *(frame(i, i * 1000 / 60, **given) for i, given in enumerate(fields)), {"type": "end"}])


@pytest.mark.parametrize("fields, chain", [
    (BOUND, {}), ({"estimate": "ready"}, {}), ({"estimate": "copy", "scanout": "composited"}, {}),
    ({}, {"display_stage": "dequeued"}),
    ({"status": "unknown"}, {"display_stage": "wait_end", "present_mode": "mailbox"})])
def test_it_is_printed_as_one(tmp_path, fields, chain):
    path = log(tmp_path / "log.jsonl", (300, fields), **chain)
    found = window(path)
    assert found["latency_is_lower_bound"] and "Latency is not known" in found["verdict"]
    assert not found.keys() & {"display_interval_ms", "queue_depth", "animation_error_ms"}
    assert "displayed" not in found["fps"] and "Latency, at least" in words("summary", "-v", path)


def test_the_report_and_top_call_it_one(show, tmp_path):
    path = log(tmp_path / "log.jsonl", (300, BOUND))
    assert "at least" in words("top", "--once", path)
    page = show(path)
    assert "Median latency 0.2 ms, at least" in " ".join(page.text(".tiles").split())
    assert "Latency, at least" in page.text("#figure-table")


def test_it_fails_a_budget_but_passes_none(tmp_path):
    path = log(tmp_path / "log.jsonl", (300, BOUND | {"latency_ms": 16}))
    assert "at least" in words("check", "--max-latency-p99", 10, path, status=1)
    assert "at least" in words("check", "--max-latency-p99", 50, path, status=3)


@pytest.mark.parametrize("other", [MEASURED, BOUND | {"latency_ms": 14}])
def test_it_makes_no_run_better_or_worse(tmp_path, other):
    a, b = log(tmp_path / "a.jsonl", (300, other)), log(tmp_path / "b.jsonl", (300, BOUND))
    figures = json.loads(presentscope("compare", "--json", a, b).stdout)["figures"]
    assert {figure["outcome"] for name, figure in figures.items()
            if name.startswith("latency") and "outcome" in figure} == {"not_comparable"}
    assert "at least" in words("compare", a, b)


def test_it_is_no_display_time_in_an_export(tmp_path):
    done = presentscope("export", "-f", "presentmon", log(tmp_path / "log.jsonl", (30, BOUND)))
    assert {row["MsUntilDisplayed"] for row in csv.DictReader(done.stdout.splitlines())} == {"NA"}
    assert "lower bounds are left out" in done.stderr


def test_a_few_are_left_out_and_more_are_not(tmp_path):
    few = window(log(tmp_path / "few.jsonl", (15, BOUND), (285, MEASURED)))
    assert "latency_is_lower_bound" not in few and few["latency_ms"]["min"] == 33
    assert few["display_interval_ms"]["max"] == pytest.approx(16.67, abs=0.01)
    many = window(log(tmp_path / "many.jsonl", (45, BOUND), (255, MEASURED)))
    assert many["latency_is_lower_bound"] and many["latency_ms"]["p50"] == 33


@pytest.mark.parametrize("unseen", [BOUND, {"status": "unknown", "latency_ms": None}])
def test_a_few_timed_frames_give_no_displayed_rate(tmp_path, unseen):
    found = window(log(tmp_path / "log.jsonl", (270, unseen), (30, MEASURED)))
    assert "displayed" not in found["fps"] and found["fps"]["presented"] == pytest.approx(60, 0.01)


def test_a_few_timed_frames_give_no_display_interval(tmp_path):
    path = log(tmp_path / "log.jsonl", (270, {"status": "unknown", "latency_ms": None}),
               (30, MEASURED))
    assert not {"display_interval_ms", "animation_error_ms"} & window(path).keys()
    assert "Display interval" not in words("summary", "-v", path)


def test_no_latency_of_an_older_log_is_negative(tmp_path):
    path = log(tmp_path / "log.jsonl", (200, {"latency_ms": -0.4}), (100, {"latency_ms": 0.3}))
    assert window(path)["latency_ms"]["min"] == 0.3
