"""Made-up logs whose slow frames have stacks."""
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from cli.synthetic import MS, START, Line, close_up, frame, header, swapchain

USUAL_MS = 10
WHOLE, CUT = -1, -2

# A module's index, the function's start, and the offset. A stack lists them outermost first.
Call = tuple[int, int, int]
Work = list[tuple[list[Call], float]]


@dataclass
class Stutter:
    """One frame that is late by `extra`, whose stacks take so many ms, before its usual work."""
    extra: Work
    usual: Work = field(default_factory=list)
    is_asleep: bool = False
    root: int = WHOLE
    late_ms: float | None = None
    thread: dict[str, Any] = field(default_factory=dict)

    def length_ms(self) -> float:
        return USUAL_MS + (self.late_ms or sum(ms for _, ms in self.extra))


def profile(stutter: Stutter, end: int, modules: list[Line]) -> Line:
    calls: dict[tuple[int, ...], int] = {}

    def index(stack: list[Call]) -> int:
        at = stutter.root
        for call in stack:
            at = calls.setdefault((at, *call), len(calls))
        return at

    def lay(work: Work, at_ms: float, asleep: bool = False) -> Iterable[list[int]]:
        for stack, ms in work:
            yield [42, round(at_ms * 1000), round(ms * 1000), index(stack), int(asleep)]
            at_ms += ms

    length = stutter.length_ms()
    slices = [*lay(stutter.usual, 0), *lay(stutter.extra, USUAL_MS, stutter.is_asleep),
              *lay(stutter.usual, length)]
    usual = [[42, round(4000 * ms), index(stack)] for stack, ms in stutter.usual]
    return {"type": "stacks", "time_ns": end, "frame_ns": round(length * MS),
            "usual_frame_ns": USUAL_MS * MS, "from_ns": end - round((length + USUAL_MS) * MS),
            "usual_span_ns": 4 * USUAL_MS * MS, "period_ns": 2 * MS, "modules": modules,
            "calls": [list(call) for call in calls], "slices": slices, "usual": usual}


def stuttering(modules: list[Line], *stutters: Stutter, **facts: object) -> list[Line]:
    """A whole log at 100 fps, with a stutter after every 100 frames."""
    lines, now = [header(settings={"stacks": True}, **facts), swapchain(), frame(0, 0, None)], 0.0
    for number in range(1, 100 * (len(stutters) + 1)):
        stutter = None if number % 100 else stutters[number // 100 - 1]
        now += stutter.length_ms() if stutter else USUAL_MS
        lines.append(frame(number, now, None))
        if stutter:
            end, length = START + round(now * MS), round(stutter.length_ms() * MS)
            spent = ({"asleep_ns": length - USUAL_MS * MS, "states": "W" * 32} if stutter.is_asleep
                     else {"running_ns": length, "usual_ns": USUAL_MS * MS, "states": "R" * 32})
            lines += [close_up(end, length, USUAL_MS * MS, **spent | stutter.thread),
                      profile(stutter, end, modules)]
    return [*lines, {"type": "end"}]
