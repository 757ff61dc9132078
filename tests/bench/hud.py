"""The CPU time that a visible HUD costs, beside MangoHud's, and that of watching pixels."""
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from bench import stack
from bench.calls import ours
from bench.measure import Setup, interleave, scratch, table
from harness import APP
from harness.launch import LAVAPIPE
from image.screens import weston

ROUNDS = 3
WARM_UP_SECONDS, SECONDS = 0.3, 1
# The app draws nothing, so that its own cost does not drown the layers'.
SWITCHES = ["grow=1080", "frames=1000000"]


class Cost(NamedTuple):
    """Microseconds of CPU time for each frame."""
    presenting_thread: float
    process: float


def cpu_ns(pid: int) -> tuple[int, int]:
    times = {int(path.parent.name): int(path.read_text().split()[0])
             for path in Path(f"/proc/{pid}/task").glob("*/schedstat")}
    return times[pid], sum(times.values())


@contextmanager
def presenting(command: list[object], variables: dict[str, str],
               folder: Path) -> Iterator[Callable[[], tuple[int, ...]]]:
    """Yields a function that reads the count of frames and the two CPU times."""
    def read() -> tuple[int, ...]:
        times = cpu_ns(app.pid)
        return len(re.findall('"type":"present"', output.read_text())), *times

    output = folder / "output"
    with open(output, "w") as file, subprocess.Popen(
            list(map(str, command)), env=variables, stdout=file, stderr=file) as app:
        try:
            while not read()[0] and app.poll() is None:
                time.sleep(0.01)
            yield read
        finally:
            app.kill()


def cost(setup: Setup, switches: list[str], environment: Callable[[Path], dict[str, str]]) -> Cost:
    with scratch() as folder, presenting(
        [APP, *SWITCHES, *switches],
        {**environment(folder), "XDG_STATE_HOME": str(folder), **setup.variables}, folder,
    ) as read:
        time.sleep(WARM_UP_SECONDS)
        first = read()
        time.sleep(SECONDS)
        frames, thread_ns, process_ns = (last - start for last, start in zip(read(), first))
    return Cost(thread_ns / frames / 1000, process_ns / frames / 1000)


def added_cost(title: str, measure: Callable[[Setup], Cost]) -> str:
    setups = [Setup("No layer", []), ours("presentscope, logging"),
              ours("The HUD alone", HUD="full", CAPTURE="manual", KEEP="0", SYSTEM="0"),
              ours("`HUD=full`, with the log and the kernel's view", HUD="full"),
              ours("`WATCH=center`, with the log", WATCH="center"),
              Setup("MangoHud, shown", [stack.mangohud()])]
    medians = {name: [median(column) for column in zip(*runs)]
               for name, runs in interleave(setups, ROUNDS, measure).items()}
    bare = medians.pop(setups[0].name)
    added = {name: [spent - base for spent, base in zip(both, bare)]
             for name, both in medians.items()}
    return table(
        [title, "Presenting thread, µs a frame", "Of MangoHud's", "All threads, µs a frame",
         "Of MangoHud's"],
        [[name, *(cell for spent, rival in zip(both, added[setups[-1].name])
                  for cell in (f"{spent:.0f}", f"{spent / rival:.0%}"))]
         for name, both in added.items()])


def tables() -> Iterator[str]:
    for hz in 60, 240:
        yield added_cost(f"Simulated display and GPU, {hz} fps", lambda setup: cost(
            setup, [], lambda folder: stack.simulated(folder, setup.layers,
                                                      f"gpu=simulated hz={hz}")))
    with weston(1280, 1200) as screen:
        yield added_cost("Weston and lavapipe", lambda setup: cost(
            setup, ["surface=desktop"], lambda folder: {
                **os.environ, **stack.environment(folder, setup.layers), **screen.variables,
                "VK_ICD_FILENAMES": str(LAVAPIPE), "LP_NUM_THREADS": "0"}))
