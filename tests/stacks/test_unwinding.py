"""The unwinder at every instruction, against the calls that the processor really made."""
import json
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, sanitizer

pytestmark = pytest.mark.skipif(bool(sanitizer()) or platform.machine() != "x86_64",
                                reason="it steps through x86-64 code and reads its own stack")

SUBJECT = Path(__file__).with_name("subject.c")
FOR_WINDOWS = ["-nostdlib", "-s", "-Wl,-e,subject,--file-alignment,4096"]


def step_through(library, compiler, *flags):
    """The stepper itself fails on a false call, and on a fault with damaged or unmapped tables."""
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    subprocess.run([compiler, "-shared", "-o", library, SUBJECT, *flags], check=True)
    counts = json.loads(subprocess.check_output([BUILD / "tests/stacks/stepper", library]))
    assert counts["steps"] > 1000
    return counts


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-O2 -fomit-frame-pointer", "-O2 -fno-omit-frame-pointer", "-O0",
    "-O2 -fcf-protection -fstack-clash-protection -s"])
def test_every_instruction_of_a_library(tmp_path, compiler, flags):
    counts = step_through(tmp_path / "subject.so", compiler, "-fPIC", *flags.split())
    assert counts["complete"] == counts["steps"]
    # Without a frame pointer, the frames whose size varies are cut.
    assert counts["complete_asleep"] > counts["sleeps"] / 2


def test_code_without_tables_is_cut(tmp_path):
    counts = step_through(tmp_path / "subject.so", "gcc", "-fPIC", "-O2",
                          "-fno-asynchronous-unwind-tables")
    assert counts["complete"] == 0


@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_every_instruction_of_a_windows_library(tmp_path, level):
    counts = step_through(tmp_path / "subject.dll", "x86_64-w64-mingw32-gcc", level, *FOR_WINDOWS,
                          "-lgcc")
    # MinGW's probe of a large frame pushes registers, and has no table to say so.
    assert counts["complete"] > 0.9 * counts["steps"]


@pytest.mark.parametrize("level", ["-O2", "-O0"])
def test_every_instruction_of_a_windows_library_from_clang(tmp_path, level):
    """Unlike MinGW, it is there wherever the project can be built."""
    counts = step_through(tmp_path / "subject.dll", "clang", "--target=x86_64-w64-mingw32",
                          "-fuse-ld=lld", "-ffreestanding", "-fasynchronous-unwind-tables",
                          "-mno-stack-arg-probe", level, *FOR_WINDOWS)
    assert counts["complete"] == counts["steps"]
