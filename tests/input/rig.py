"""Runs the answering app on a private X server, or on Weston inside one, and sends it input."""
import json
import os
import random
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Callable, Iterator, Mapping, Optional

from harness import BUILD, Log, read_log
from harness.launch import LAVAPIPE, SANITIZER_OPTIONS, driver_library, sanitizer_runtime
from harness.logs import Line, Lines
from harness.running import INTERNAL_ERROR

from .injector import Injection, Injector

TOOLS = BUILD / "tests/input"
WINDOW_SYSTEMS = ["wayland", "x11"]
SIZE = 128
PATIENCE_SECONDS = 40


def wait_until(condition: Callable[[], object], what: Callable[[], str]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, what()
        time.sleep(0.002)


@contextmanager
def running(command: list[str], **options) -> Iterator[subprocess.Popen]:  # type: ignore
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Desktop:
    """`variables` lead a program to it, and `injector` is its keyboard and mouse."""

    def __init__(self, stack: ExitStack, window_system: str, size: int) -> None:
        self.window_system = window_system
        self.size = size
        server = stack.enter_context(running(
            ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size * 2}x{size * 2}x24", "-nolisten",
             "tcp", "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True))
        assert server.stdout
        self.x_display = ":" + server.stdout.readline().strip()
        # Killed outright, it would leave its socket behind.
        stack.callback(lambda: (server.terminate(), server.wait()))
        self.injector = Injector(self.x_display)
        stack.callback(self.injector.close)
        self.injector.move(size // 2, size // 2)
        self.variables = {"DISPLAY": self.x_display}
        if window_system == "wayland":
            self.variables = self.start_weston(stack)

    def start_weston(self, stack: ExitStack) -> dict[str, str]:
        # Not under TMPDIR: a socket's path is limited to 108 bytes.
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="presentscope-", dir="/tmp"))
        log = Path(folder, "weston.log")
        stack.enter_context(running(
            ["weston", "--backend=x11-backend.so", "--use-pixman", "--no-config", "--idle-time=0",
             "--shell=kiosk-shell.so", f"--width={self.size}", f"--height={self.size}",
             "--socket=wayland-0", f"--log={log}"],
            env={"PATH": os.environ["PATH"], "XDG_RUNTIME_DIR": folder, **self.variables}))
        wait_until(Path(folder, "wayland-0").exists, log.read_text)
        return {"XDG_RUNTIME_DIR": folder, "WAYLAND_DISPLAY": "wayland-0"}

    @contextmanager
    def play(self, folder: Path, switches: str = "", settings: Optional[Mapping[str, object]] = {},
             env: Mapping[str, str] = {}) -> Iterator["Player"]:
        """Starts the app, with the layer unless `settings` is None, and waits until it has focus.

        When the block ends, the app is asked to exit, and must do so cleanly.
        """
        folder = Path(tempfile.mkdtemp(dir=folder, prefix="play"))
        variables = {
            "VK_ICD_FILENAMES": str(LAVAPIPE), "LP_NUM_THREADS": "0", "NODEVICE_SELECT": "1",
            "XDG_DATA_DIRS": str(BUILD / "share"), "PRESENTSCOPE_DIR": str(folder / "logs"),
            "PRESENTSCOPE_LOG": "debug", **SANITIZER_OPTIONS, **self.variables,
            "LD_PRELOAD": ":".join([*sanitizer_runtime(), str(driver_library())]),
        }
        if settings is not None:
            variables["PRESENTSCOPE"] = "1"
            variables |= {f"PRESENTSCOPE_{key.upper()}": str(settings[key]) for key in settings}
        command = [str(TOOLS / "answering-app"), f"window={self.window_system}",
                   f"size={self.size}", *switches.split()]
        with open(folder / "stderr", "w") as errors, running(
                command, env=os.environ | variables | dict(env), stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=errors, text=True, bufsize=1) as process:
            player = Player(self, process, folder)
            player.await_start()
            yield player
            player.finish()


@contextmanager
def desktop(window_system: str, size: int = SIZE) -> Iterator[Desktop]:
    with ExitStack() as stack:
        yield Desktop(stack, window_system, size)


class Player:
    """The running app. `app` has its lines so far; `logs` and `log` are for after its end."""

    def __init__(self, on: Desktop, process: subprocess.Popen, folder: Path) -> None:
        self.desktop, self.injector, self.process, self.folder = on, on.injector, process, folder
        self.app = Lines([])
        self.injections: list[Injection] = []
        self.logs: list[Log] = []
        self.other_output: list[str] = []
        self.reader = threading.Thread(target=self.read_output, daemon=True)
        self.reader.start()

    def read_output(self) -> None:
        for line in self.process.stdout or []:
            if line.startswith("{"):
                self.app.lines.append(json.loads(line))
            else:
                self.other_output.append(line)

    def messages(self) -> str:
        return (self.folder / "stderr").read_text(errors="replace") + "".join(self.other_output)

    def wait_until(self, condition: Callable[[], object]) -> None:
        wait_until(lambda: condition() or self.process.poll() is not None, self.messages)
        assert condition(), self.messages()

    @contextmanager
    def expecting(self, kind: str, **wanted: object) -> Iterator[None]:
        """After the block, waits for one more such line."""
        start = len(self.app.lines)
        yield
        self.wait_until(lambda: Lines(self.app.lines[start:]).of(kind, **wanted))

    def tell(self, command: str) -> None:
        assert self.process.stdin
        self.process.stdin.write(command + "\n")

    def pass_frames(self, count: int) -> None:
        with self.expecting("reached"):
            self.tell(f"frames {count}")

    def await_start(self) -> None:
        self.wait_until(lambda: self.app.of("reached"))
        if self.desktop.window_system == "wayland":
            self.wait_until(lambda: self.app.of("focus", has_focus=True))
        tasks = Path(f"/proc/{self.process.pid}/task")
        if any(name.read_text() == "ps-input\n" for name in tasks.glob("*/comm")):
            self.wait_until(lambda: "listening for input" in self.messages())
        # Weston learns where the pointer is only when it moves.
        with self.expecting("event", what="motion"):
            for offset in 1, 0:
                self.injector.move(self.desktop.size // 2 + offset, self.desktop.size // 2)
        self.pass_frames(3)

    def press(self, count: int = 1, rest_frames: int = 6) -> None:
        """Taps a key and clicks in turn, at any point of a frame, and rests after each."""
        for _ in range(count):
            time.sleep(random.uniform(0, 0.01))
            with self.expecting("press"):
                self.injections.append(self.injector.tap(["a", "click"][len(self.injections) % 2]))
            self.pass_frames(rest_frames)

    def presses(self) -> list[tuple[Injection, Line]]:
        """Each of those, with the app's line: the `frame` that read it, and its `answer`."""
        return list(zip(self.injections, self.app.of("press"), strict=True))

    def finish(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.messages()[-4000:]
        self.reader.join()
        assert INTERNAL_ERROR not in self.messages() and not self.other_output, self.messages()
        self.logs = [read_log(path) for path in self.folder.glob("logs/*.jsonl")]
        self.logs.sort(key=lambda log: log.header["monotonic_ns"])
        assert all(log.complete for log in self.logs)

    @property
    def log(self) -> Log:
        [log] = self.logs
        return log
