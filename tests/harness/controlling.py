"""An app that runs in real time while a test drives it with `presentscope ctl`."""
import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Optional, Sequence, TypeVar, Union

import pytest

from .launch import APP, BUILD, environment
from .logs import Log, read_log
from .running import INTERNAL_ERROR, without_stalled_write

# The build for ThreadSanitizer has no command, so it borrows that of the plain one beside it.
COMMAND = (BUILD if (BUILD / "tools").exists() else BUILD.parent / "gcc"
           ) / "tools/presentscope/presentscope"
needs_command = pytest.mark.skipif(not COMMAND.exists(), reason="the command has not been built")
Found = TypeVar("Found")


def wait_for(find: Callable[[], Optional[Found]], seconds: float = 30) -> Found:
    """Returns the first result that is true."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


def command(*arguments: object, status: Optional[int] = 0,
            **options: Any) -> "subprocess.CompletedProcess[str]":
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=60, check=False, **options)
    assert status in (None, done.returncode), (done.returncode, done.stderr)
    return done


def sockets() -> list[Path]:
    return list(Path(os.environ["XDG_STATE_HOME"]).glob("presentscope-control/*.sock"))


def black_boxes(pid: int) -> list[Path]:
    return list(Path("/dev/shm").glob(f"presentscope-box1-{pid}-*"))


@dataclass
class Controlled:
    pid: int
    folder: Path

    def ctl(self, *arguments: object, status: Optional[int] = 0) -> str:
        """Returns stdout, or stderr if it is meant to fail."""
        done = command("ctl", "--pid", self.pid, *arguments, status=status)
        return done.stderr if status else done.stdout

    def status(self) -> Any:
        return json.loads(self.ctl("--json", "status"))

    def log_of(self, verb: str) -> Log:
        """The log of a stop or a save, which is whole by the time that its path is printed."""
        log = read_log(Path(self.ctl(verb).rstrip("\n")))
        assert log.complete
        return log

    def await_lines(self, count: int) -> None:
        """Until the running capture's log has this many frames that are presented from now on."""
        now = time.monotonic_ns()
        path = Path(wait_for(lambda: self.status().get("log")))
        begins = re.compile(rb'"present_begin_ns":(\d+)')
        wait_for(lambda: sum(int(at) > now for at in begins.findall(path.read_bytes())) >= count)

    def stderr(self) -> str:
        return (self.folder / "stderr").read_text()

    def messages(self) -> list[str]:
        return without_stalled_write(self.stderr()).splitlines()

    def suspend(self) -> None:
        os.kill(self.pid, signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED)


@contextmanager
def started(folder: Path, app: Union[str, Sequence[object]], variables: Mapping[str, str],
            has_socket: bool = True) -> Iterator[Controlled]:
    """The app is killed afterwards."""
    words = [str(word) for word in ([APP, *app.split()] if isinstance(app, str) else app)]
    folder.mkdir(exist_ok=True)
    before = set(sockets())
    with (folder / "stderr").open("wb") as errors, subprocess.Popen(
            words, env=os.environ | dict(variables), stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=errors) as process:
        try:
            # Its mode is set once it listens.
            wait_for(lambda: not has_socket or any(
                path.stat().st_mode & 0o777 == 0o600 for path in set(sockets()) - before))
            yield Controlled(process.pid, folder)
        finally:
            process.kill()
            for path in black_boxes(process.pid):
                path.unlink(missing_ok=True)
    said = (folder / "stderr").read_text()
    assert INTERNAL_ERROR not in said and "Sanitizer" not in said, said


@contextmanager
def simulated(folder: Path, app: str = "", display: str = "hz=200",
              settings: Mapping[str, object] = {}, **launch: Any) -> Iterator[Controlled]:
    """The scripted app on the simulated display, once it presents, and for longer than any test."""
    variables = environment(folder, display, {"control": 1, **settings}, virtual=False, **launch)
    truth = folder / "truth.jsonl"
    with started(folder, f"frames=60000 {app}", variables) as running:
        wait_for(lambda: truth.exists() and b'"present"' in truth.read_bytes())
        yield running
