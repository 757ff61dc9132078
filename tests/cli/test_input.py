"""Logs as people really have them, and files that are no logs."""
import gzip
import itertools
import lzma
import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

from cli.command import presentscope, summary, words
from cli.synthetic import MS, START, Model, frame, from_frame_times, header, swapchain, write, zstd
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
    "gzip": gzip.compress,
    "zstd": zstd,
    "compressed in parts": lambda data: gzip.compress(data[:999]) + zstd(data[999:5000]) + zstd(
        b"") + gzip.compress(data[5000:9000]) + data[9000:],
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "utf-16 in gzip": lambda data: gzip.compress(b"\xfe\xff" + data.decode().encode("utf-16-be")),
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
    "xz": (lzma.compress, 1, "xzcat"),
    "presentmon": (lambda data: b"\xef\xbb\xbfApplication,ProcessID\ngame,1\n", 1,
                   "no frame times"),
    "mangohud": (lambda data: b"os,cpu,gpu,ram\n", 1, "MangoHud"),
    "other json": (lambda data: b'{"traceEvents":[]}\n', 1, "not a presentscope log"),
    "no header": (lambda data: data.split(b"\n", 1)[1], 1, '"header" line'),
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
    "backward": (line_5(frame(1, -1_000_000)), 5,
                 "time goes backward: frame 1 is presented 1000.0"),
    "forward": (line_5(frame(1, 1_000_000)), 6, "time goes backward: frame 2 is presented 999.9"),
    "contradiction": (line_5(frame(1, 9, pixel_out_ns=1)), 5, "a time is wrong"),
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


def lost(count, chain=1):
    return {"type": "lost", "swapchain": chain, "count": count}


@pytest.mark.parametrize("lines, missing", [
    ([frame(0, 0), frame(101, 9)], 100),
    ([frame(500, 0), frame(501, 9)], 0),
    ([frame(500, 0), lost(2), frame(503, 9)], 0),
    ([frame(500, 0), frame(503, 9), lost(2)], 0),
    ([lost(7), frame(500, 0), frame(503, 9)], 2),
    ([frame(0, 0), frame(3, 9), swapchain(2), frame(0, 0, swapchain=2), lost(5, 2)], 2),
    ([frame(500, 0), swapchain(2, replaces=1), frame(4, 9, swapchain=2)], 4),
    ([frame(500, 0), swapchain(2, replaces=1), lost(4, 2), frame(4, 9, swapchain=2)], 0),
])
def test_missing_lines_are_counted_without_an_end(tmp_path, lines, missing):
    said = presentscope("summary", write(tmp_path / "log", [header(), swapchain(), *lines])).stderr
    assert f": {missing} frame lines are missing" in said if missing else "missing" not in said


def test_a_first_or_last_frame_far_from_the_rest(tmp_path):
    first = [header(), swapchain(create_begin_ns=START), frame(0, -1_000_000), frame(1, 10)]
    last = [header(), swapchain(), frame(0, 0), frame(1, 1_000_000),
            {"type": "end", "monotonic_ns": START + 20 * MS}]
    for lines in (first, last):
        assert "time goes backward" in presentscope(
            "summary", write(tmp_path / "log", lines), status=2).stderr


@pytest.mark.parametrize("latency, wrong, unknown, longest", [
    (-1_000_000, 1, 1, 50), (1_000_000, 1, 2, 50), (1_000_000, 3, 4, 70)])
def test_a_display_time_out_of_order_is_no_hitch(tmp_path, latency, wrong, unknown, longest):
    lines = from_frame_times([10] * 300)
    for number in range(100, 100 + wrong):
        lines[number + 2] = frame(number, number * 10, latency)
    path = write(tmp_path / "log.jsonl", lines)
    chain, = summary(path)["swapchains"]
    assert (chain["unknown"], chain["latency_ms"]["max"]) == (unknown, 20)
    assert chain["display_interval_ms"]["max"] < longest
    assert "the display times go backward" in presentscope("summary", path).stderr


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_compressed_and_cut_short_or_damaged(tmp_path, compress):
    path = write(tmp_path / "log", Model(frames=3000).lines())
    packed = compress(path.read_bytes())
    path.write_bytes(packed[:len(packed) * 2 // 3])
    found = summary(path)
    assert 1500 < found["swapchains"][0]["frames"] < 2100 and not found["complete"]
    assert "the compressed data is cut short" in presentscope("summary", path).stderr
    path.write_bytes(packed[:-5] + bytes(byte ^ 1 for byte in packed[-5:]))
    assert "is damaged" in presentscope("summary", path, status=2).stderr


ENDINGS = {
    "whole": lambda data: data,
    "no last newline": lambda data: data.rstrip(),
    "cut short": lambda data: data[:-4],
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "gzip": gzip.compress,
    "zstd": zstd,
}


@pytest.mark.parametrize("name", ENDINGS)
def test_logs_joined_with_cat(tmp_path, name):
    fast = write(tmp_path / "fast.jsonl", from_frame_times([10] * 60))
    slow = write(tmp_path / "slow.jsonl", from_frame_times([40] * 30))
    joined = tmp_path / "joined"
    joined.write_bytes(b"".join(ENDINGS[name](path.read_bytes()) for path in (fast, slow)))
    done = presentscope("check", "--min-fps", 50, joined, status=1)
    assert "(2 of 2)" in done.stdout
    presentscope("check", "--min-fps", 20, joined, status=3 if name == "cut short" else 0)
    done = presentscope("export", "-f", "mangohud", joined)
    assert done.stdout == presentscope("export", "-f", "mangohud", fast).stdout
    assert "holds 2 logs" in done.stderr
    assert "31 frames" in words("top", "--once", joined)


def on_cores(count):
    return lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


def test_many_batches_give_what_one_core_gives(tmp_path):
    planted = {i: ("recreation" if i % 2 else "cpu", 3000) for i in range(1001, 20000, 1001)}
    path = write(tmp_path / "long.jsonl", Model(frames=20000, planted=planted).lines())
    found = summary(path)
    assert found == summary(path, preexec_fn=on_cores(1))
    assert found["windows"][0]["frames"] == 20000

    lines = path.read_bytes().splitlines(keepends=True)
    lines[9000], lines[11000] = b"\n\nfirst\n", b"second\n"
    path.write_bytes(b"".join(lines))
    assert f"{path}:9003: " in presentscope("summary", path, status=2).stderr


def test_a_folder_gives_each_log_once(tmp_path):
    for name, compress in itertools.product("ab", (bytes, gzip.compress)):
        data = write(tmp_path / "scratch", from_frame_times([10] * 30)).read_bytes()
        (tmp_path / (name + (".jsonl" if compress is bytes else ".jsonl.gz"))).write_bytes(
            compress(data))
    (tmp_path / "b.jsonl").unlink()
    presentscope("export", "-f", "presentmon", "-o", tmp_path / "a.csv", tmp_path / "a.jsonl")
    done = presentscope("check", "--all", "--min-fps", 50, tmp_path)
    assert "a.jsonl" in done.stdout and "b.jsonl.gz" in done.stdout
    assert "a.jsonl.gz" not in done.stdout and f"left out {tmp_path}/a.csv" in done.stderr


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
        done = presentscope(*command, path, status=2 if "--window" in command else 0,
                            env={**os.environ, "LC_ALL": "C"})
        assert not set(done.stdout + done.stderr) & set("\x1b\x07\x9b\u202e")
    assert summary(path)["app"].startswith("ゲーム?[2J") and summary(path)["app"].endswith("%s%n")


def test_a_name_cut_inside_a_character_spoils_no_other(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_bytes(b'{"type":"header","format":1,"app":"caf\xc3","engine":"Godot"}\n')
    assert (summary(path)["app"], summary(path)["engine"]) == ("caf?", "Godot")


def test_memory_stays_within_220_bytes_a_frame(tmp_path):
    if sanitizer():
        pytest.skip("a sanitizer needs memory of its own")
    frames = 1 << 19
    path = write(tmp_path / "long.jsonl", [header(), swapchain()])
    with path.open("a") as file:
        file.writelines(
            f'{{"type":"frame","swapchain":1,"frame":{i},"status":"displayed","latency_ns":9,'
            f'"present_begin_ns":{i + 1}000000,"present_end_ns":{i + 1}000000}}\n'
            for i in range(frames))
    limit = 220 * frames + (8 << 20)

    def confine():
        on_cores(2)()
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

    found = summary(path, preexec_fn=confine)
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
