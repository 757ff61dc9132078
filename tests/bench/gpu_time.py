#!/usr/bin/env python3
"""Measure how well the layer's GPU times agree with an app's own, and what they cost.

usage: tests/bench/gpu_time.py BUILD-FOLDER [ROUNDS]

It runs on the system's GPU, which need not be able to present: the simulated display supplies the
swapchain. Each frame is about 4 ms of GPU work.
"""
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Lines = list[dict[str, Any]]


def of_type(text: str, kind: str) -> Lines:
    lines = (json.loads(line) for line in text.splitlines() if line.startswith("{"))
    return [line for line in lines if line["type"] == kind]


def run(build: Path, switches: str, timed: bool) -> tuple[str, str]:
    """Return the app's output and the layer's log."""
    with tempfile.TemporaryDirectory() as logs:
        variables = {
            "VK_LAYER_PATH": str(build / "tests/display"),
            "VK_INSTANCE_LAYERS": "VK_LAYER_PRESENTSCOPE_simulated_display",
            "SIMULATED_DISPLAY": "gpu=real latch=0",
            "XDG_DATA_DIRS": f"{build}/share:/usr/local/share:/usr/share",
            "PRESENTSCOPE": "1",
            "PRESENTSCOPE_GPU": str(int(timed)),
            "PRESENTSCOPE_DIR": logs,
        }
        command = [str(build / "tests/apps/scripted-app"), "mode=immediate", "images=4",
                   "real_load", "gpu=4", *switches.split()]
        output = subprocess.check_output(command, env=os.environ | variables, text=True,
                                         timeout=300)
        return output, next(Path(logs).iterdir()).read_text()


def print_agreement(output: str, log: str) -> None:
    ours = {frame["frame"]: frame for frame in of_type(log, "frame") if "gpu_end_ns" in frame}
    theirs = of_type(output, "gpu")
    swapchain = of_type(log, "swapchain")[0]
    print(f"{swapchain['gpu']}, {swapchain['driver']}: {len(ours)} of {len(theirs)} frames timed")
    for edge in "begin", "end":
        gaps = [abs(ours[own["frame"]][f"gpu_{edge}_ns"] - own[f"{edge}_ns"]) / 1000
                for own in theirs if own["frame"] in ours]
        print(f"{edge}: median {statistics.median(gaps):.1f} us, "
              f"p95 {statistics.quantiles(gaps, n=20)[-1]:.1f} us, max {max(gaps):.1f} us")
    print(f"error_ns: median {statistics.median(frame['error_ns'] for frame in ours.values())}")


def frame_time_ns(build: Path, fill_ns: int, timed: bool) -> float:
    """The mean without the first frames, which hold the start-up."""
    _, log = run(build, f"frames=1100 fill_ns={fill_ns}", timed)
    begins = [int(frame["present_begin_ns"]) for frame in of_type(log, "frame")[100:]]
    return (begins[-1] - begins[0]) / (len(begins) - 1)


def main(build: Path, rounds: int) -> None:
    output, log = run(build, "frames=2000 timestamps", True)
    print_agreement(output, log)
    fill_ns = of_type(output, "load")[0]["fill_ns"]
    pairs = [(frame_time_ns(build, fill_ns, False), frame_time_ns(build, fill_ns, True))
             for _ in range(rounds)]
    costs = sorted(100 * (timed / plain - 1) for plain, timed in pairs)
    print(f"cost: median {statistics.median(costs):.2f}% ({costs[0]:.2f} to {costs[-1]:.2f}) of "
          f"{statistics.median(plain for plain, _ in pairs) / 1e6:.2f} ms, in {rounds} rounds")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 7)
