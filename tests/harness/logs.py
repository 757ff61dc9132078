"""Reads a log, and checks what must hold for every log."""
import functools
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import jsonschema

from .launch import ROOT

Line = dict[str, Any]


@dataclass
class Lines:
    """JSON lines that each have a type."""

    lines: list[Line]

    def of(self, kind: str, **wanted: object) -> list[Line]:
        return [line for line in self.lines
                if line["type"] == kind and wanted.items() <= line.items()]


@dataclass
class Log(Lines):
    path: Optional[Path] = None

    @property
    def header(self) -> Line:
        return self.lines[0]

    @property
    def swapchains(self) -> list[Line]:
        return self.of("swapchain")

    @property
    def frames(self) -> list[Line]:
        return self.of("frame")

    @property
    def lost(self) -> int:
        return sum(line["count"] for line in self.of("lost"))

    @property
    def complete(self) -> bool:
        return self.lines[-1]["type"] == "end"


def parse_lines(text: str) -> list[Line]:
    return [json.loads(line) for line in text.split("\n") if line]


@functools.cache
def schema() -> Any:
    document = json.loads((ROOT / "docs/log.schema.json").read_text())
    return jsonschema.validators.validator_for(document)(document)


def shape(line: Line) -> tuple[object, ...]:
    """Lines that differ only in the size of positive integers pass or fail the schema alike."""
    unbounded = ("_ns", "_id", "frame", "clock_value")
    return tuple((key, int if key.endswith(unbounded) and type(value) is int and value > 0
                  else repr(value)) for key, value in line.items())


def check_frame(frame: Line, swapchain: Line) -> None:
    assert frame["present_begin_ns"] <= frame["present_end_ns"], frame
    if "acquire_end_ns" in frame:
        assert frame["acquire_begin_ns"] <= frame["acquire_end_ns"] <= frame["present_begin_ns"]
    assert frame["status"] != "unknown" or frame.get("reason"), frame
    if "latency_ns" in frame:
        shown = frame[swapchain["display_stage"] + "_ns"]
        assert frame["latency_ns"] == shown - frame["present_begin_ns"], frame
    if frame["status"] == "discarded":
        assert not frame.keys() & {"latency_ns", "pixel_out_ns", "pixel_visible_ns"}, frame


def read_log(path: Path) -> Log:
    log = Log(parse_lines(path.read_bytes().decode("utf-8")), path)
    assert log.header["type"] == "header"
    for line in {shape(line): line for line in log.lines}.values():
        schema().validate(line)

    swapchains: dict[int, Line] = {}
    last_frame: dict[int, int] = {}
    for line in log.lines:
        if line["type"] == "swapchain":
            assert line["swapchain"] not in swapchains, line
            swapchains[line["swapchain"]] = line
        elif line["type"] == "frame":
            assert line["frame"] > last_frame.get(line["swapchain"], -1), line
            last_frame[line["swapchain"]] = line["frame"]
            check_frame(line, swapchains[line["swapchain"]])

    assert len(log.of("header")) == 1 and len(log.of("end")) == log.complete
    if log.complete:
        totals = Counter(frame["status"] for frame in log.frames)
        totals.update(frames=len(log.frames), lost=log.lost, swapchains=len(swapchains))
        for name in "swapchains", "frames", "displayed", "discarded", "unknown", "lost":
            assert log.lines[-1][name] == totals[name], name
    return log
