#!/usr/bin/python3
"""Times `summary` against jq on a long made-up log, measures its memory, and opens its report.

usage: tests/cli/benchmark.py [FRAMES [ROUNDS]]    (default: 1000000 5)

The log takes about 430 bytes a frame, in the temporary folder.
"""
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from cli.command import COMMAND  # noqa: E402
from cli.synthetic import Model, write  # noqa: E402

AS_THE_LAYER_ADDS = {"presentation_flags": 7, "sync_ns": 6590, "sync_count": 1}


def seconds(*command: object) -> tuple[float, float]:
    """Wall time and CPU time."""
    before, begin = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (time.monotonic() - begin,
            after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def compare(kind: str, pairs: list[tuple[float, float]]) -> None:
    ratios = sorted(jq / ours for ours, jq in pairs)
    print(f"summary {statistics.median(ours for ours, _ in pairs):.2f} s, "
          f"jq {statistics.median(jq for _, jq in pairs):.2f} s of {kind} time: "
          f"{statistics.median(ratios):.2f} times as fast ({ratios[0]:.2f} to {ratios[-1]:.2f})")


def opening_ms(page: Path) -> int:
    """The page notes how long after navigation it had drawn everything."""
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    drawn = subprocess.run(
        ["chromium", "--headless=new", *as_root, "--disable-gpu", "--window-size=1200,900",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom", page.as_uri()],
        capture_output=True, text=True, check=True).stdout
    ready, = re.findall(r'data-ready-ms="(\d+)"', drawn)
    return int(ready)


def time_report(log: Path) -> None:
    page = log.with_suffix(".html")
    seconds(COMMAND, "report", "-o", page, log)
    times = sorted(opening_ms(page) for _ in range(7))
    print(f"the report has {page.stat().st_size / 1e6:.0f} MB and opens in "
          f"{statistics.median(times)} ms ({times[0]} to {times[-1]})")


def main(frames: int = 1_000_000, rounds: int = 5) -> None:
    causes = ("cpu", "compile", "gpu", "display")
    planted = {i: (causes[i % 4], 40.0 + i % 70) for i in range(5003, frames, 5003)}
    with tempfile.TemporaryDirectory() as folder:
        log = write(Path(folder) / "long.jsonl", (
            line | AS_THE_LAYER_ADDS if line["type"] == "frame" else line
            for line in Model(frames=frames, planted=planted).lines()))
        print(f"{frames} frames, {log.stat().st_size / frames:.0f} bytes each")
        pairs = [(seconds(COMMAND, "summary", log), seconds("jq", ".latency_ns", log))
                 for _ in range(rounds)]
        for index, kind in enumerate(("wall", "CPU")):
            compare(kind, [(ours[index], jq[index]) for ours, jq in pairs])
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
        print(f"peak memory {peak / frames:.0f} bytes a frame")
        if frames <= 1_000_000:
            time_report(log)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
