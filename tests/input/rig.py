"""Runs the answering app on a private X server, or on Weston inside one, and sends it input."""
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Optional

from harness import BUILD, Log, read_log
from harness.launch import LAVAPIPE, driver_library, sanitizer_runtime
from harness.logs import Line, Lines
from harness.running import INTERNAL_ERROR
from real.test_windows import SANITIZERS

from .injector import Injection, Injector

TOOLS = BUILD / "tests/input"
WINDOW_SYSTEMS = ["wayland", "x11"]
SIZE = 128
PATIENCE_SECONDS = 40


def sanitizer_variables() -> dict[str, str]:
    libraries = [*sanitizer_runtime(), str(driver_library())]
    return SANITIZERS | {"LD_PRELOAD": ":".join(libraries)}


def wait_until(condition: Callable[[], object], what: Callable[[], str]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, what()
        time.sleep(0.002)


def is_asleep(task: Path) -> bool:
    """Once a thread that was sent something sleeps again, it has dealt with that."""
    return (task / "stat").read_text().rpartition(") ")[2].startswith("S")


@contextmanager
def running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            # Killed outright, a server would leave its socket behind.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)
            process.kill()


class Desktop:
    """`variables` lead a program to it, and `injector` is its keyboard and mouse.

    Its kind is "x11", or what runs inside that server: "wayland" (Weston), "sway" or "xwayland".
    """

    def __init__(self, stack: ExitStack, kind: str, size: int) -> None:
        self.window_system = "x11" if kind in ("x11", "xwayland") else "wayland"
        self.kind, self.size = kind, size
        server = stack.enter_context(running(
            ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size * 2}x{size * 2}x24", "-nolisten",
             "tcp", "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))
        assert server.stdout
        self.x_display = ":" + server.stdout.readline().strip()
        self.injector = Injector(self.x_display)
        stack.callback(self.injector.close)
        self.injector.move(size // 2, size // 2)
        self.variables = {"DISPLAY": self.x_display}
        if kind != "x11":
            self.variables = self.start_compositor(stack)

    def start_compositor(self, stack: ExitStack) -> dict[str, str]:
        # Not under TMPDIR: a socket's path is limited to 108 bytes.
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        variables = {"PATH": os.environ["PATH"], "XDG_RUNTIME_DIR": folder, **self.variables}
        command = ["weston", "--backend=x11-backend.so", "--use-pixman", "--no-config",
                   "--idle-time=0", "--shell=kiosk-shell.so", f"--width={self.size}",
                   f"--height={self.size}", *["--xwayland"] * (self.kind == "xwayland")]
        account = {}
        if self.kind == "sway":
            command = ["sway", "--config", "config"]
            variables |= {"WLR_BACKENDS": "x11", "WLR_RENDERER": "pixman"}
            Path(folder, "config").write_text(
                "xwayland disable\nswaybg_command -\ndefault_border none\n"
                f"output * resolution {self.size}x{self.size}\n")
            if os.geteuid() == 0:  # Sway refuses to run as root.
                account = {"user": "nobody", "group": "nogroup"}
                shutil.chown(folder, account["user"], account["group"])

        log = Path(folder, "log")
        output = stack.enter_context(log.open("w"))
        self.compositor = stack.enter_context(running(command, env=variables, cwd=folder,
                                                      stdout=output, stderr=output, **account))
        wait_until(lambda: list(Path(folder).glob("wayland-?")), log.read_text)
        if self.kind == "xwayland":
            announcement = re.compile(r"listening on display (:\d+)\n")
            wait_until(lambda: announcement.search(log.read_text()), log.read_text)
            return {"DISPLAY": announcement.findall(log.read_text())[0]}
        return {"XDG_RUNTIME_DIR": folder,
                "WAYLAND_DISPLAY": next(Path(folder).glob("wayland-?")).name}

    def environment(self, folder: Path, settings: Optional[Mapping[str, object]]) -> dict[str, str]:
        variables = {
            "VK_ICD_FILENAMES": str(LAVAPIPE), "LP_NUM_THREADS": "0", "NODEVICE_SELECT": "1",
            "XDG_DATA_DIRS": str(BUILD / "share"), "PRESENTSCOPE_DIR": str(folder / "logs"),
            "PRESENTSCOPE_LOG": "debug", **sanitizer_variables(), **self.variables,
        }
        if settings is not None:
            variables["PRESENTSCOPE"] = "1"
            variables |= {f"PRESENTSCOPE_{key.upper()}": str(settings[key]) for key in settings}
        return variables

    @contextmanager
    def play(self, folder: Path, switches: str = "", settings: Optional[Mapping[str, object]] = {},
             env: Mapping[str, str] = {}) -> Iterator["Player"]:
        """Starts the app, with the layer unless `settings` is None, and waits until it has focus.

        When the block ends, the app is asked to exit, and must do so cleanly.
        """
        folder = Path(tempfile.mkdtemp(dir=folder, prefix="play"))
        variables = self.environment(folder, settings)
        command = [str(TOOLS / "answering-app"), f"window={self.window_system}",
                   f"size={self.size}", *switches.split()]
        with open(folder / "stderr", "w") as errors, running(
                command, env=os.environ | variables | dict(env), stdin=subprocess.PIPE,
                stdout=subprocess.PIPE, stderr=errors, bufsize=1) as process:
            player = Player(self, process, folder)
            player.await_start()
            yield player
            player.finish()


@contextmanager
def desktop(kind: str, size: int = SIZE) -> Iterator[Desktop]:
    with ExitStack() as stack:
        yield Desktop(stack, kind, size)


class Player:
    """The running app. `app` has its lines so far; `logs` and `log` are for after its end."""

    def __init__(self, on: Desktop, process: "subprocess.Popen[str]", folder: Path) -> None:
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
        def holds() -> object:
            has_ended = self.process.poll() is not None
            found = condition()
            assert found or not has_ended, self.messages()[-2000:]
            return found

        wait_until(holds, lambda: self.messages()[-2000:])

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
        """Frames go on while the layer's listener waits for a CPU, so that is awaited too."""
        with self.expecting("reached"):
            self.tell(f"frames {count}")
        self.wait_until(lambda: (listener := self.listener()) is None or is_asleep(listener))

    def listener(self) -> Optional[Path]:
        for name in Path(f"/proc/{self.process.pid}/task").glob("*/comm"):
            with suppress(OSError):  # The thread has just ended.
                if name.read_text() == "presentscope-in\n":
                    return name.parent
        return None

    def move(self, x: int, y: int) -> Injection:
        """Moves the pointer, and waits until the app has seen it there."""
        with self.expecting("event", what="motion", code=x):
            return self.injector.move(x, y)

    def await_start(self) -> None:
        self.wait_until(lambda: self.app.of("reached"))
        if self.desktop.kind != "x11":
            self.wait_until(lambda: self.app.of("focus", has_focus=True))
        if self.listener():
            self.wait_until(lambda: "listening for input" in self.messages())
            self.await_listening(True)
        self.await_pointer()
        self.pass_frames(3)

    def await_pointer(self) -> None:
        """Weston finds the pointer only when it moves, and only in a window that it has painted."""
        middle, offsets = self.desktop.size // 2, itertools.cycle([0, 1])
        # Under Xwayland, the window's frame shifts it by an amount that varies.
        place = {} if self.desktop.kind == "xwayland" else {"code": middle + 1}

        def has_followed() -> object:
            if not self.app.of("event", what="motion", **place):
                self.injector.move(middle + 1, middle + next(offsets))
                self.pass_frames(1)
            return self.app.of("event", what="motion", **place)

        self.wait_until(has_followed)
        if place:
            self.move(middle, middle)

    def await_listening(self, has_focus: bool) -> None:
        """Until the layer has seen the app gain or lose the focus."""
        self.wait_until(lambda: has_focus == (self.messages().rfind("the app has focus") >
                                              self.messages().rfind("the app has lost focus")))

    def logged(self, text: str) -> int:
        """How often this is in the logs so far."""
        return sum(path.read_bytes().count(text.encode())
                   for path in self.folder.glob("logs/*.jsonl"))

    def await_marks(self, count: int) -> None:
        self.wait_until(lambda: self.logged('"type":"mark"') >= count)

    def press(self, count: int = 1, rest_frames: int = 6) -> None:
        """Taps a key and clicks in turn, at any point of a frame, and rests after each."""
        for _ in range(count):
            time.sleep(random.uniform(0, 0.01))
            name, what = [("a", "key"), ("click", "button")][len(self.injections) % 2]
            with self.expecting("press"), self.expecting("event", what=what, down=0):
                self.injections.append(self.injector.tap(name))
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
