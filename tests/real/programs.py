"""Runs Debian's own Vulkan programs on lavapipe, each in a private Weston or Xvfb."""
import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

import pytest

from bench.stack import SYSTEM
from harness import Log, read_log
from harness.launch import ROOT
from harness.running import INTERNAL_ERROR, without_stalled_write

WESTON = [str(ROOT / "tools/headless")]
LAVAPIPE = ":".join(map(str, SYSTEM.glob("icd.d/lvp_icd*.json")))
FIFO, MAILBOX = 2, 1


def vkcube(frames: int, mode: int = FIFO) -> list[str]:
    """The Wayland one. Vulkan-Tools had a vkcube for each window system until it gained --wsi."""
    name = ["vkcube-wayland"] if shutil.which("vkcube-wayland") else ["vkcube", "--wsi", "wayland"]
    size = ["--width", "128", "--height", "128"]
    return [*name, *size, "--c", str(frames), "--present_mode", str(mode)]


def run(command: list[Any], variables: dict[str, str], timeout: float = 60, **options: Any) -> str:
    """Returns what the command printed. It must succeed, and nothing that it starts outlives it."""
    with subprocess.Popen(
        command, env={**os.environ, "VK_ICD_FILENAMES": LAVAPIPE, **variables},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        errors="replace", start_new_session=True, **options,
    ) as process:
        try:
            output, _ = process.communicate(timeout=timeout)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, f"{command} ended with {process.returncode}:\n{output[-4000:]}"
    assert INTERNAL_ERROR not in output, output[-4000:]
    return without_stalled_write(output)


def unavailable(reason: str) -> None:
    """A user may lack a part of the set-up; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def only_log(folder: Path) -> Log:
    """The folder's one log, which must be whole and valid."""
    [path] = folder.glob("*.jsonl")
    log = read_log(path)
    assert log.complete
    return log
