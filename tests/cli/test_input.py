"""Logs as people really have them, and files that are no logs."""
import gzip
import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

from cli.command import presentscope, summary
from cli.synthetic import Model, frame, header, swapchain, write
from harness import sanitizer


@pytest.fixture
def clean(tmp_path):
    return write(tmp_path / "clean.jsonl", Model(planted={100: ("cpu", 80)}).lines())


def each_line(change):
    return lambda data: "".join(
        json.dumps(change(json.loads(line))) + "\n" for line in data.splitlines()).encode()


def jq(*arguments):
    return lambda data: subprocess.run(["jq", *arguments], input=data, stdout=subprocess.PIPE,
                                       check=True, timeout=60).stdout


SAME = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b" \n\t\r\n"),
    "no last newline": lambda data: data.rstrip(),
    "jq -c": jq("-c", "."),
    "sorted keys": jq("-cS", "."),
    "new fields": each_line(lambda line: {"future": {"a": [1] * 900}, **line}),
    "new types": lambda data: data.replace(b"\n", b'\n{"type":"future","frame":"x"}\n'),
    "nulls": each_line(lambda line: {"target_ns": None, **line}),
    "floats": each_line(
        lambda line: {k: float(v) if type(v) is int else v for k, v in line.items()}),
}


@pytest.mark.parametrize("name", SAME)
def test_saved_another_way(clean, tmp_path, name):
    changed = tmp_path / "changed.jsonl"
    changed.write_bytes(SAME[name](clean.read_bytes()))
    assert summary(changed) == summary(clean)


@pytest.mark.parametrize("arguments", [["-"], ["/dev/stdin"], []])
def test_piped_in(clean, arguments):
    assert summary(*arguments, input=clean.read_text()) == summary(clean)


@pytest.mark.parametrize("tail", [b"", b"\n", b"\0" * 4096])
@pytest.mark.parametrize("kept", [1, 30, 200])
def test_cut_short(clean, tmp_path, kept, tail):
    lines = clean.read_bytes().splitlines(keepends=True)
    whole, cut = tmp_path / "whole.jsonl", tmp_path / "cut.jsonl"
    whole.write_bytes(b"".join(lines[:150]))
    cut.write_bytes(whole.read_bytes() + lines[150][:kept] + tail)
    assert summary(cut) == summary(whole)
    assert not summary(cut)["complete"] and summary(clean)["complete"]
    done = presentscope("summary", cut)
    assert f"{cut}:151: the last line is cut short" in done.stderr and "incomplete" in done.stdout


def line_5(text):
    def change(data):
        lines = data.splitlines(keepends=True)
        content = text if isinstance(text, bytes) else json.dumps(text).encode()
        return b"".join([*lines[:4], content + b"\n", *lines[5:]])
    return change


REFUSED = {
    "empty": (lambda data: b"", 1, "empty"),
    "newer": (lambda data: data.replace(b'"format":1', b'"format":2'), 1, "format 2, newer"),
    "pretty": (jq("."), 1, "pretty-printed"),
    "cr": (lambda data: data.replace(b"\n", b"\r"), 1, "CR alone"),
    "array": (jq("-cs", "."), 1, "JSON array"),
    "gzip": (gzip.compress, 1, "compressed"),
    "utf-16": (lambda data: data.decode().encode("utf-16"), 1, "UTF-16"),
    "presentmon": (lambda data: b"\xef\xbb\xbfApplication,ProcessID\ngame,1\n", 1, "PresentMon"),
    "mangohud": (lambda data: b"os,cpu,gpu,ram\n", 1, "MangoHud"),
    "other json": (lambda data: b'{"traceEvents":[]}\n', 1, "not a presentscope log"),
    "no header": (lambda data: data.split(b"\n", 1)[1], 1, '"header" line'),
    "joined": (lambda data: data + data, 305, "two logs"),
    "cut in the middle": (line_5(b'{"type":"frame","swapch'), 5, "damaged"),
    "garbage": (line_5(b"Segmentation fault"), 5, "damaged"),
    "two objects": (line_5(b'{"type":"x"}{"type":"x"}'), 5, "column 13"),
    "deep": (line_5(b'{"a":' + b"[" * 100000 + b"}"), 5, "damaged"),
    "no type": (line_5({"frame": 1}), 5, '"type"'),
    "missing": (line_5(frame(1, 9, present_end_ns=None)), 5, '"present_end_ns" is missing'),
    "text": (line_5(frame(1, 9, latency_ns="7")), 5, '"latency_ns" is not a number'),
    "fraction": (line_5(frame(1, 9, latency_ns=16.7)), 5, "not a whole number"),
    "huge": (line_5(frame(1, 9, gpu_end_ns=1e300)), 5, "out of range"),
    "status": (line_5(frame(1, 9, status="shown")), 5, '"status"'),
    "repeated": (line_5(frame(0, 9)), 5, "comes after"),
    "stray": (line_5(frame(1, 9, swapchain=7)), 5, "swapchain 7 has no"),
    "twice": (line_5(swapchain()), 5, "twice"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_file_line_and_cause(clean, tmp_path, name):
    change, line, cause = REFUSED[name]
    bad = tmp_path / "bad.jsonl"
    bad.write_bytes(change(clean.read_bytes()))
    done = presentscope("summary", bad, status=2)
    assert done.stderr.startswith(f"presentscope: {bad}:{line}: ") and not done.stdout
    assert cause in done.stderr.split(": ", 2)[2]


@pytest.mark.parametrize("number, totals", [(1, {}), (2, {"frames": 3})])
def test_a_frame_line_that_went_missing_is_noticed(tmp_path, number, totals):
    frames = [frame(i, 10 * i, type="Frame" if i == number else "frame") for i in range(3)]
    path = write(tmp_path / "log.jsonl",
                 [header(), swapchain(), *frames, {"type": "end", **totals}])
    done = presentscope("summary", path)
    assert "1 frame line is missing" in done.stderr and "The file was changed" in done.stdout


def test_a_missing_file(tmp_path):
    assert "gone: No such file" in presentscope("summary", tmp_path / "gone", status=2).stderr


def test_an_endless_line_is_refused_at_once():
    assert "zero:1: the line is longer than 1 MiB" in presentscope(
        "summary", "/dev/zero", status=2).stderr


@pytest.mark.parametrize("over", [0, 1])
def test_the_longest_line(tmp_path, over):
    path = write(tmp_path / "long.jsonl", [header(), {"type": "x" * ((1 << 20) - 11 + over)}])
    presentscope("summary", path, status=2 * over)


def test_names_stay_text_in_a_terminal(tmp_path):
    name = "ゲーム\x1b[2J\x07\x9b\u202e\n%s%n"
    path = write(tmp_path / "\x1b[2J.jsonl", [
        header(app=name), swapchain(gpu=name, reason=name, source=name), frame(0, 0), frame(1, 9)])
    path.write_bytes(path.read_bytes().replace(b"%s", b"\xff\xc0%s"))
    for command in (["summary"], ["summary", "--json"], ["top", "--once"], ["compare", path],
                    ["summary", "--window", 9]):
        done = presentscope(*command, path, status=None, env={**os.environ, "LC_ALL": "C"})
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b\u202e")
    assert summary(path)["app"].startswith("ゲーム?[2J") and summary(path)["app"].endswith("%s%n")


def test_a_name_cut_inside_a_character_spoils_no_other(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(b'{"type":"header","format":1,"app":"caf\xc3","engine":"Godot"}\n')
    assert (summary(path)["app"], summary(path)["engine"]) == ("caf?", "Godot")


def test_memory_stays_within_150_bytes_a_frame(tmp_path):
    if sanitizer():
        pytest.skip("a sanitizer needs memory of its own")
    frames = 1 << 19
    path = write(tmp_path / "long.jsonl", [header(), swapchain()])
    with path.open("a") as file:
        file.writelines(
            f'{{"type":"frame","swapchain":1,"frame":{i},"status":"displayed","latency_ns":9,'
            f'"present_begin_ns":{i + 1}000000,"present_end_ns":{i + 1}000000}}\n'
            for i in range(frames))
    limit = 150 * frames
    found = summary(path,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
    assert found["swapchains"][0]["frames"] == frames


def test_a_real_log_of_format_1_still_reads():
    """vkcube on headless Weston 10 with lavapipe. The values were worked out with jq."""
    found = summary(Path(__file__).with_name("vkcube-format-1.jsonl"))
    chain, = found["swapchains"]
    assert (found["complete"], found["simulated"], found["app"]) == (True, False, "vkcube-wayland")
    assert [chain[key] for key in ("frames", "displayed", "discarded", "unknown", "lost")] == [
        40, 38, 0, 2, 0]
    assert [chain["latency_ms"]["mean"], chain["latency_ms"]["max"], chain["fps"]["presented"],
            chain["gpu_time_ms"]["mean"]] == [69.091547, 77.854359, 37.587092, 2.511893]
    assert (chain["source"], chain["display_stage"], chain["bound"]) == (
        "wayland", "pixel_out", "display")
