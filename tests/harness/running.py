"""One run of a program on the simulated display."""
import itertools
import os
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, Mapping, Optional, Sequence, Union

from .launch import APP, environment
from .logs import Line, Lines, Log, parse_lines, read_log

INTERNAL_ERROR = "presentscope: internal error"
STALLED_WRITE = "presentscope: writing the log has stalled"
NO_RECORD = re.compile(r"VK_ERROR_OUT_OF_HOST_MEMORY from .*&(instance|device)->handle\)")


class CreationRefused(AssertionError):
    """The app could not create its instance or its device, for lack of memory."""


def without_stalled_write(output: str) -> str:
    """In real time, a busy disk or CPU can earn any run this warning."""
    return re.sub(f"{STALLED_WRITE}.*\n", "", output)


@dataclass
class Run:
    folder: Path
    app: Lines
    truth: Lines
    messages: list[str]
    logs: list[Log]
    status: int

    @property
    def log(self) -> Log:
        assert len(self.logs) == 1
        return self.logs[0]

    def pairs(self) -> list[tuple[Line, Line]]:
        """Each frame of the log with what really happened to it."""
        heights = {line["swapchain"]: line["height"] for line in self.log.swapchains}
        truth = {(line["height"], line["frame"]): line for line in self.truth.of("present")}
        return [(frame, truth[heights[frame["swapchain"]], frame["frame"]])
                for frame in self.log.frames]

    def shown(self) -> list[Line]:
        return self.truth.of("present", shown=True)


def run(folder: Path, app: Union[str, Sequence[object]] = "", display: str = "",
        settings: Mapping[str, object] = {}, *, env: Mapping[str, str] = {},
        status: Optional[int] = 0, warnings: Optional[int] = 0, accounted: bool = True,
        timeout: float = 60, program: Path = APP, argv0: Optional[str] = None,
        **launch: Any) -> Run:
    """Runs the scripted app with these switches, or a command, in a new folder under `folder`.

    Checks the exit status, that stderr has only `warnings` lines of the layer's (None allows any of
    either), the logs' form, and, if `accounted`, that the log has every present that reached the
    display. Other keywords are those of `environment`.
    """
    folder = Path(tempfile.mkdtemp(dir=folder, prefix="run"))
    if isinstance(app, str) and "mesa-x" in display:
        app = f"surface=xcb {app}"
    command = [str(word) for word in ([program, *app.split()] if isinstance(app, str) else app)]
    variables = environment(folder, display, settings, **launch) | dict(env)
    print(shlex.join(["env", *(f"{k}={v}" for k, v in variables.items()), *command])
          .encode(errors="replace").decode())
    done = subprocess.run([command[0] if argv0 is None else argv0, *command[1:]],
                          executable=command[0], env=os.environ | variables, capture_output=True,
                          timeout=timeout, stdin=subprocess.DEVNULL, cwd=folder)
    # Validation complains on stdout, among the app's JSON lines.
    output = done.stdout.decode().splitlines(keepends=True)
    errors = done.stderr.decode(errors="replace")
    if not launch.get("virtual", True):
        errors = without_stalled_write(errors)
    errors += "".join(line for line in output if not line.startswith("{"))
    if NO_RECORD.search(errors):
        raise CreationRefused(errors)
    assert status in (None, done.returncode), f"status {done.returncode}: {errors}"
    messages = [line for line in errors.splitlines() if not line.startswith("Selected GPU")]
    assert all(line.startswith("presentscope: ") for line in messages), errors
    assert INTERNAL_ERROR not in errors, errors
    assert warnings in (None, len(messages)), errors

    truth = folder / "truth.jsonl"
    # An exit can end another thread in the middle of a line.
    true_lines = truth.read_text().rpartition("\n")[0] if truth.exists() else ""
    result = Run(folder, Lines(parse_lines("".join(output))),
                 Lines(parse_lines(true_lines)), messages,
                 [read_log(path) for path in sorted(folder.glob("logs/*.jsonl"))],
                 done.returncode)
    if accounted and launch.get("layer", True):
        totals = result.app.of("total")
        presents = (sum(total["presents"] for total in totals) if totals
                    else len(result.truth.of("present")))
        assert result.log.complete
        assert len(result.log.frames) + result.log.lost == presents
    return result


def fail_each_allocation(runner: Callable[..., Run], *arguments: Any,
                         **options: Any) -> Iterator[Run]:
    """Fails each of the layer's allocations in a run of its own, and then none.

    Only the records of the instance and of the device may end the app. Those runs are left out.
    """
    refusals = 0
    for doomed in itertools.count(1):
        try:
            result = runner(*arguments, faults={"allocation": doomed}, warnings=None,
                            accounted=False, **options)
        except CreationRefused:
            refusals += 1
            continue
        yield result
        if not result.app.of("fault"):
            break
    assert refusals == 2
