"""Time that a layer adds to each frame's acquire, submit, fence wait and present."""
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import stack
from bench.measure import Setup, interleave, percentile, scratch, table
from harness import APP
from real.programs import MAILBOX, WESTON, run, vkcube

WARM_UP = 100


@dataclass
class Sample:
    own_ns: list[int]
    logged: int
    lost: int


def ours(name: str = "presentscope", **settings: str) -> Setup:
    variables = {f"PRESENTSCOPE_{key}": value for key, value in settings.items()}
    return Setup(name, [stack.presentscope()], variables)


def rivals() -> list[Setup]:
    return [
        Setup("No layer", []),
        ours(),
        Setup("Mesa's overlay, hidden", [stack.mesa_overlay()],
              {"VK_LAYER_MESA_OVERLAY_CONFIG": "no_display=1"}),
        Setup("MangoHud, hidden", [stack.mangohud()], {"MANGOHUD_CONFIG": "no_display"}),
    ]


def floor() -> Setup:
    return Setup("A layer that only reads the clock four times", [stack.shim("floor")])


def collect(folder: Path) -> Sample:
    outer, inner = stack.laps(folder, "outer"), stack.laps(folder, "inner")
    own_ns = [
        above.spent_ns - below.spent_ns
        for index, (above, below) in enumerate(zip(outer, inner, strict=True))
        if index >= WARM_UP and outer[index - WARM_UP].thread == above.thread]
    ends = [json.loads(path.read_bytes().splitlines()[-1]) for path in folder.glob("*.jsonl")]
    return Sample(own_ns, sum(end["frames"] for end in ends), sum(end["lost"] for end in ends))


def on_simulated_display(switches: str, display: str) -> Callable[[Setup], Sample]:
    def measure(setup: Setup) -> Sample:
        with scratch() as folder:
            variables = stack.simulated(folder, stack.timed(setup.layers), display)
            subprocess.run([APP, *switches.split()], env=variables | setup.variables, check=True,
                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            return collect(folder)
    return measure


def on_weston(setup: Setup) -> Sample:
    with scratch() as folder:
        variables = stack.environment(folder, stack.timed(setup.layers)) | setup.variables
        run([*WESTON, *vkcube(1500, MAILBOX)], variables)
        return collect(folder)


def added_time(title: str, setups: list[Setup], rounds: int,
               measure: Callable[[Setup], Sample]) -> str:
    """The first set-up has no layer: its median is the stopwatches' own cost, and is taken off."""
    results = interleave(setups, rounds, measure)
    pooled = {name: [ns for sample in samples for ns in sample.own_ns]
              for name, samples in results.items()}
    base = percentile(pooled[setups[0].name], 50)
    rows = []
    for name, samples in results.items():
        logged, lost = sum(s.logged for s in samples), sum(s.lost for s in samples)
        times = [f"{percentile(pooled[name], percent) - base:,}" for percent in (50, 99, 99.9)]
        rows.append([name, *times, f"{logged:,}", f"{lost:,}"])
    return table([title, "Median, ns", "p99, ns", "p99.9, ns", "Frames logged", "Lost"], rows)


def beside_other_layers() -> Iterator[str]:
    yield added_time("Simulated display, 10,000 fps", [*rivals(), floor()], 20,
                     on_simulated_display("bench fps=10000 frames=6000", "bench"))


def real_vkcube() -> Iterator[str]:
    setups = [*rivals(), ours("presentscope, `SOURCE=none`", SOURCE="none"),
              ours("presentscope, `GPU=1`", GPU="1")]
    yield added_time("vkcube, MAILBOX, on Weston", setups, 3, on_weston)


def options() -> Iterator[str]:
    sources = ("present_timing", "display_timing", "present_wait", "none")
    setups = [Setup("No layer", []), *(ours(f"`SOURCE={name}`", SOURCE=name) for name in sources),
              ours("`STALLS=1`", STALLS="1"), ours("`GPU=1`", GPU="1"),
              ours("`FPS=1000`, with absolute targets", FPS="1000", PACING="absolute")]
    display = "google gpu=simulated hz=2000 latch=0.1"
    yield added_time("Simulated display and GPU, 1,000 fps", setups, 12,
                     on_simulated_display("fps=1000 frames=400", display))


def threads() -> Iterator[str]:
    measure = on_simulated_display("bench threads=8 fps=1250 frames=1000", "bench queues=16")
    # MangoHud sometimes crashes with several presenting threads.
    setups = [setup for setup in rivals() if "MangoHud" not in setup.name] + [floor()]
    yield added_time("Simulated display, 8 threads at 1,250 fps", setups, 8, measure)
