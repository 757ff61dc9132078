"""The CPU time of a visible HUD, beside MangoHud's with the same rows, and of WATCH."""
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from bench import stack
from bench.calls import by_default, ours
from bench.measure import Setup, scratch, table
from harness import APP
from harness.launch import LAVAPIPE
from image.screens import disguise, weston

ROUNDS = 3
# The sampler of the kernel's view takes a few seconds to find its pace.
WARM_UP_SECONDS, SECONDS = 4, 3
# The app draws nothing, so that its own cost does not drown the layers'.
SWITCHES = ["grow=1080", "frames=1000000"]
# Each of our rows, and the parameter that gives MangoHud the same.
ROWS = {"displayed_fps": "fps", "frame_time_ms": "frametime", "graph": "frame_timing",
        "cpu_percent": "cpu_stats", "cpu_mhz": "cpu_mhz", "cpu_celsius": "cpu_temp",
        "gpu_percent": "gpu_stats", "gpu_mhz": "gpu_core_clock", "gpu_celsius": "gpu_temp",
        "gpu_watts": "gpu_power", "vram_mib": "vram", "ram_mib": "ram"}

Reader = Callable[[], tuple[int, int, int]]
Stage = Callable[[Setup, Path, ExitStack], tuple[list[str], dict[str, str]]]


@contextmanager
def presenting(setup: Setup, stage: Stage) -> Iterator[Reader]:
    """Yields a function that reads the frames, the main thread's CPU time and all threads'."""
    def read() -> tuple[int, int, int]:
        times = {int(path.parent.name): int(path.read_text().split()[0])
                 for path in Path(f"/proc/{app.pid}/task").glob("*/schedstat")}
        return output.read_text().count('"type":"present"'), times[app.pid], sum(times.values())

    with scratch() as folder, ExitStack() as servers:
        switches, variables = stage(setup, folder, servers)
        output = folder / "output"
        with open(output, "w") as file, subprocess.Popen(
                [APP, *SWITCHES, *switches], stdout=file, stderr=file,
                env=variables | setup.variables | {"XDG_STATE_HOME": str(folder)}) as app:
            try:
                yield read
            finally:
                app.kill()


def added_us(setups: list[Setup], stage: Stage) -> list[list[float]]:
    """Both CPU times for each frame, less the first set-up's. The set-ups run at once."""
    with ExitStack() as running:
        readers = [running.enter_context(presenting(setup, stage)) for setup in setups]
        time.sleep(WARM_UP_SECONDS)
        before = [read() for read in readers]
        time.sleep(SECONDS)
        after = [read() for read in readers]
    costs = [[(last[kind] - first[kind]) / (last[0] - first[0]) / 1000 for kind in (1, 2)]
             for first, last in zip(before, after)]
    return [[spent - bare for spent, bare in zip(cost, costs[0])] for cost in costs]


def added_cost(title: str, stage: Stage) -> str:
    hud = {"HUD": "full", "HUD_ROWS": ",".join(ROWS)}
    setups = [Setup("No layer", []),
              Setup("MangoHud", [stack.mangohud()], {"MANGOHUD_CONFIG": ",".join(ROWS.values())}),
              by_default("The HUD and the log", **hud),
              by_default("The HUD alone", **hud, CAPTURE="manual", KEEP="0", SYSTEM="0"),
              by_default("The log and no HUD"),
              ours("`WATCH=center`", WATCH="center"), ours("Only the log of frames")]
    rounds = [added_us(setups, stage) for _ in range(ROUNDS)]
    added = [[median(column) for column in zip(*runs)] for runs in zip(*rounds)]
    return table(
        [title, "Presenting thread, µs a frame", "Of MangoHud's", "All threads, µs a frame",
         "Of MangoHud's"],
        [[setup.name, *(cell for spent, rival in zip(both, added[1])
                        for cell in (f"{spent:.0f}", f"{spent / rival:.0%}"))]
         for setup, both in zip(setups[1:], added[1:])])


def simulated(hz: int) -> Stage:
    """The disguise gets the HUD to blend, as it does on hardware."""
    return lambda setup, folder, _: (
        [], stack.simulated(folder, [*setup.layers, disguise()], f"gpu=simulated hz={hz}"))


def on_weston(setup: Setup, folder: Path, servers: ExitStack) -> tuple[list[str], dict[str, str]]:
    screen = servers.enter_context(weston(320, 240))
    return ["surface=desktop"], {
        **os.environ, **stack.environment(folder, setup.layers), **screen.variables,
        "VK_ICD_FILENAMES": str(LAVAPIPE), "LP_NUM_THREADS": "0"}


def tables() -> Iterator[str]:
    for hz in 60, 240:
        yield added_cost(f"Simulated display and GPU, {hz} fps", simulated(hz))
    yield added_cost("Weston and lavapipe", on_weston)
