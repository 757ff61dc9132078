"""Small files that expand to very much, each read under a cap on memory and on CPU time."""
import gzip
import json
import random
import resource
import subprocess

import pytest

from cli import captures
from cli.command import presentscope, summary
from cli.synthetic import header, swapchain, zstd
from harness import sanitizer

MIB = 1 << 20
LOG = "".join(json.dumps(line) + "\n" for line in (header(), swapchain())).encode()
NAMES = b"MsBetweenPresents\n"
RUN = b'{"Runs":[{"CaptureData":{"MsBetweenPresents":['


def capped(mib):
    def confine():
        if not sanitizer():  # which needs memory and time of its own
            resource.setrlimit(resource.RLIMIT_DATA, (mib * MIB, mib * MIB))
            resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    return confine


def joined(start, piece, mib, end=b""):
    return zstd(start) + zstd(piece * (MIB // len(piece))) * mib + zstd(end)


BOMBS = {
    "blank lines": lambda: joined(b"", b"\n", 40_000),
    "blank lines in a log": lambda: joined(LOG, b" \n", 40_000),
    "padded lines": lambda: joined(LOG, b" " * 4095 + b"\n", 40_000),
    "marks": lambda: joined(LOG, b'{"type":"mark","time_ns":1}\n', 1000),
    "samples": lambda: joined(LOG, b'{"type":"system","time_ns":1,"span_ns":1}\n', 1000),
    "headers": lambda: joined(b"", b'{"type":"header","format":1}\n', 10),
    "rows": lambda: joined(NAMES, b"1\n", 10),
    "empty cells": lambda: joined(NAMES, b"," * 4000 + b"\n", 1000),
    "tables": lambda: joined(b"", NAMES, 4),
    "capframex": lambda: joined(RUN, b"1,", 250, b"1]}}]}"),
    "fewer frames": lambda: joined(RUN, b"1,", 4, b"1]}}]}"),
    "runs": lambda: joined(RUN + b"]}}", b',{"CaptureData":{"MsBetweenPresents":[]}}', 4, b"]}"),
    "gzip": lambda: gzip.compress(LOG + b"\n" * MIB) * 2000,
    "twice over": lambda: zstd(gzip.compress(LOG)) + joined(b"", gzip.compress(b""), 1000),
    "utf-16": lambda: joined("\n".encode("utf-16"), "\n".encode("utf-16-le"), 1000),
}


@pytest.mark.parametrize("name", BOMBS)
def test_refused_past_the_limit(tmp_path, name):
    (tmp_path / "bomb").write_bytes(BOMBS[name]())
    done = presentscope("summary", tmp_path / "bomb", status=2, preexec_fn=capped(400))
    assert "the limit" in done.stderr and not done.stdout


def test_long_captures_are_within_the_limits(tmp_path):
    """Past the allowance that any file has, and more regular than real ones."""
    chance, frames = random.Random(1), 270_000
    times = [round(chance.gauss(7, 1), 4) for _ in range(frames)]
    text = captures.capframex_json({"CaptureData": {
        "MsBetweenPresents": times, "GpuActive": [0.0] * frames}}, indent=2)
    (tmp_path / "long").write_bytes(zstd(text.encode()))
    assert summary(tmp_path / "long")["windows"][0]["frames"] == frames

    lines = "".join(f'{{"type":"frame","swapchain":1,"frame":{i},"status":"unknown",'
                    f'"present_begin_ns":{i + 1}0000000,"present_end_ns":{i + 1}0000000}}\n'
                    for i in range(frames))
    (tmp_path / "long").write_bytes(zstd(LOG + lines.encode()))
    assert len(lines) > 16 * MIB and summary(tmp_path / "long")["windows"][0]["frames"] == frames


def with_window(data, bits):
    return subprocess.run(["zstd", "-c", f"--long={bits}"], input=data, stdout=subprocess.PIPE,
                          check=True, timeout=60).stdout


@pytest.mark.parametrize("content, mib", [
    (lambda: RUN + b"1," * (4 * MIB) + b"1]}}]}", 40),
    (lambda: LOG + b'{"type":"new","list":[' + b"1," * 500_000 + b"1]}\n", 8),
    (lambda: with_window(LOG, 27), 40),
], ids=["capframex", "log", "zstd"])
def test_a_lack_of_memory_is_not_called_damage(tmp_path, content, mib):
    if sanitizer():
        pytest.skip("a sanitizer needs memory of its own")
    (tmp_path / "file").write_bytes(content())
    done = presentscope("summary", tmp_path / "file", status=2, preexec_fn=capped(mib))
    assert done.stderr == "presentscope: out of memory\n"


def test_a_window_that_is_too_large_is_not_called_damage(tmp_path):
    (tmp_path / "file").write_bytes(with_window(LOG, 28))
    assert "zstdcat --long" in presentscope("summary", tmp_path / "file", status=2).stderr
