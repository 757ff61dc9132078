"""Writes a log as the layer would, without taking the time, and then waits to be ended.

usage: made_up_game.py COUNTER ACT...

Each launch plays the next ACT, and the last is repeated. An act is words with commas: 300x10 is
300 frames of 10 ms, `mark` is a mark, `wait` lets the reader see the log so far, and `exit`, `fail`
and `crash` end the process. The frames of 300x10! have lost the focus. `gamescope` makes it that
program, with a larger window. `close-up` shows that a frame of 900 ms was work, and `no-stacks`
says why there are none. `vanish` removes the log at the end.
"""
import json
import os
import signal
import sys
import time
from pathlib import Path


def play(act: str) -> None:
    now, number = time.monotonic_ns(), 0
    settings = {"label": os.environ["PRESENTSCOPE_LABEL"]}
    path = Path(os.environ["PRESENTSCOPE_DIR"], f"game-{os.getpid()}.jsonl")
    lines = [{"type": "header", "format": 1, "app": "game", "pid": os.getpid(),
              "run_id": os.environ["PRESENTSCOPE_RUN_ID"], "settings": settings,
              "realtime_ns": time.time_ns()},
             {"type": "swapchain", "swapchain": 1, "source": "none"}]

    def flush() -> None:
        with path.open("a", encoding="utf-8") as file:
            file.write("".join(json.dumps(line) + "\n" for line in lines))
        lines.clear()

    words = act.split(",")
    if "gamescope" in words:
        lines[0]["app"] = "gamescope"
        lines[1] |= {"width": 3840, "height": 2160}
    for word in words:
        count, _, length = word.rstrip("!").partition("x")
        for _ in range(int(count) if count.isdigit() else 0):
            now += round(float(length) * 1e6)
            lines.append({"type": "frame", "swapchain": 1, "frame": number, "status": "unknown",
                          "present_begin_ns": now, "present_end_ns": now + 1000,
                          **({"focus_lost": True} if word.endswith("!") else {})})
            number += 1
        if word == "wait":
            flush()
            time.sleep(0.7)
        if word == "mark":
            lines.append({"type": "mark", "time_ns": now + 1, "text": "go"})
        if word == "no-stacks":
            lines.append({"type": "stacks", "time_ns": now, "reason": "perf is refused"})
        if word == "close-up":
            lines.append({"type": "system", "time_ns": now + 1000, "span_ns": 900_001_000,
                          "present_begin_ns": now, "frame_ns": 900_000_000, "frozen_ns": 0,
                          "usual_frame_ns": 10_000_000, "threads": [
                              {"name": "render", "tid": 1, "presents": True, "runnable_ns": 0,
                               "running_ns": 900_000_000, "usual_ns": 10_000_000}]})
    if words[-1] in ("exit", "fail"):
        lines.append({"type": "end", "ended": "exit"})
    flush()
    if words[-1] == "crash":
        os.kill(os.getpid(), signal.SIGSEGV)
    if "vanish" in words:
        time.sleep(0.7)
        path.unlink()
    if words[-1] in ("exit", "fail"):
        sys.exit(words[-1] == "fail")
    time.sleep(100)


if __name__ == "__main__":
    counter, acts = Path(sys.argv[1]), sys.argv[2:]
    with counter.open("a", encoding="ascii") as launches:
        index = launches.tell()
        launches.write(".")
    play(acts[min(index, len(acts) - 1)])
