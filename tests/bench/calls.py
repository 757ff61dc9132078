"""Time that a layer adds to each frame's acquire, submit, fence wait and present."""
import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from bench import stack
from bench.measure import Setup, interleave, percentile, scratch, table, together
from harness import APP
from real.programs import MAILBOX, WESTON, run, vkcube

WARM_UP = 100


@dataclass
class Sample:
    own_ns: list[int]
    logged: int
    lost: int


def ours(name: str = "presentscope, frames only", **settings: str) -> Setup:
    """With these settings, and otherwise nothing but the log of frames."""
    settings = {"STALLS": "0", "SYSTEM": "0", "CONTROL": "0"} | settings
    variables = {f"PRESENTSCOPE_{key}": value for key, value in settings.items()}
    return Setup(name, [stack.copy_of(stack.presentscope())], variables)


def by_default(name: str = "presentscope, by default", **settings: str) -> Setup:
    return ours(name, **{"STALLS": "", "SYSTEM": "", "CONTROL": ""} | settings)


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


def added_time(title: str, results: dict[str, list[Sample]]) -> str:
    """The first set-up has no layer: its median is the stopwatches' own cost, and is taken off."""
    pooled = {name: [ns for sample in samples for ns in sample.own_ns]
              for name, samples in results.items()}
    base = percentile(next(iter(pooled.values())), 50)
    rows = []
    for name, samples in results.items():
        logged, lost = sum(s.logged for s in samples), sum(s.lost for s in samples)
        middle, high = (percentile(pooled[name], percent) for percent in (50, 99))
        usual = mean(ns for ns in pooled[name] if ns <= high)
        times = [f"{round(ns - base):,}" for ns in (middle, usual, high)]
        rows.append([name, *times, f"{logged:,}", f"{lost:,}"])
    return table([title, "Median, ns", "Mean, ns", "p99, ns", "Frames logged", "Lost"], rows)


def beside_other_layers() -> Iterator[str]:
    yield added_time("Simulated display, 240 fps", together(
        [*rivals(), by_default(), floor()], 16,
        on_simulated_display("bench fps=240 frames=300", "bench")))
    yield added_time("Simulated display, 10,000 fps", interleave(
        [*rivals(), floor()], 10, on_simulated_display("bench fps=10000 frames=2000", "bench")))


def real_vkcube() -> Iterator[str]:
    setups = [*rivals(), ours("presentscope, `SOURCE=none`", SOURCE="none"),
              ours("presentscope, `GPU=1`", GPU="1")]
    yield added_time("vkcube, MAILBOX, on Weston", interleave(setups, 3, on_weston))


def options() -> Iterator[str]:
    sources = ("present_timing", "display_timing", "present_wait", "none")
    setups = [Setup("No layer", []), *(ours(f"`SOURCE={name}`", SOURCE=name) for name in sources),
              Setup("A layer that only wakes a thread", [stack.shim("floor_wake")]),
              *(ours(f"`{name}=1`", **{name: "1"}) for name in ("CONTROL", "STALLS", "GPU")),
              ours("`FPS=240`, with absolute targets", FPS="240", PACING="absolute")]
    measure = on_simulated_display("fps=240 frames=300", "google gpu=simulated hz=480 latch=0.1")
    yield added_time("Simulated display and GPU, 240 fps", together(setups, 10, measure))


def threads() -> Iterator[str]:
    measure = on_simulated_display("bench threads=8 fps=1250 frames=1000", "bench queues=16")
    # MangoHud sometimes crashes with several presenting threads.
    setups = [setup for setup in rivals() if "MangoHud" not in setup.name] + [floor()]
    yield added_time("Simulated display, 8 threads at 1,250 fps", interleave(setups, 4, measure))
