"""doctor, on real window systems and on the simulated display."""
import os
import shutil
import subprocess

import pytest

from cli.command import COMMAND, ROOT, words
from harness import environment
from harness.launch import LAVAPIPE
from real.programs import XVFB


def doctor(*wrapper, program=COMMAND, status=0, **variables):
    done = subprocess.run([*wrapper, program, "doctor"], capture_output=True, text=True,
                          env={**os.environ, "VK_ICD_FILENAMES": str(LAVAPIPE), **variables},
                          timeout=120, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return " ".join(done.stdout.split())


def test_weston(tmp_path):
    output = doctor(ROOT / "tools/headless", TMPDIR=str(tmp_path))
    assert "Wayland source wayland: latency to first pixel out" in output
    assert "64-bit" in output and "llvmpipe" in output
    assert not list(tmp_path.iterdir())


def test_x11_without_display_times():
    output = doctor(*XVFB)
    assert "X11 source none" in output and "For more: run the app as a Wayland client" in output


@pytest.mark.parametrize("profile, answer", [
    ("spec", "source present_timing: latency to first pixel visible"),
    ("mesa-xwayland", "source present_timing: latency to leaving the present queue"),
    ("wait1", "source present_wait: latency to the end of a present wait (an estimate)")])
def test_the_answer_is_the_layers_own(tmp_path, profile, answer):
    variables = environment(tmp_path, profile, layer=False, virtual=False) | {"DISPLAY": ""}
    output = words("doctor", env=os.environ | variables)
    assert answer in output and "Simulated display" in output


def test_a_compositor_that_is_gone(tmp_path):
    assert "does not answer" in doctor(XDG_RUNTIME_DIR=str(tmp_path), WAYLAND_DISPLAY="gone")


def test_problems_are_named(tmp_path):
    assert "no Vulkan driver" in doctor(status=1, VK_ICD_FILENAMES=str(tmp_path / "none.json"))
    assert "PRESENTSCOPE_DISABLE is set" in doctor(status=1, PRESENTSCOPE_DISABLE="1")
    assert "not a folder" in doctor(status=1, PRESENTSCOPE_DIR=f"{COMMAND}/logs")
    assert "PRESENTSCOPE_FPS=fast is ignored" in doctor(PRESENTSCOPE_FPS="fast")


def test_a_manifest_without_its_library(tmp_path):
    (tmp_path / "bin").mkdir()
    shutil.copytree(COMMAND.parents[2] / "share", tmp_path / "share")
    output = doctor(program=shutil.copy(COMMAND, tmp_path / "bin"), status=1, HOME=str(tmp_path),
                    XDG_DATA_HOME="", XDG_DATA_DIRS=str(tmp_path))
    assert "its library is missing" in output


def test_the_command_needs_no_graphics_library():
    libraries = subprocess.run(["ldd", COMMAND], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in libraries
    assert not any(name in libraries for name in ("vulkan", "wayland", "xcb", "cjson"))
