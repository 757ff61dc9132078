"""Reads the `stacks` lines of a log, and names their functions by the modules' own symbols."""
import bisect
import functools
import os
import subprocess
import sys
from collections import Counter
from typing import Any, Optional

CUT = -2
# What to put before a command. The layer turns to the timer if it may lock too little memory.
METHODS: dict[str, list[str]] = {
    "perf": [],
    "perf_user": ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else [],
    "timer": ["prlimit", "--memlock=65536"],
}
Stack = tuple[str, ...]

# perf_event_open of the task's clock on x86-64, with the kernel's time and then without.
ASK_KERNEL = """
import ctypes, resource, struct
def opens(flags):
    event = struct.pack("IIQQQQQ16x", 1, 64, 1, 0, 0, 0, flags)
    return ctypes.CDLL(None).syscall(298, event, 0, -1, -1, 0) >= 0
is_free = ("\\nSeccomp:\\t0" in open("/proc/self/status").read()
           and not 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] < 2 << 20)
print("timer" if not is_free else "perf" if opens(0) else "perf_user" if opens(32) else "timer")
"""


@functools.cache
def is_offered(method: str) -> bool:
    """By the kernel's own word, so that a layer which fails to use a method earns no skip."""
    command = [*METHODS[method], sys.executable, "-c", ASK_KERNEL]
    return subprocess.check_output(command, text=True).strip() == method


@functools.lru_cache(maxsize=None)
def symbols(path: str) -> list[tuple[int, str]]:
    is_windows = path.endswith(".exe")
    listed = subprocess.run(["nm", "-n", path], capture_output=True, text=True).stdout
    rows = [row for row in map(str.split, listed.splitlines()) if len(row) == 3]
    headers = subprocess.check_output(["objdump", "-p", path], text=True) if is_windows else ""
    base = int(headers.partition("ImageBase")[2].split()[0], 16) if is_windows else 0
    return [(int(address, 16) - base, name.split(".")[0]) for address, kind, name in rows
            if kind in "tT" and not name.startswith(".")]


def name_of(path: str, function: int, offset: int) -> str:
    """A function, where the symbols have one that begins just there, or else its module."""
    known = symbols(os.path.expanduser(path))
    address, name = known[bisect.bisect(known, (offset, "~")) - 1] if known else (-1, "")
    return name if address == function else os.path.basename(path)


def stack_of(profile: dict[str, Any], call: int) -> Stack:
    """Innermost first. It ends in "..." if it was cut."""
    names = []
    while call >= 0:
        call, module, function, offset = profile["calls"][call]
        names.append(name_of(profile["modules"][module]["path"], function, offset))
    return (*names, "...") if call == CUT else tuple(names)


def times(profile: dict[str, Any], asleep: Optional[bool] = None) -> Counter[Stack]:
    """The milliseconds with each stack."""
    total: Counter[Stack] = Counter()
    for _, _, duration, call, is_asleep in profile["slices"]:
        if asleep in (None, is_asleep):
            total[stack_of(profile, call)] += duration / 1000
    return total


def time_in(profile: dict[str, Any], *calls: str, asleep: Optional[bool] = None) -> float:
    """The milliseconds with these functions on the stack, each called by the next."""
    return sum(ms for stack, ms in times(profile, asleep).items()
               if any(stack[at:at + len(calls)] == calls for at in range(len(stack))))
