"""What a cap does to a game under real DXVK, beside DXVK's own limiter."""
import statistics
from collections.abc import Iterator
from typing import Mapping

from bench.latency import figures_of
from bench.measure import Setup, interleave, percentile, scratch, table
from real.x_servers import XVFB, x_server

from .rig import Played, Wine, running_wine, simulated_display

WARM_UP = 15
FRAMES = 75
# Both methods need some seconds to settle.
LATENCY_WARM_UP = 240
LATENCY_FRAMES = 840
# A few slow frames decide a run's figures.
LATENCY_RUNS = 12


def capped(rate: int) -> list[Setup]:
    ours = {"PRESENTSCOPE_FPS": str(rate)}
    return [Setup(f"DXVK's own limiter at {rate}", [], {"DXVK_FRAME_RATE": str(rate)}),
            Setup(f"`--fps {rate}`", [], ours),
            Setup(f"`--fps {rate} --pacing late_sleep`", [],
                  ours | {"PRESENTSCOPE_PACING": "late_sleep"})]


def row(name: str, runs: list[Played], end: str) -> list[str]:
    pairs = [played.pairs()[WARM_UP:] for played in runs]
    lag = [(logged[end] - own["begin_ns"]) / 1e6
           for run in pairs for own, logged in run if end in logged]
    gaps = [(b["present_begin_ns"] - a["present_begin_ns"]) / 1e6
            for run in pairs for (_, a), (_, b) in zip(run, run[1:])]
    return [name, f"{percentile(lag, 50):.1f}", f"{1000 / statistics.fmean(gaps):.1f}",
            f"{percentile(gaps, 10):.1f} to {percentile(gaps, 90):.1f}"]


def compare(wine: Wine, title: str, game: str, setups: list[Setup],
            display: Mapping[str, str] = {}) -> str:
    with scratch() as folder:
        results = interleave(setups, 2, lambda setup: wine.play(
            folder, f"{game} frames={FRAMES}", env={**display, **setup.variables}))
    end, word = ("wait_end_ns", "display") if display else ("present_begin_ns", "present")
    return table([title, f"Frame start to {word}, median, ms", "fps",
                  "Between presents, p10 to p90, ms"],
                 [row(name, runs, end) for name, runs in results.items()])


def tables() -> Iterator[str]:
    with (scratch() as folder, x_server(XVFB) as display,
          running_wine(folder / "wine", display) as wine):
        yield compare(wine, "5 ms of work, no vsync", "work=5", capped(30))
        yield compare(wine, "2 and 10 ms of work in turn, no vsync", "work=2 odd_work=10",
                      capped(60)[1:])
        vsync = [Setup("No limit", []),
                 Setup("`--max-queued 1`", [], {"PRESENTSCOPE_MAX_QUEUED": "1"}),
                 Setup("`dxgi.maxFrameLatency = 1`", [], {"DXVK_CONFIG": "dxgi.maxFrameLatency=1"}),
                 *capped(30)[:2]]
        yield compare(wine, "5 ms of work, vsync at a simulated 60 Hz", "work=5 vsync=1", vsync,
                      simulated_display("wait1"))


def latency_row(name: str, runs: list[Played]) -> list[str]:
    pairs = [[(own["begin_ns"], logged["wait_end_ns"])
              for own, logged in played.pairs()[LATENCY_WARM_UP:] if "wait_end_ns" in logged]
             for played in runs]
    results = [figures_of([start for start, _ in run], [shown for _, shown in run])
               for run in pairs]
    return [name, *(f"{statistics.fmean(column):.2f} ({min(column):.1f} to {max(column):.1f})"
                    for column in zip(*results))]


def latency_tables() -> Iterator[str]:
    setups = [Setup("`dxvk.latencySleep`", [], {"DXVK_CONFIG": "dxvk.latencySleep=True"}),
              Setup("`--low-latency`", [], {"PRESENTSCOPE_LOW_LATENCY": "1"})]
    with (scratch() as folder, x_server(XVFB) as display,
          running_wine(folder / "wine", display) as wine):
        results = interleave(setups, LATENCY_RUNS, lambda setup: wine.play(
            folder, f"work=5 vsync=1 frames={LATENCY_FRAMES}",
            env={**simulated_display("wait1"), **setup.variables}))
    yield table([f"5 ms of work, vsync at a simulated 60 Hz; mean of {LATENCY_RUNS} runs",
                 "Frame start to display, mean, ms", "fps", "Refreshes missed, %"],
                [latency_row(name, runs) for name, runs in results.items()])
