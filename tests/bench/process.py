"""What the kernel has counted for a running process."""
import re
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Reading:
    """CPU time and wake-ups are those of every thread but the main one."""
    time_ns: int
    cpu_ns: int
    wake_ups: int
    resident_kib: int


def number(path: Path, name: str) -> int:
    return int(re.findall(rf"^{name}:\s*(\d+)", path.read_text(), re.MULTILINE)[0])


def read(pid: int) -> Reading:
    threads = [path for path in Path(f"/proc/{pid}/task").iterdir() if path.name != str(pid)]
    return Reading(
        time.monotonic_ns(),
        sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads),
        sum(number(thread / "status", "voluntary_ctxt_switches") for thread in threads),
        number(Path(f"/proc/{pid}/smaps_rollup"), "Rss"))
