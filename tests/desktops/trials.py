"""One run of the painter on a desktop, with what the kernel saw of it."""
import json
import re
import shlex
import statistics
import subprocess
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Optional

from harness.checks import MS, REFRESH_NS
from harness.logs import Line, Log, read_log

from .virtual_machine import COMMAND, Guest

# KWin and Mutter fade a window in, and until they are done its colours spell nothing.
FADE_NS = 400 * MS


@dataclass(frozen=True)
class Sight:
    """A frame's first moment on the screen."""

    time_ns: int
    is_imported: bool
    is_torn: bool


@dataclass
class Trial:
    folder: Path

    @cached_property
    def presents(self) -> list[int]:
        text = (self.folder / "stdout").read_text()
        return [int(time) for time in re.findall(r"^present (\d+)$", text, re.M)]

    @property
    def timed_count(self) -> int:
        """How many records the painter's own present timing brought it."""
        count, = re.findall(r"^timed (\d+)$", (self.folder / "stdout").read_text(), re.M)
        return int(count)

    @cached_property
    def sights(self) -> dict[int, Sight]:
        found: dict[int, Sight] = {}
        trace = (self.folder / "trace").read_text()
        for occasion, time, colour, imported in re.findall(
                r"(vblank|centre|tear) (\d+) (\w{6}) imported=(\d)", trace):
            frame = int(colour[::2], 16) - 1
            is_spelt = all(5 <= int(digit, 16) <= 11 for digit in colour[1::2])
            if is_spelt and 0 <= frame < len(self.presents) and int(time) > self.presents[frame]:
                found.setdefault(frame, Sight(int(time), imported == "1", occasion == "tear"))
        return found

    @cached_property
    def judged(self) -> list[int]:
        """The frames that came after the fade."""
        return [frame for frame, time in enumerate(self.presents)
                if time > self.presents[0] + FADE_NS]

    @cached_property
    def shown(self) -> list[int]:
        frames = [frame for frame in self.judged if frame in self.sights]
        assert len(frames) >= 15, f"the kernel saw only {frames}"
        return frames

    @property
    def latencies_ms(self) -> list[float]:
        return [(self.sights[frame].time_ns - self.presents[frame]) / MS for frame in self.shown]

    @property
    def latency_ms(self) -> float:
        return statistics.median(self.latencies_ms)

    @property
    def latency_with_dropped_ms(self) -> float:
        """A frame that was never shown counts until a later one was."""
        return statistics.median(
            (self.sights[next(later for later in self.shown if later >= frame)].time_ns -
             self.presents[frame]) / MS for frame in self.judged if frame <= self.shown[-1])

    @property
    def intervals_ms(self) -> list[float]:
        times = [self.sights[frame].time_ns for frame in self.shown]
        return [(later - earlier) / MS for earlier, later in zip(times, times[1:])]

    @property
    def displayed_fps(self) -> float:
        """With the wait for the first judged frame, if the one before it was recognised."""
        before = [frame for frame in self.sights if frame < self.shown[0]]
        frames = sorted(before)[-1:] + self.shown
        return (len(frames) - 1) * 1e9 / (self.sights[frames[-1]].time_ns -
                                          self.sights[frames[0]].time_ns)

    @property
    def fps(self) -> float:
        return (len(self.judged) - 1) * 1e9 / (self.presents[-1] - self.presents[self.judged[0]])

    @property
    def refreshes_lost(self) -> int:
        """By how many the presents fell behind the display, the fade included."""
        return round((self.presents[-1] - self.presents[0]) / REFRESH_NS) - (len(self.presents) - 1)

    @cached_property
    def log(self) -> Log:
        path, = self.folder.glob("*.jsonl")
        return read_log(path)

    def pairs(self) -> list[tuple[Line, Optional[Sight]]]:
        frames = sorted(self.log.frames, key=lambda frame: frame["present_begin_ns"])
        assert len(frames) == len(self.presents)
        return [(frames[frame], self.sights.get(frame)) for frame in self.judged]

    def ask(self, *words: str) -> subprocess.CompletedProcess[str]:
        """Runs one of the command's subcommands on the frames that are judged."""
        since_s = (self.presents[self.judged[0]] - self.presents[0] - MS / 10) / 1e9
        return subprocess.run([COMMAND, *words, "--from", f"{since_s:.6f}", str(self.log.path)],
                              capture_output=True, text=True, check=True, timeout=60)

    @cached_property
    def summary(self) -> Any:
        return json.loads(self.ask("summary", "--json").stdout)["windows"][0]


@dataclass
class Desktop:
    guest: Guest
    name: str
    trials: dict[str, Trial] = field(default_factory=dict)

    def paint(self, switches: str, paths: str = "", flags: Optional[str] = "",
              variables: str = "") -> Trial:
        """Runs the painter once, however many tests ask. Without `flags`, the layer is left out."""
        if "window=display" in switches:
            paths += ",display"
        layer = "" if flags is None else f"presentscope run --dir /tmp/out {flags} --"
        job = f"traced env HARDWARE_PATHS={shlex.quote(paths)} {layer} env {variables} " \
              f"painter {switches}"
        if job not in self.trials:
            words = [self.name, switches, paths, "alone" if flags is None else flags, variables]
            self.trials[job] = Trial(self.guest.run(job, re.sub(r"\W+", "-", " ".join(words))))
        return self.trials[job]
