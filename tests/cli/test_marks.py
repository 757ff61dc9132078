"""Marks and changed settings in the summary, the ranges, the exports and the report."""
import csv
import json

import pytest

from cli.command import presentscope, summary, window, words
from cli.synthetic import MS, START, frame, from_frame_times, header, swapchain, write

NASTY = '=1+1,"</script><b>é\x1b[2J'


def mark(at_ms, text):
    return {"type": "mark", "time_ns": START + round(at_ms * MS), "text": text}


def setting(at_ms, name, value):
    return {"type": "setting", "time_ns": START + round(at_ms * MS), "name": name, "value": value}


def capped_halfway():
    """Two seconds at 100 fps, then four at 25. Notes stand before older frames, out of order."""
    described, *rest = from_frame_times([10] * 200 + [40] * 100)[1:]
    return [header(settings={"fps": 0, "max_queued": 0, "hud": "off"}), described,
            mark(1505, "lap"), mark(505, "lap"), mark(3005, NASTY),
            setting(2001, "fps", 25), setting(2002, "max_queued", 1), *rest]


@pytest.fixture
def log(tmp_path):
    return write(tmp_path / "game.jsonl", capped_halfway())


def test_changed_settings_split_the_summary(log):
    parts = summary(log)["segments"]
    assert [(part["settings"], part["frames"], part["fps"]["presented"]) for part in parts] == [
        ("fps=off, max_queued=off", 201, 100), ("fps=25, max_queued=1", 100, 25)]
    text = words("summary", "-v", log)
    assert "The 2 parts" in text and "fps=25, max_queued=1 2.04 100 25.00" in text
    assert "the overall figures mix its parts" in text
    assert '"lap" at 0.51 s, "lap" at 1.50 s' in text and "\x1b" not in text
    assert "segments" not in summary(log, "--from", "fps=25")


@pytest.mark.parametrize("flags, frames", [
    (("--from", "lap"), 250), (("--to", "lap"), 51), (("--from", "lap", "--to", "lap"), 100),
    (("--from", "1", "--to", "lap"), 51), (("--from", "lap", "--to", "1"), 50),
    (("--from", "fps=25", "--to", NASTY), 25), (("--from", "lap", "--to", "-4"), 150),
])
def test_a_range_is_named_by_its_marks(log, flags, frames):
    assert window(log, *flags)["frames"] == frames


@pytest.mark.parametrize("flags, words_wanted", [
    (("--from", "boss"), "has 'lap', 'lap', 'fps=25'"),
    (("--from", "fps=25", "--to", "lap"), "no mark 'lap' after 2.001 s"),
    (("--from", "fps=25", "--to", "1"), "--from must be less than --to"),
])
def test_a_range_that_the_marks_do_not_give_is_refused(log, flags, words_wanted):
    assert words_wanted in presentscope("summary", log, *flags, status=2).stderr


def test_only_the_marks_in_range_are_listed(log):
    assert summary(log, "--from", "1", "--to", "2.0015")["marks"] == [
        {"time_s": 1.505, "text": "lap", "kind": "mark"},
        {"time_s": 2.001, "text": "fps=25", "kind": "setting"}]


def test_a_mark_without_a_time_is_named_by_its_line(tmp_path):
    log = write(tmp_path / "bad.jsonl", [header(), {"type": "mark", "text": "when?"}, header()])
    assert "bad.jsonl:2:" in presentscope("summary", log, status=2).stderr


def test_a_trace_does_not_repeat_every_mark_for_every_window(tmp_path):
    lines = [header()]
    for n in range(1, 21):
        lines += [swapchain(n), frame(0, 10 * n, swapchain=n), frame(1, 10 * n + 4, swapchain=n),
                  {"type": "mark", "time_ns": START + (10 * n + 2) * MS, "text": str(n)}]
    path = write(tmp_path / "game.jsonl", lines)
    trace = json.loads(presentscope("export", "-f", "perfetto", path).stdout)
    assert [(event["pid"], int(event["name"])) for event in trace["traceEvents"]
            if event["ph"] == "i"] == [(42, n) for n in range(1, 21)]


def test_a_trace_has_the_marks(log):
    events = json.loads(presentscope("export", "--format", "perfetto", log).stdout)["traceEvents"]
    assert [(event["ts"] - START / 1000, event["name"]) for event in events
            if event["ph"] == "i"][:3] == [(505e3, "lap"), (1505e3, "lap"), (2001e3, "fps=25")]


@pytest.mark.parametrize("kind", ["presentmon", "capframex", "mangohud"])
def test_a_table_has_the_marks_as_text_and_still_reads_back(log, kind):
    table = log.with_suffix(".csv")
    presentscope("export", "--format", kind, "-o", table, log)
    rows = list(csv.DictReader(table.read_text().splitlines()[2 * (kind == "mangohud"):]))
    assert all(None not in row and None not in row.values() for row in rows)
    assert [row["Marks"] for row in rows if row["Marks"]] == [
        "lap", "lap", "fps=25 | max_queued=1", "'=1+1  </script><b>é?[2J"]
    assert window(table)["frame_time_ms"]["max"] == 40


def test_the_report_draws_marks_and_zooms_to_a_segment(show):
    page = show(capped_halfway())
    assert "</script><b>é" in page.text("#mark-table") and "lap" in page.text("#latency-plot")
    assert [row[1:4] for row in page.rows("#segment-table tbody")] == [
        ["fps=off, max_queued=off", "201", "100.0"], ["fps=25, max_queued=1", "100", "25.0"]]
    page.value("document.querySelector('#segment-table tr:last-child button').click()")
    page.settle()
    assert page.value("state.view.runs[0].window.fps.presented") == 25
    assert not any("mix" in note for note in page.value("state.view.runs[0].window.notes"))
    page.value("chooseRange(1, 3)")
    page.settle()
    assert "Settings changed during the run" in page.text("#notes")


@pytest.mark.parametrize("estimate", [{}, {"estimate": "copy"}])
def test_the_parts_call_a_latency_an_estimate_if_it_is_one(show, tmp_path, estimate):
    lines = [line | estimate if line["type"] == "frame" else line for line in capped_halfway()]
    text = words("summary", "-v", write(tmp_path / "parts.jsonl", lines))
    assert ("latency in ms, estimated" in text) == bool(estimate)
    assert ("(estimate)" in show(lines).text("#segment-table")) == bool(estimate)
