"""Plants real delays in the scripted app on Weston, and finds what the summary blames for each."""
import contextlib
import json
import os
import random
import resource
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence

from bench import stack
from cli.command import window
from harness import APP, Log
from harness.launch import BUILD, SANITIZER_OPTIONS
from real.programs import LAVAPIPE, WESTON, only_log

FIRST_FRAME, SPACING = 50, 30
LEAD = 5  # an event's turn begins this many frames before it
# DXVK's threads, without the extensions that Debian's lavapipe lacks.
LIKE_DXVK = "engine=DXVK game_thread latency=3 adapt ids=2 wait timeline submit2 early_acquire"


@dataclass
class Victim:
    pid: int
    tid: int  # the game's thread
    compositor: int


def stop(pid: int, ms: float) -> None:
    os.kill(pid, signal.SIGSTOP)
    try:
        time.sleep(ms / 1000)
    finally:
        os.kill(pid, signal.SIGCONT)


def take_core(victim: Victim, ms: float) -> None:
    """A real-time rival on the game thread's core. Everything else keeps off that core."""
    cores = os.sched_getaffinity(0)
    core = {min(cores)}
    threads = [victim.compositor, *map(int, os.listdir(f"/proc/{victim.pid}/task"))]
    for tid in [*threads, 0]:
        with contextlib.suppress(ProcessLookupError):
            os.sched_setaffinity(tid, core if tid in (victim.tid, 0) else cores - core)
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    try:
        until = time.monotonic() + ms / 1000
        while time.monotonic() < until:
            pass
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        for tid in [*threads, 0]:
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(tid, cores)


def may_take_core() -> bool:
    trial = "import os; os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))"
    return (len(os.sched_getaffinity(0)) > 1 and
            subprocess.run([sys.executable, "-c", trial], capture_output=True).returncode == 0)


@dataclass(frozen=True)
class Kind:
    name: str
    cause: str | None  # None for what must not make a hitch
    how: str | Callable[[Victim, float], None]  # the app's own event, or an act from outside


KINDS = [
    Kind("The app is stopped", "frozen", lambda victim, ms: stop(victim.pid, ms)),
    Kind("The compositor is stopped", "display", lambda victim, ms: stop(victim.compositor, ms)),
    Kind("A busy loop", "cpu", "work"),
    Kind("A sleep", "blocked", "cpu"),
    Kind("A lock that another thread holds", "blocked", "lock"),
    Kind("A rival on the same core", "preempted", take_core),
    Kind("Uncached reads", "io", "read"),
    Kind("Major page faults", "io", "page-in"),
    Kind("A slow shader", "gpu", "shader"),
    Kind("Pipeline compiles", "compile", "real-compile"),
    Kind("Compiles on another thread, awaited", "compile", "awaited-compile"),
    Kind("Compiles on another thread, not awaited", None, "unawaited-compile"),
]


@dataclass
class Event:
    kind: Kind
    ms: float
    hitches: list[Any] = field(default_factory=list)
    tid: int = 0  # of the game's thread
    starved_ms: float = 0  # the longest that one thread waited for a CPU in its turn

    @property
    def longest(self) -> Any:
        return max(self.hitches, key=lambda hitch: hitch["duration_ms"], default=None)


@contextlib.contextmanager
def data_file() -> Iterator[str]:
    """In the build folder, since the temporary one may be in memory."""
    with tempfile.NamedTemporaryFile(dir=BUILD) as file:
        file.write(os.urandom(1 << 20) * 16)
        file.flush()
        os.fsync(file.fileno())
        yield file.name


def has_storage() -> bool:
    """Whether reading that file past the cache really reads a disk."""
    with data_file() as path, open(path, "rb") as file:
        before = resource.getrusage(resource.RUSAGE_THREAD).ru_inblock
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        file.read(1)
        return resource.getrusage(resource.RUSAGE_THREAD).ru_inblock > before


def find_victim(tid: int) -> Victim:
    lines = Path(f"/proc/{tid}/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    variables = dict(word.split("=", 1)
                     for word in Path(f"/proc/{tid}/environ").read_text().split("\0") if word)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(f"{variables['XDG_RUNTIME_DIR']}/{variables['WAYLAND_DISPLAY']}")
        peer = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return Victim(int(status["Tgid"]), tid, struct.unpack("3i", peer)[0])


def waits_for_cpu(victim: Victim) -> dict[str, float]:
    """In ms, for the compositor and each of the app's own threads, straight from the kernel."""
    waits = {}
    for task in [Path(f"/proc/{victim.compositor}"), *Path(f"/proc/{victim.pid}/task").glob("*")]:
        with contextlib.suppress(OSError):  # The thread has just ended.
            if not (task / "comm").read_text().startswith("presentscope"):
                waits[task.name] = int((task / "schedstat").read_text().split()[1]) / 1e6
    return waits


def direct(cues: Iterator[Any], at: dict[int, Event]) -> None:
    """Acts from outside where an event needs it, and measures each event's turn."""
    chance, victim = random.Random(1), None
    before: dict[str, float] = {}
    for cue in cues:
        victim = victim or find_victim(cue["tid"])
        if event := at.get(cue["frame"]):
            time.sleep(chance.uniform(0, 0.03))  # so that it falls anywhere in a frame
            assert callable(event.kind.how)
            event.kind.how(victim, event.ms)
            continue
        now = waits_for_cpu(victim)
        if event := at.get(cue["frame"] + LEAD - SPACING):
            event.tid = victim.tid
            event.starved_ms = max([0, *(ms - before.get(tid, 0) for tid, ms in now.items())])
        before = now


def play(folder: Path, events: list[Event], switches: str = "", frames: int = 0,
         wrapper: Sequence[str] = (), **settings: object) -> tuple[Log, Any]:
    """Fills in the hitches that follow each event. Returns the log and its summary."""
    at = {FIRST_FRAME + SPACING * i: event for i, event in enumerate(events)}
    words = [f"at={frame}:{event.kind.how}:{event.ms:.0f}" if isinstance(event.kind.how, str)
             else f"at={frame}:cue" for frame, event in at.items()]
    words += [f"at={FIRST_FRAME - LEAD + SPACING * i}:cue"
              for i in range(len(events) + 1) if events]
    frames = frames or FIRST_FRAME + SPACING * (len(events) + 1)
    variables = stack.environment(folder, [stack.presentscope()]) | SANITIZER_OPTIONS | {
        f"PRESENTSCOPE_{key.upper()}": str(value)
        for key, value in ({"system": 1, "stalls": 1, "gpu": 1} | settings).items()}
    variables |= {"VK_ICD_FILENAMES": LAVAPIPE, "MESA_SHADER_CACHE_DISABLE": "true"}
    command = ["timeout", "--signal=KILL", "170", *WESTON, *wrapper, str(APP),
               "surface=desktop", f"frames={frames}", "work=2", *switches.split()]

    with data_file() as data, subprocess.Popen(
        [*command, *words], env=os.environ | variables | {"SCRIPTED_APP_DATA": data},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True,
    ) as process:
        try:
            assert process.stdout
            direct((json.loads(line) for line in process.stdout if b'"cue"' in line), at)
            assert process.wait(timeout=60) == 0
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)

    log = only_log(folder)
    found = window(log.path)
    for hitch in found["hitches"]["list"]:
        # An app whose game has a thread of its own presents a little behind that thread.
        index = (hitch["frame"] + LEAD - FIRST_FRAME) // SPACING
        if 0 <= index < len(events):
            events[index].hitches.append(hitch)
    return log, found
