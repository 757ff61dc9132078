"""What --low-latency gains and costs on the simulated display, in its own time."""
import contextlib
import statistics
from collections.abc import Iterator
from typing import Mapping, NamedTuple

import harness

from .measure import scratch, table

FRAMES = 2000
WARM_UP = 240
SETUPS: dict[str, Mapping[str, object]] = {
    "Plain": {}, "`--max-queued 1`": {"max_queued": 1}, "`--low-latency`": {"low_latency": 1}}
SPIKES = " ".join(f"at={frame}:cpu:6" for frame in range(30, FRAMES, 45))
LOADS = [
    ("2 + 2", "cpu=2 gpu=2", ""),
    ("10 + 10", "cpu=10 gpu=10", ""),
    ("2 to 6, + 2", "cpu=2 jitter=4 gpu=2", ""),
    ("2 + 2, with spikes of 6", f"cpu=2 gpu=2 {SPIKES}", ""),
    ("2 + 2; the compositor needs 7", "cpu=2 gpu=2", "latch=7 composited"),
    ("4 + 20", "cpu=4 gpu=20", ""),
    ("4 + 20, no vsync", "cpu=4 gpu=20 mode=immediate", ""),
    ("2 + 2, variable refresh", "cpu=2 gpu=2", "vrr"),
]


class Figures(NamedTuple):
    latency_ms: float
    fps: float
    missed_percent: float


def figures_of(starts: list[int], shown: list[int], refresh_ns: float = harness.REFRESH_NS
               ) -> Figures:
    """From the times at which some frames in a row began, and reached the screen."""
    gaps = [later - earlier for earlier, later in zip(shown, shown[1:])]
    missed = sum(max(round(gap / refresh_ns) - 1, 0) for gap in gaps)
    return Figures(statistics.fmean(end - start for start, end in zip(starts, shown)) / 1e6,
                   1e9 / statistics.fmean(gaps), 100 * missed / (missed + len(gaps)))


def figures(result: harness.Run, frames: slice) -> Figures:
    """By the app's and the display's own records."""
    pairs = [(start["time_ns"], truth["pixel_out_ns"]) for start, truth
             in list(zip(result.app.of("input"), result.truth.of("present")))[frames]
             if truth["shown"]]
    return figures_of([start for start, _ in pairs], [shown for _, shown in pairs])


def tables() -> Iterator[str]:
    rows = []
    # The harness prints each command, for a test that fails.
    with scratch() as folder, contextlib.redirect_stdout(None):
        for name, app, display in LOADS:
            results = [figures(harness.run(folder, f"{app} frames={FRAMES}", display, settings),
                               slice(WARM_UP, None)) for settings in SETUPS.values()]
            rows.append([name, *(f"{each.latency_ms:.1f} at {each.fps:.1f}" for each in results),
                         f"{results[-1].missed_percent - results[0].missed_percent:.2f}%"])
    yield table(["CPU + GPU, ms. Frame start to display, mean ms, at fps", *SETUPS,
                 "Refreshes that it missed"], rows)
