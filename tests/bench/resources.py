"""What a layer costs outside the app's calls: threads, memory, start-up and disk."""
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from operator import sub
from statistics import median

from bench import process, stack
from bench.calls import by_default, rivals
from bench.measure import Setup, interleave, scratch, table, together
from harness import APP

# The sampler of the kernel's view takes a few seconds to find its pace.
WARM_UP_SECONDS, SECONDS = 4, 4
# Until then, it takes a pause for a slow frame.
IDLE_AFTER_SECONDS = 2.5


@dataclass
class Usage:
    core_percent: float
    wake_ups: float
    idle_wake_ups: int
    resident_kib: int
    frame_bytes: float


def over(seconds: float, pid: int) -> tuple[process.Reading, process.Reading]:
    first = process.read(pid)
    time.sleep(seconds)
    return first, process.read(pid)


def usage(setup: Setup, fps: int) -> Usage:
    frames = fps * (WARM_UP_SECONDS + SECONDS)
    with scratch() as folder, subprocess.Popen(
        [APP, "bench", f"fps={fps}", f"frames={frames}", "pause=60000"],
        env=stack.simulated(folder, setup.layers, "bench") | setup.variables,
        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
    ) as app:
        try:
            time.sleep(WARM_UP_SECONDS)
            first, last = over(SECONDS, app.pid)
            assert app.stdout and any(b'"total"' in line for line in app.stdout)
            time.sleep(IDLE_AFTER_SECONDS)
            idle_first, idle_last = over(1, app.pid)
        finally:
            app.kill()
        elapsed_ns = last.time_ns - first.time_ns
        return Usage(100 * (last.cpu_ns - first.cpu_ns) / elapsed_ns,
                     1e9 * (last.wake_ups - first.wake_ups) / elapsed_ns,
                     idle_last.wake_ups - idle_first.wake_ups, last.resident_kib,
                     sum(path.stat().st_size for path in folder.glob("*.jsonl")) / frames)


def start_up_ns(setup: Setup) -> int:
    with scratch() as folder:
        variables = stack.simulated(folder, [stack.shim("outer"), *setup.layers], "bench")
        begin_ns = time.monotonic_ns()
        subprocess.run([APP, "bench", "frames=1"], env=variables | setup.variables, check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        return stack.laps(folder)[0].end_ns - begin_ns


def row(name: str, runs: list[Usage], base_kib: float) -> list[str]:
    return [name, f"{median(run.core_percent for run in runs):.2f}%",
            f"{median(run.wake_ups for run in runs):.0f}",
            str(max(run.idle_wake_ups for run in runs)),
            f"{(median(run.resident_kib for run in runs) - base_kib) / 1024:.2f}",
            f"{median(run.frame_bytes for run in runs):.0f}"]


def tables() -> Iterator[str]:
    setups = rivals()
    results = together([*setups, by_default()], 2, lambda setup: usage(setup, 240))
    results[setups[1].name + ", at 10,000 fps"] = [usage(setups[1], 10000)]
    base_kib = median(run.resident_kib for run in results[setups[0].name])
    yield table(["Simulated display, 240 fps", "Background CPU, of a core", "Wake-ups a second",
                 "While idle", "Memory added, MiB", "Log, bytes a frame"],
                [row(name, runs, base_kib) for name, runs in results.items()])

    # Each run is set against the bare one of its own round, since the machine's speed wanders.
    starts = interleave(setups, 60, start_up_ns)
    bare = starts[setups[0].name]
    yield table(["Simulated display, start to first present", "Added, median, ms"],
                [[name, f"{median(map(sub, runs, bare)) / 1e6:.1f}"]
                 for name, runs in starts.items()])
