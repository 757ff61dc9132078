"""What `--from` and `--to` make of a hitch that they cut. The report's ranges are the same code."""
import base64
import random
import re
import zlib

import pytest
from pytest import approx

from cli.command import presentscope, window
from cli.profiles import Stutter, stuttering
from cli.synthetic import MS, NO_DISPLAY, START, Model, from_frame_times, write


def hitches(path, *flags):
    return window(path, *flags)["hitches"]["list"]


@pytest.mark.parametrize("model", [{}, {"mailbox": True, "gpu": 2}, {"without": NO_DISPLAY}],
                         ids=["fifo", "mailbox", "no-display"])
@pytest.mark.parametrize("cause", ["cpu", "compile"])
def test_a_range_has_a_hitch_that_it_overlaps_with_the_same_evidence(tmp_path, model, cause):
    path = write(tmp_path / "a.jsonl", Model(frames=900, planted={450: (cause, 625)},
                                             **model).lines())
    hitch, = hitches(path)
    for start, end in [(-0.3, 0.2), (0.4, 0.9), (0.3, 0.32), (-1, 1)]:
        assert hitches(path, "--from", hitch["time_s"] + start,
                       "--to", hitch["time_s"] + end) == [hitch]
    assert hitches(path, "--to", hitch["time_s"] - 0.1) == []
    assert hitches(path, "--from", hitch["time_s"] + 0.7) == []


def test_a_range_inside_a_frozen_screen_has_that_hitch(tmp_path):
    lines = from_frame_times([10] * 600)
    for line in lines[302:360]:
        line["status"] = "discarded"
        del line["latency_ns"], line["pixel_out_ns"]
    path = write(tmp_path / "a.jsonl", lines)
    found = window(path, "--from", 3.2, "--to", 3.3)
    assert found["hitches"]["list"] == hitches(path) and "1 hitch, of 590 ms" in found["verdict"]


def test_the_other_figures_are_of_the_frames_presented_in_the_range(tmp_path):
    path = write(tmp_path / "a.jsonl", from_frame_times([10] * 500 + [625] + [10] * 500))
    found = window(path, "--from", 5.3, "--to", 6.63)
    assert (found["frames"], found["frame_time_ms"]["max"]) == (101, 10)
    assert found["fps"]["presented"] == approx(100) and "between hitches" not in found["verdict"]
    assert found["hitches"]["lost_ms"] == 615
    assert window(path, "--from", 5.3, "--to", 5.4)["verdict"].startswith(
        "No frame was presented in this range. There is 1 hitch, of 625 ms")


@pytest.mark.parametrize("seed", range(4))
def test_a_range_has_exactly_the_slow_frames_that_it_overlaps(tmp_path, seed):
    chance = random.Random(seed)
    times = [10] * 100 + [chance.choice([150, 400]) if chance.random() < 0.03 else 10
                          for _ in range(1500)]
    path = write(tmp_path / "a.jsonl", from_frame_times(times, None))
    slow = [(sum(times[:i]), time) for i, time in enumerate(times) if time > 10]
    for _ in range(8):
        start = chance.randrange(1000, sum(times) - 200, 10) + 5
        end = start + chance.choice([30, 300, 3000])
        found = window(path, "--from", start / 1000, "--to", end / 1000)["hitches"]
        lost = [time - 10 for begin, time in slow if begin < end and begin + time > start]
        assert (found["frames"], found["lost_ms"]) == (len(lost), approx(sum(lost)))


@pytest.mark.parametrize("mark_ms, status", [(3002, 1), (4998, 0)])
def test_a_freeze_is_a_hitch_on_one_side_of_a_mark(tmp_path, mark_ms, status):
    lines = from_frame_times([10] * 300 + [2000] + [10] * 300)
    lines.insert(303, {"type": "mark", "time_ns": START + mark_ms * MS, "text": "boss"})
    path = write(tmp_path / "a.jsonl", lines)
    presentscope("check", "--from", "boss", "--max-hitches", 0, path, status=status)
    presentscope("check", "--to", "boss", "--max-hitches", 0, path, status=1 - status)


def test_a_report_of_a_range_holds_nothing_of_the_rest(tmp_path):
    lines = stuttering([{"path": "/game"}], *(
        Stutter([([(0, 1, 2)], 30)], thread={"name": f"thread-{i}-"}) for i in range(1, 20)))
    for line in lines:
        if line["type"] == "stacks":
            line["modules"] = [{"path": f"/module-{(line['time_ns'] - START) // (1000 * MS)}-"}]
    for second in (2, 10, 18):
        time = {"time_ns": START + second * 1000 * MS}
        lines[-1:-1] = [{"type": "mark", "text": f"mark-{second}-", **time},
                        {"type": "compile", "span_ns": MS, "tid": 42, "name": f"shader-{second}-",
                         **time}]
    log = write(tmp_path / "game.jsonl", lines)
    page = presentscope("report", "-o", "-", "--from", 9.9, "--to", 10.5, log).stdout
    pieces = re.findall(r'class="pack" data-base64="([^"]*)', page)
    packed = zlib.decompress(b"".join(map(base64.b64decode, pieces))).decode("latin-1")
    for kind in ("thread", "module", "mark", "shader"):
        seconds = [int(second) for second in re.findall(rf"{kind}-(\d+)-", packed)]
        assert 10 in seconds and 6 <= min(seconds) and max(seconds) <= 14, kind

    whole, = [hitch for hitch in hitches(log) if 10 < hitch["time_s"] < 11]
    del whole["recurs"]
    assert hitches(log, "--from", 9.9, "--to", 10.5) == [whole]
    assert (whole["thread"], whole["module"]) == ("thread-10-", "module-10-")
