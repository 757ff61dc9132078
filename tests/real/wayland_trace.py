"""What the compositor told a client, from the trace that WAYLAND_DEBUG=client prints."""
import re
import time
from dataclasses import dataclass

REQUEST = re.compile(r"-> wp_presentation[@#]\d+\.feedback\(.*feedback[@#](\d+)\)")
ATTACH = re.compile(r"-> wl_surface[@#]\d+\.attach\(wl_buffer")
EVENT = re.compile(
    r"(?<!discarded )wp_presentation_feedback[@#](\d+)\.(presented|discarded)\((.*)\)")
COMMIT = re.compile(r"-> wl_surface[@#]\d+\.commit\(")
CLOCK = re.compile(r"wp_presentation[@#]\d+\.clock_id\((\d+)\)")


@dataclass
class Commit:
    """A commit that carried an image. Its status is unknown until the compositor answers."""
    status: str = "unknown"
    time_ns: int = 0
    flags: int = 0


def commits(trace: str) -> list[Commit]:
    done, by_feedback = [], {}
    pending, attached = Commit(), False
    for line in trace.splitlines():
        if match := REQUEST.search(line):
            by_feedback[match[1]] = pending
        elif ATTACH.search(line):
            attached = True
        elif COMMIT.search(line):
            done += [pending] if attached else []
            pending, attached = Commit(), False
        elif match := EVENT.search(line):
            commit = by_feedback.pop(match[1])
            commit.status = "discarded"
            if match[2] == "presented":
                high, low, nanoseconds, *_, commit.flags = map(int, match[3].split(","))
                commit.status = "displayed"
                commit.time_ns = (high << 32 | low) * 10**9 + nanoseconds
    return done


def clock(trace: str) -> int:
    return int(CLOCK.findall(trace)[0])


def offset_to_monotonic(clock_id: int) -> int:
    """From the tightest of many readings."""
    readings = [
        (time.monotonic_ns(), time.clock_gettime_ns(clock_id), time.monotonic_ns())
        for _ in range(200)
    ]
    before, value, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return (before + after) // 2 - value
