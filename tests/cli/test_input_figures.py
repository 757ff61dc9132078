"""The figures of the three levels of input latency, from logs whose answers are known."""
import csv
import io
import json
import random

import pytest

from .command import presentscope, window, words
from .synthetic import MS, START, frame, header, swapchain, write


def at(milliseconds):
    return START + round(milliseconds * MS)


def event(earliest, latest=None, **more):
    return {"input_ns": at(earliest), "last_input_ns": at(latest or earliest), "input_kind": "key",
            "input_error_ns": MS // 2, **{key: at(value) for key, value in more.items()}}


def log_of(path, frames, **settings):
    return write(path, [header(settings=settings), swapchain(), *frames, {"type": "end"}])


def played(path, lag=0.0, marked=False, watched=True, shown=20, seed=1):
    """Frames 10 ms apart. Every tenth has a press 4 ms before, answered two frames later."""
    chance, frames = random.Random(seed), []
    for n in range(300):
        now = 10 * n
        fields = event(now - 4 - lag, press_ns=now - 4 - lag) if n % 10 == 1 else {}
        if watched and n % 10 == 3:
            fields["response_to_ns"] = at(now - 24 - lag + chance.uniform(-1, 1) * (seed > 1))
        if marked:
            fields |= {"simulation_begin_ns": at(now - 3), "simulation_end_ns": at(now - 1.5),
                       "submit_begin_ns": at(now - 2), "submit_end_ns": at(now - 1)}
        frames.append(frame(n, now, shown, **fields))
    return log_of(path, frames, input=True, **({"watch": "center"} if watched else {}))


def exported(path):
    text = presentscope("export", "--format", "presentmon", path).stdout
    return list(csv.DictReader(io.StringIO(text)))


def test_inferred_input_is_called_a_lower_bound(tmp_path):
    path = played(tmp_path / "a.jsonl", watched=False)
    found = window(path)
    assert found["input_latency_ms"]["p50"] == 24 and found["input_latency_is_lower_bound"]
    assert (found["presses"], found["input_error_ms"]) == (30, 0.5)
    assert "response_latency_ms" not in found
    assert found["input_budget_ms"] == {"input": 0, "app": 4, "gpu_and_queue": 20}
    text = words("summary", "-v", path)
    assert "From input, that is at least 24.0 ms" in text and "inferred, and a lower bound" in text


def test_a_response_runs_through_the_engines_pipeline(tmp_path):
    path = played(tmp_path / "a.jsonl")
    found = window(path)
    assert found["response_latency_ms"]["mean"] == 44 and found["responses"] == 30
    assert found["input_budget_ms"] == {"input": 14.1, "app": 9.9, "gpu_and_queue": 20}
    assert found["budget_ms"].keys() == {"cpu", "gpu_and_queue"}
    text = words("summary", "-v", path)
    assert "From a press to its answer, that is 44.0 ms" in text
    assert "Budget input to frame start 14.10 + frame start to present 9.90 + " in text


def test_markers_give_cpu_time_and_are_no_lower_bound(tmp_path):
    found = window(played(tmp_path / "a.jsonl", marked=True, watched=False))
    assert not found["input_latency_is_lower_bound"]
    means = [found[f"{name}_ms"]["mean"] for name in
             ("simulation_latency", "simulation_time", "submit_time", "marked_cpu_time")]
    assert means == [23, 1.5, 1, 2]
    assert found["input_budget_ms"] == {"input": 1, "app": 3, "gpu_and_queue": 20}


def test_animation_error_follows_the_games_thread_and_not_the_presenting_one(tmp_path):
    even = [frame(n, 10 * n) for n in range(50)]
    uneven = [line | {"simulation_begin_ns": at(10 * n - 15 - 3 * (n % 2))}
              for n, line in enumerate(even)]
    assert window(log_of(tmp_path / "a.jsonl", even))["animation_error_ms"]["max"] == 0
    path = log_of(tmp_path / "b.jsonl", uneven)
    assert window(path)["animation_error_ms"]["min"] == 3
    rows = exported(path)[1:3]
    assert [row["MsBetweenSimulationStart"] for row in rows] == ["7.0000", "13.0000"]
    assert [row["MsInstrumentedLatency"] for row in rows] == ["38.0000", "35.0000"]


def test_what_a_discarded_frame_used_is_seen_in_the_next(tmp_path):
    def discarded(number, **fields):
        return frame(number, 10 * number, None, status="discarded", **fields)

    path = log_of(tmp_path / "a.jsonl", [
        frame(0, 0), discarded(1, **event(2, 8, click_ns=5), response_to_ns=at(-9)),
        discarded(2), frame(3, 30, **event(22, 27)), frame(4, 40),
        frame(5, 50, None, **event(45)), frame(6, 60)])
    found = window(path)
    assert (found["input_latency_ms"]["min"], found["input_latency_ms"]["max"]) == (48, 48)
    assert found["response_latency_ms"]["mean"] == 59
    columns = "MsAllInputToPhotonLatency", "MsClickToPhotonLatency", "MsResponseLatency"
    rows = [[row[name] for name in columns] for row in exported(path)]
    assert rows.pop(3) == ["23.0000", "45.0000", "59.0000"]
    assert rows == [["NA"] * 3] * 6


def test_without_display_times_the_figures_end_at_the_present(tmp_path):
    path = played(tmp_path / "a.jsonl", shown=None)
    found = window(path)
    assert not found.keys() & {"input_latency_ms", "response_latency_ms", "input_budget_ms"}
    assert "Response to present 24.00" in words("summary", "-v", path)
    assert "not measured" in words("check", "--max-response-latency-mean", 99, path, status=1)


@pytest.mark.parametrize("settings, fields, note", [
    ({"input": True}, {}, "no input times: none came while the app had focus"),
    ({"input": True, "watch": "center"}, event(-1, press_ns=-1), "No response to a press"),
])
def test_a_missing_figure_has_a_reason(tmp_path, settings, fields, note):
    path = log_of(tmp_path / "a.jsonl", [frame(0, 0, **fields)], **settings)
    assert note in words("summary", "-v", path)


def test_check(tmp_path):
    path = played(tmp_path / "a.jsonl")
    text = words("check", "--max-response-latency-mean", 44, "--max-input-latency-mean", 24, path)
    assert "from 30 responses" in text and "a lower bound" in text
    presentscope("check", "--max-response-latency-mean", 43.9, path, status=1)
    slower = played(tmp_path / "b.jsonl", lag=5)
    assert "response latency" in words("check", "--baseline", path, slower, status=1)


def test_compare(tmp_path):
    def figures(*paths):
        return json.loads(presentscope("compare", "--json", *paths, status=None).stdout)[
            "groups"][1]["figures"]

    base, slower = played(tmp_path / "a.jsonl", seed=2), played(tmp_path / "b.jsonl", 5, seed=3)
    found = figures(base, slower)
    assert found["response_latency_mean_ms"]["verdict"] == "worse"
    assert found["response_latency_mean_ms"]["difference"] == pytest.approx(5, abs=0.5)
    assert found["latency_mean_ms"]["verdict"] == "same"
    assert "Mean response latency" in words("compare", base, slower, status=None)
    marked = played(tmp_path / "c.jsonl", marked=True)
    assert figures(base, marked)["input_latency_mean_ms"]["outcome"] == "not_comparable"


def test_the_trace_has_a_slice_from_each_press(tmp_path):
    text = presentscope("export", "--format", "perfetto", played(tmp_path / "a.jsonl", marked=True))
    events = json.loads(text.stdout)["traceEvents"]
    for name, count, duration in ("response", 30, 44), ("input", 30, 24), ("simulation", 300, 1.5):
        assert [each["dur"] for each in events if each["name"] == name] == [duration * 1000] * count


def test_the_report_runs_from_the_press_to_the_screen(show, tmp_path):
    page = show(played(tmp_path / "a.jsonl"))
    assert "44.00 ms from a press to its response" in page.text("#budget")
    tiles = " ".join(page.text(".tiles").split())
    assert "Input latency 24.0 ms, min." in tiles and "Response latency 44.0 ms" in tiles
    assert len(page.each("#latency-plot .line", "node.tagName")) == 3
    assert "Input latency, at least" in page.text("#figure-table")
