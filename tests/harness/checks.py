"""Comparisons of a log with the truth, and of one run with another."""
import math
from typing import Any, Collection

from .logs import Line
from .running import Run

STAGES = ("queue_end", "dequeued", "pixel_out", "pixel_visible")
REFRESH_NS = 16_666_667
MS = 1_000_000
# Virtual time charges 2 ns for reading the clock, so the layer moves the app a little.
SAME_COURSE_NS = 50_000


def is_lower_bound(frame: Line) -> bool:
    return frame.get("estimate") in ("xwayland", "ready") or (
        frame.get("estimate") in ("copy", "arrival") and frame.get("scanout") == "composited")


def check_nothing_false(run: Run, tolerance: float = 1000) -> None:
    """Whatever the log says is true, and its own error bound holds. It may say nothing."""
    for frame, truth in run.pairs():
        assert frame["present_begin_ns"] <= truth["submitted_ns"] <= frame["present_end_ns"]
        assert frame["status"] != ("discarded" if truth["shown"] else "displayed"), (frame, truth)
        if frame.get("result") != "VK_ERROR_DEVICE_LOST":  # which fails the call as a whole
            assert frame.get("result", "VK_SUCCESS") == truth["result"], (frame, truth)
        for name in frame.keys() & {stage + "_ns" for stage in STAGES}:
            error = abs(frame[name] - truth[name])
            if name == "pixel_out_ns" and is_lower_bound(frame):
                error = frame[name] - (truth[name] or math.inf)
            elif name == "pixel_out_ns" and frame.get("estimate") == "release":
                error -= SAME_COURSE_NS
            assert error <= min(tolerance, frame["error_ns"]), (name, error, frame, truth)
        if frame.get("wait_end_ns", math.inf) < truth["wait_end_ns"]:
            # A later present ends the wait too.
            assert any(other["frame"] > truth["frame"] and other["result"] == "VK_SUCCESS"
                       and other["wait_end_ns"] <= frame["wait_end_ns"] for other in
                       run.truth.of("present", swapchain=truth["swapchain"])), (frame, truth)


def check_claims(run: Run, tolerance: float = 1000) -> None:
    """The log says nothing false, and times a frame of each swapchain that has a source."""
    check_nothing_false(run, tolerance)
    times = {stage + "_ns" for stage in (*STAGES, "wait_end")}
    timed = {frame["swapchain"] for frame in run.log.frames if frame.keys() & times}
    assert timed, "nothing was measured"
    for swapchain in run.log.swapchains:
        number = swapchain["swapchain"]
        if swapchain["source"] != "none" and len(run.log.of("frame", swapchain=number)) >= 20:
            assert number in timed, f"nothing was measured on {swapchain}"


def reported(run: Run) -> list[tuple[Line, Line]]:
    """The frames whose result the display offered before their swapchain was destroyed."""
    ends = {line["swapchain"]: line["time_ns"] for line in run.truth.of("destroyed")}
    return [(frame, truth) for frame, truth in run.pairs()
            if truth["reportable_ns"] < ends[truth["swapchain"]] - MS]


def check_measured(run: Run, stages: Collection[str] = STAGES, tolerance: float = 1000) -> None:
    """The log is true, and has exactly these stages for every frame that it could know of."""
    check_claims(run, tolerance)
    assert run.log.lost == 0
    known = [(frame, truth) for frame, truth in reported(run) if truth["shown"]]
    assert known
    for frame, truth in known:
        assert {stage for stage in STAGES if stage + "_ns" in frame} == set(stages), (frame, truth)
        assert frame["status"] == "displayed" and "latency_ns" in frame, frame


def alike(ours: Any, theirs: Any, within: int) -> bool:
    if isinstance(ours, dict):
        return ours.keys() == theirs.keys() and all(
            alike(ours[key], theirs[key], within) for key in ours)
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(alike(a, b, within) for a, b in zip(ours, theirs))
    is_time = isinstance(ours, int) and ours > 100 * MS
    return abs(ours - theirs) <= within if is_time else ours == theirs


def check_same_view(layered: Run, alone: Run, within: int = SAME_COURSE_NS) -> None:
    """The app got the same results at the same times, and the display showed the same."""
    def view(run: Run, kind: str) -> list[Line]:
        return sorted(run.app.of(kind), key=lambda line: line.get("window", line.get("player", 0)))

    def screen(run: Run) -> list[list[object]]:
        return [[line[key] for key in ("result", "mode", "pixel_out_ns", "relative_ns")]
                for line in sorted(run.truth.of("present"),
                                   key=lambda line: (line["swapchain"], line["frame"]))]

    assert layered.app.of("present") and layered.truth.of("present")
    for kind in "swapchain", "slots", "present", "query", "record", "wait", "input":
        for index, (ours, theirs) in enumerate(zip(view(layered, kind), view(alone, kind))):
            assert alike(ours, theirs, within), (index, ours, theirs)
        assert len(view(layered, kind)) == len(view(alone, kind)), kind
    assert alike(screen(layered), screen(alone), SAME_COURSE_NS)


def intervals(run: Run, skip: int = 0) -> list[int]:
    """The true times between shown frames."""
    times = sorted(line["pixel_out_ns"] for line in run.shown())[skip:]
    return [later - earlier for earlier, later in zip(times, times[1:])]
