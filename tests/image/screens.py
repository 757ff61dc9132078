"""Real servers whose pixels can be read back, and vkcube on them with a chosen stack of layers."""
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence

from PIL import Image, ImageGrab

from bench import stack
from harness import BUILD, VKCUBE_FAULTS
from harness.launch import LAVAPIPE, validation_prefix
from harness.logs import Lines, parse_lines
from harness.running import without_stalled_write
from input.rig import PATIENCE_SECONDS, desktop, running, wait_until
from real.programs import vkcube

NO_DESKTOP = ("[shell]\npanel-position=none\nbackground-color=0xff000000\n"
              "startup-animation=none\nclose-animation=none\n")


@dataclass
class Screen:
    variables: dict[str, str]
    grab: Callable[[], Image.Image]


@contextmanager
def weston(width: int, height: int, renderer: str = "pixman") -> Iterator[Screen]:
    # Not under TMPDIR: a socket's path is limited to 108 bytes.
    with tempfile.TemporaryDirectory(prefix="presentscope-", dir="/tmp") as name:
        folder = Path(name)
        variables = {"XDG_RUNTIME_DIR": name, "WAYLAND_DISPLAY": "wayland-0"}
        bare = {"PATH": os.environ["PATH"], "LIBGL_ALWAYS_SOFTWARE": "1", **variables}
        (folder / "weston.ini").write_text(NO_DESKTOP)

        def grab() -> Image.Image:
            subprocess.run("weston-screenshooter", env=bare, cwd=folder, check=True,
                           timeout=PATIENCE_SECONDS)
            [path] = folder.glob("*.png")
            picture = Image.open(path).convert("RGB")
            path.unlink()
            return picture

        with running(["weston", "--backend=headless-backend.so", f"--use-{renderer}", "--debug",
                      "--idle-time=0", f"--width={width}", f"--height={height}",
                      "--socket=wayland-0", f"--config={name}/weston.ini", f"--log={name}/log"],
                     env=bare, stderr=subprocess.DEVNULL):
            wait_until((folder / "wayland-0").exists, (folder / "log").read_text)
            yield Screen(variables, grab)


def grab_x11(display: str) -> Image.Image:
    return ImageGrab.grab(xdisplay=display).convert("RGB")


@contextmanager
def xvfb(side: int) -> Iterator[Screen]:
    with desktop("x11", side // 2) as started:
        yield Screen(started.variables, lambda: grab_x11(started.x_display))


def disguise() -> stack.Layer:
    return stack.shim("disguise") | {"library_path": str(BUILD / "tests/image/libdisguise.so")}


def validation() -> tuple[stack.Layer, dict[str, str]]:
    """The layer, and the variables that make it check synchronization."""
    prefix = validation_prefix()
    [manifest] = prefix.glob("share/vulkan/explicit_layer.d/*validation.json")
    library = {"library_path": str(prefix / "lib/libVkLayer_khronos_validation.so")}
    return stack.from_manifest(manifest) | library, VKCUBE_FAULTS | {
        "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
        "VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING": "false",
        "LD_PRELOAD": f"{prefix}/lib/libstdc++.so.6:{prefix}/lib/libvulkan.so.1"}


@dataclass
class Cube:
    screen: Screen
    process: subprocess.Popen
    folder: Path

    def output(self) -> str:
        return (self.folder / "output").read_text(errors="replace")

    def complaints(self) -> list[str]:
        return [line for line in without_stalled_write(self.output()).splitlines()
                if not line.startswith(("{", "Selected ", "Can't find our preferred formats"))]

    def logged(self) -> Lines:
        """The whole lines that are on disk so far."""
        return Lines([line for path in self.folder.glob("*.jsonl")
                      for line in parse_lines(path.read_text().rpartition("\n")[0])])

    def await_picture(self, condition: Callable[[Image.Image], object]) -> Image.Image:
        return await_picture(self.screen.grab, condition, self.folder, self.output)


def await_picture(grab: Callable[[], Image.Image], condition: Callable[[Image.Image], object],
                  folder: Path, output: Callable[[], str]) -> Image.Image:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition(picture := grab()):
        if time.monotonic() > deadline:
            picture.save(folder / "last.png")
            raise AssertionError(f"see {folder / 'last.png'}\n{output()[-4000:]}")
        time.sleep(0.05)
    return picture


@contextmanager
def cube(screen: Screen, folder: Path, size: tuple[int, int], variables: Mapping[str, object],
         beneath: Sequence[stack.Layer] = (), validate: bool = False,
         flags: Sequence[str] = ()) -> Iterator[Cube]:
    """Runs vkcube under our layer and those beneath it, until the block ends."""
    program = vkcube(10 ** 6) if "WAYLAND_DISPLAY" in screen.variables else ["vkcube"]
    checker, checks = validation() if validate else ({}, {})
    layers = [stack.presentscope(), *[checker][:validate], *beneath]
    environment = {
        **os.environ, **stack.environment(folder, layers), **checks, **screen.variables,
        "VK_ICD_FILENAMES": str(LAVAPIPE), "LP_NUM_THREADS": "0", "PRESENTSCOPE_FPS": "20",
        "XDG_RUNTIME_DIR": screen.variables.get("XDG_RUNTIME_DIR", str(folder)),
        **{name: str(value) for name, value in variables.items()}}
    with open(folder / "output", "w") as output, running(
            ["stdbuf", "-oL", *program, *flags, "--width", str(size[0]), "--height", str(size[1]),
             "--gpu_number", "0"],  # Newer ones choose only a GPU whose first family presents.
            env=environment, stdout=output, stderr=output) as process:
        started = Cube(screen, process, folder)
        yield started
        assert process.poll() is None, started.output()
