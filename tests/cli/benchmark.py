#!/usr/bin/python3
"""Times `summary` against jq on a long made-up log, and measures its memory.

usage: tests/cli/benchmark.py [FRAMES [ROUNDS]]    (default: 1000000 5)

The log takes about 400 bytes a frame, in the temporary folder.
"""
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from cli.command import COMMAND  # noqa: E402
from cli.synthetic import Model, write  # noqa: E402


def cpu_seconds(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([str(word) for word in command], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(frames: int = 1_000_000, rounds: int = 5) -> None:
    causes = ("cpu", "compile", "gpu", "display")
    planted = {i: (causes[i % 4], 40.0 + i % 70) for i in range(5003, frames, 5003)}
    with tempfile.TemporaryDirectory() as folder:
        log = write(Path(folder) / "long.jsonl", Model(frames=frames, planted=planted).lines())
        print(f"{frames} frames, {log.stat().st_size / frames:.0f} bytes each")
        pairs = [(cpu_seconds(COMMAND, "summary", log), cpu_seconds("jq", ".latency_ns", log))
                 for _ in range(rounds)]
    ratios = sorted(jq / ours for ours, jq in pairs)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(f"summary {statistics.median(ours for ours, _ in pairs):.2f} s, "
          f"jq {statistics.median(jq for _, jq in pairs):.2f} s of CPU time: "
          f"{statistics.median(ratios):.2f} times as fast ({ratios[0]:.2f} to {ratios[-1]:.2f})")
    print(f"peak memory {peak / frames:.0f} bytes a frame")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
