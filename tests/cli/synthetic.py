"""Made-up logs: single lines, and a small model of an app, a GPU and a display."""
import json
import math
import random
import subprocess
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Line = dict[str, Any]
MS = 1_000_000
START = 5_000_000_000_000
HZ_60 = 16_666_667


def header(**fields: object) -> Line:
    return {"type": "header", "format": 1, "app": "game", "pid": 42, **fields}


def swapchain(number: int = 1, **fields: object) -> Line:
    return {"type": "swapchain", "swapchain": number, "source": "present_timing",
            "display_stage": "pixel_out", "present_mode": "fifo", **fields}


def frame(number: int, at_ms: float, latency_ms: float | None = 20, **fields: object) -> Line:
    begin = START + round(at_ms * MS)
    line: Line = {"type": "frame", "swapchain": 1, "frame": number, "status": "unknown",
                  "present_begin_ns": begin, "present_end_ns": begin + MS // 10}
    if latency_ms is not None:
        line.update(status="displayed", latency_ns=round(latency_ms * MS),
                    pixel_out_ns=begin + round(latency_ms * MS))
    return line | fields


def thread(name: str = "game", tid: int = 42, **fields: object) -> Line:
    return {"name": name, "tid": tid, "running_ns": 0, "runnable_ns": 0, **fields}


def close_up(presented: int, frame_ns: int, usual: int, **presenter: Any) -> Line:
    """The kernel's view of a slow frame, with these fields for the presenting thread."""
    return {"type": "system", "time_ns": presented + 1, "span_ns": frame_ns + 1, "frozen_ns": 0,
            "present_begin_ns": presented, "frame_ns": frame_ns, "usual_frame_ns": usual,
            "threads": [thread(presents=True, **presenter)]}


def from_frame_times(times_ms: Iterable[float], latency_ms: float | None = 20) -> list[Line]:
    """A whole log with these times between presents."""
    lines, now = [header(), swapchain(), frame(0, 0, latency_ms)], 0.0
    for number, time in enumerate(times_ms, 1):
        now += time
        lines.append(frame(number, now, latency_ms))
    return [*lines, {"type": "end"}]


def steady(fps: float, seed: str, **facts: object) -> list[Line]:
    """A whole log of 300 frames at this rate, with a little jitter, and `facts` in its header."""
    chance = random.Random(seed)
    times = [1000 / fps * chance.uniform(0.99, 1.01) for _ in range(299)]
    return [header(**facts), *from_frame_times(times)[1:]]


def write(path: Path, lines: Iterable[Line]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    return path


def zstd(data: bytes) -> bytes:
    return subprocess.run(["zstd", "-c"], input=data, stdout=subprocess.PIPE, check=True,
                          timeout=60).stdout


@dataclass
class Model:
    """An app that acquires, works and presents. Durations are in milliseconds.

    `planted` gives a frame's number its delay and where that happens: cpu, compile, background
    (another thread compiles), gpu, display, recreation or limiter.
    """
    frames: int = 300
    cpu: float = 3
    gpu: float = 5
    jitter: float = 0.1  # each duration varies by this share of itself
    images: int = 3
    refresh: int = HZ_60
    variable: bool = False
    mailbox: bool = False
    lead: float = 2  # how long before a refresh the display needs the image
    fenced: bool = False  # the app waits for the previous frame's GPU work before it starts
    without: tuple[str, ...] = ()  # fields that are not logged, or "system" for those lines
    planted: dict[int, tuple[str, float]] = field(default_factory=dict)
    seed: int = 1

    def lines(self) -> Iterator[Line]:
        yield header(os="Debian GNU/Linux 12", kernel="6.1.0", cpu="Model CPU, 8 cores",
                     ram_kib=16 << 20, monotonic_ns=START, boottime_ns=START + 7 * MS)
        held_back: list[Line] = []
        for line in self._events():
            if line["type"] == "frame":
                self._discard_if_replaced(held_back, line)
                yield from map(self._strip, held_back)
                held_back = []
            held_back.append(line)
        yield from map(self._strip, held_back)
        yield {"type": "end"}

    def _strip(self, line: Line) -> Line:
        if line["type"] == "frame" and "latency_ns" in self.without:
            line = line | {"status": "unknown"}
        return {key: value for key, value in line.items() if key not in self.without}

    @staticmethod
    def _discard_if_replaced(earlier: list[Line], line: Line) -> None:
        if earlier and earlier[0].get("pixel_out_ns") == line["pixel_out_ns"]:
            earlier[0]["status"] = "discarded"
            del earlier[0]["pixel_out_ns"], earlier[0]["latency_ns"]

    def _describe(self, number: int) -> Iterator[Line]:
        yield swapchain(number, gpu="Model GPU", driver="simulated model", width=1920, height=1080,
                        image_count=self.images, window_system="wayland",
                        present_mode="mailbox" if self.mailbox else "fifo",
                        **({"replaces": number - 1} if number > 1 else {}))
        yield {"type": "refresh", "swapchain": number, "duration_ns": self.refresh,
               "mode": "variable" if self.variable else "fixed"}

    def _show(self, ready: int, previous: int, delay: int) -> int:
        earliest = max(ready + round(self.lead * MS),
                       previous + (0 if self.mailbox else self.refresh)) + delay
        if self.variable:
            return earliest
        return START + math.ceil((earliest - START) / self.refresh) * self.refresh

    def _events(self) -> Iterator[Line]:
        chance = random.Random(self.seed)

        def varied(milliseconds: float) -> int:
            return round(milliseconds * MS * (1 + chance.uniform(-self.jitter, self.jitter)))

        now = ready = previous = START
        usual = MS
        shown = [START] * self.images
        chain, number = 1, 0
        yield from self._describe(chain)
        for index in range(self.frames):
            where, milliseconds = self.planted.get(index, ("", 0))
            extra = dict.fromkeys(("cpu", "compile", "gpu", "display", "recreation", "limiter"), 0)
            extra[where] = round(milliseconds * MS)
            if where == "recreation":
                chain, number = chain + 1, 0
                yield from self._describe(chain)
            acquire_begin = now + extra["limiter"] + extra["recreation"]
            acquired = acquire_begin if self.mailbox else max(acquire_begin, shown[1])
            sync = max(0, ready - acquired) if self.fenced else 0
            begin = acquired + sync + varied(self.cpu) + extra["cpu"] + extra["compile"]
            now = begin + MS // 20
            gpu_begin = max(begin, ready)
            ready = gpu_begin + varied(self.gpu) + extra["gpu"]
            shown = [*shown[1:], self._show(ready, shown[-1], extra["display"])]
            stalls = {"sync_ns": sync, "compile_ns": extra["compile"], "held_ns": extra["limiter"],
                      "compile_count": int(where == "compile"),
                      "other_compile_ns": extra.get("background", 0)}
            yield {"type": "frame", "swapchain": chain, "frame": number, "status": "displayed",
                   "present_begin_ns": begin, "present_end_ns": now,
                   "acquire_begin_ns": acquire_begin, "acquire_end_ns": acquired,
                   "queue_end_ns": ready, "pixel_out_ns": shown[-1],
                   "latency_ns": shown[-1] - begin, "error_ns": 1500, "gpu_begin_ns": gpu_begin,
                   "gpu_end_ns": ready, "gpu_busy_ns": ready - gpu_begin,
                   **{key: value for key, value in stalls.items() if value}}
            if "system" not in self.without and begin - previous > 1.3 * usual + 4 * MS:
                yield close_up(begin, begin - previous, usual, running_ns=begin - acquired - sync,
                               usual_ns=round(self.cpu * MS))
            usual += (min(begin - previous, 2 * usual) - usual) // 8
            previous = begin
            number += 1


NO_GPU = ("gpu_begin_ns", "gpu_end_ns", "gpu_busy_ns")
NO_READY = (*NO_GPU, "queue_end_ns")
NO_DISPLAY = ("latency_ns", "pixel_out_ns", "display_stage")


def forget(lines: Iterable[Line], numbers: Container[int]) -> Iterator[Line]:
    """The lines, with no result for these frames of the first swapchain."""
    for line in lines:
        if line["type"] == "frame" and line["frame"] in numbers and line["swapchain"] == 1:
            line = {k: v for k, v in line.items() if k not in NO_DISPLAY} | {"status": "unknown"}
        yield line
