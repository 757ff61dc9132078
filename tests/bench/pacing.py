"""What the queue limit and the frame cap do to real apps on real Weston."""
import random
import statistics
import time
from collections.abc import Iterator
from typing import Any

from bench import stack
from bench.measure import Setup, interleave, percentile, scratch, table
from input.rig import desktop
from real.programs import FIFO, MAILBOX, WESTON, only_log, run, vkcube

WARM_UP = 10
FILM = 23.976
CAP = 30
PRESSES = 40

Frames = list[dict[str, Any]]


def capture(setup: Setup, frames: int, mode: int) -> Frames:
    with scratch() as folder:
        variables = stack.environment(folder, setup.layers) | setup.variables
        run([*WESTON, *vkcube(frames + WARM_UP, mode)], variables)
        return only_log(folder).frames[WARM_UP:]


def intervals(runs: list[Frames], field: str) -> list[float]:
    series = [[frame[field] for frame in frames if field in frame] for frames in runs]
    return [(b - a) / 1e6 for times in series for a, b in zip(times, times[1:])]


def latencies(runs: list[Frames], start: str) -> list[float]:
    return [(frame["pixel_out_ns"] - frame[start]) / 1e6
            for frames in runs for frame in frames if "pixel_out_ns" in frame]


def queue_limit() -> str:
    setups = [
        Setup(f"`MAX_QUEUED={limit}`" if limit else "No limit", [stack.presentscope()],
              {"PRESENTSCOPE_MAX_QUEUED": str(limit)}) for limit in (0, 2, 1)]
    rows = []
    for name, runs in interleave(setups, 2, lambda setup: capture(setup, 100, FIFO)).items():
        latency = latencies(runs, "present_begin_ns")
        rows.append([name, f"{percentile(latency, 50):.1f}", f"{percentile(latency, 99):.1f}",
                     f"{1000 / statistics.fmean(intervals(runs, 'pixel_out_ns')):.2f}"])
    return table(["vkcube, FIFO, Weston", "Median latency, ms", "p99, ms", "Displayed fps"], rows)


def cap_row(name: str, rate: float, runs: list[Frames]) -> list[str]:
    presented = intervals(runs, "present_begin_ns")
    # A fitted slope, because one late frame at either end would move a mean.
    period = statistics.fmean(
        statistics.linear_regression(
            range(len(frames)),
            [(frame["present_begin_ns"] - frames[0]["present_begin_ns"]) / 1e6 for frame in frames],
        ).slope for frames in runs)
    errors = [abs(interval - 1000 / rate) for interval in presented]
    return [name, f"{1000 / period:.4f}", f"{100 * (1000 / period / rate - 1):+.3f}%",
            f"{percentile(errors, 50):.2f}", f"{percentile(errors, 99):.2f}",
            f"{statistics.stdev(intervals(runs, 'pixel_out_ns')):.2f}",
            f"{percentile(latencies(runs, 'acquire_begin_ns'), 50):.1f}"]


def cap() -> str:
    """Our layer measures every row. It lies beneath MangoHud, whose sleep is then app time."""
    ours, both = [stack.presentscope()], [stack.mangohud(), stack.presentscope()]
    hidden = "no_display"
    setups = [
        Setup("`FPS=30`", both, {"PRESENTSCOPE_FPS": "30", "MANGOHUD_CONFIG": hidden}),
        Setup("MangoHud `fps_limit=30`", both, {"MANGOHUD_CONFIG": hidden + ",fps_limit=30"}),
    ]
    results = interleave(setups, 2, lambda setup: capture(setup, 120, MAILBOX))
    rows = [cap_row(name, 30, runs) for name, runs in results.items()]
    film = Setup(f"`FPS={FILM}`", ours, {"PRESENTSCOPE_FPS": str(FILM)})
    rows.append(cap_row(film.name, FILM, [capture(film, 240, MAILBOX)]))
    return table(["vkcube, MAILBOX, on Weston", "fps", "Rate error", "Interval error, median, ms",
                  "p99, ms", "Display interval, s.d., ms", "Acquire to display, median, ms"], rows)


def press_to_display(setup: Setup) -> tuple[list[float], Frames]:
    """The app says which frame answered each press, so nothing here is inferred."""
    with scratch() as folder, desktop("wayland") as weston:
        with weston.play(folder, "fps=0", {}, setup.variables) as player:
            player.pass_frames(WARM_UP)
            for _ in range(PRESSES):
                time.sleep(random.uniform(0, 1 / CAP))
                player.press(rest_frames=1)
            player.pass_frames(WARM_UP)
    frames = player.log.frames
    return ([(frames[seen["answer"]]["pixel_out_ns"] - injection.before_ns) / 1e6
             for injection, seen in player.presses()], frames[WARM_UP:])


def input_latency() -> str:
    setups = []
    for flags in ("", "max_queued=2", "max_queued=1", f"fps={CAP}", f"fps={CAP} pacing=late_sleep"):
        settings = dict(flag.split("=") for flag in flags.split())
        name = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in settings.items())
        variables = {f"PRESENTSCOPE_{key.upper()}": value for key, value in settings.items()}
        setups.append(Setup(f"`{name}`" if name else "No limit", [], variables))
    rows = []
    for name, runs in interleave(setups, 2, press_to_display).items():
        whole = [latency for presses, _ in runs for latency in presses]
        frames = [frames for _, frames in runs]
        rows.append([name, f"{statistics.fmean(whole):.0f}", f"{percentile(whole, 95):.0f}",
                     f"{statistics.fmean(latencies(frames, 'present_begin_ns')):.0f}",
                     f"{1000 / statistics.fmean(intervals(frames, 'pixel_out_ns')):.1f}"])
    return table(["Key or click, FIFO, Weston", "Press to display, mean, ms", "p95, ms",
                  "Present to display, mean, ms", "Displayed fps"], rows)


def tables() -> Iterator[str]:
    yield queue_limit()
    yield cap()
    yield input_latency()
