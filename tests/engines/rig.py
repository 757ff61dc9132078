"""Runs Debian 13's programs under the layer, each with that release's /usr and its lavapipe."""
import contextlib
import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from cli.command import COMMAND
from games.rig import TIMEOUT, Playing, start
from harness import Log, read_log
from harness.launch import ROOT
from harness.running import INTERNAL_ERROR
from input.rig import Desktop, wait_until

USR = ROOT / ".deps/engines/usr"
# Without root's capabilities, the layer sees only what it would for a user.
IN_DEBIAN_13 = ["bwrap", "--cap-drop", "ALL", "--dev-bind", "/", "/", "--ro-bind", str(USR), "/usr"]

RETROARCH_CONFIG = """
video_driver = "vulkan"
menu_driver = "rgui"
audio_driver = "null"
video_fullscreen = "true"
pause_nonactive = "false"
config_save_on_exit = "false"
"""
# These run until they are stopped.
GTK = ["gtk4-demo", "--run=entry_undo"]
MPV = ["mpv", "--no-config", "--vo=gpu-next", "--gpu-api=vulkan", "--gpu-sw", "--profile=fast",
       "--no-audio", "--osd-level=0", "--osc=no", "av://lavfi:testsrc=size=128x96:rate=30"]
RETROARCH = ["retroarch", "--menu", "--config", "retroarch.cfg"]
SUPERTUXKART = ["/usr/games/supertuxkart", "--render-driver=vulkan", "--no-sound", "--windowed",
                "--screensize=256x256"]


def summarize(log: Path, *flags: object, is_in_debian_13: bool = True) -> Any:
    """The main window's summary, made where the program's libraries are, as a user would."""
    command = [*IN_DEBIAN_13 * is_in_debian_13, COMMAND, "summary", "--json", *flags, log]
    found = json.loads(subprocess.run([str(word) for word in command], stdout=subprocess.PIPE,
                                      check=True, timeout=TIMEOUT).stdout)
    return found["windows"][found["main_window"] - 1]


@dataclass
class Program:
    """A program that is running. `log` is for after its end."""

    playing: Playing

    @property
    def folder(self) -> Path:
        return self.playing.folder

    @property
    def pid(self) -> int:
        """The program's own, not bubblewrap's. It is known from the first frame on."""
        [path] = self.folder.glob("logs/*.jsonl")
        return int(json.loads(path.read_text(errors="replace").partition("\n")[0])["pid"])

    @property
    def log(self) -> Log:
        [path] = self.folder.glob("logs/*.jsonl")
        return read_log(path)

    def frames(self) -> int:
        """Those in the log so far, which is written with a delay."""
        return sum(path.read_bytes().count(b'"type":"frame"')
                   for path in self.folder.glob("logs/*.jsonl"))

    def wait_for_frames(self, more: int) -> None:
        wanted = self.frames() + more
        wait_until(lambda: self.playing.process.poll() is not None or self.frames() >= wanted,
                   self.playing.output)
        assert self.frames() >= wanted, self.playing.output()

    def finish(self) -> int:
        """Waits for its end, and returns its status."""
        status = self.playing.process.wait(TIMEOUT)
        assert INTERNAL_ERROR not in self.playing.output(), self.playing.output()
        return status

    def stop(self) -> int:
        os.kill(self.pid, signal.SIGTERM)
        return self.finish()


@contextlib.contextmanager
def launch_in(on: Desktop, folder: Path, command: Sequence[object],
              settings: Mapping[str, object] = {}, env: Mapping[str, str] = {},
              through: Sequence[object] = ()) -> Iterator[Program]:
    """`folder` is also its home. `through` is a command to put first, such as a profiler."""
    (folder / "retroarch.cfg").write_text(RETROARCH_CONFIG)
    (folder / "fonts.conf").write_text(
        "<fontconfig><dir>/usr/share/fonts/truetype/dejavu</dir></fontconfig>")
    is_wayland = on.window_system == "wayland"
    variables = {
        "PATH": "/usr/bin", "HOME": str(folder), "LANG": "C.UTF-8",
        "XDG_DATA_DIRS": f"{COMMAND.parents[2] / 'share'}:/usr/share",
        "FONTCONFIG_FILE": str(folder / "fonts.conf"),
        "VK_ICD_FILENAMES": "/usr/share/vulkan/icd.d/lvp_icd.json", "LP_NUM_THREADS": "1",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "GSK_RENDERER": "vulkan", "GTK_A11Y": "none", "GSETTINGS_BACKEND": "memory",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        "QSG_RHI_BACKEND": "vulkan", "QSG_RENDER_LOOP": "threaded",
        "QT_QPA_PLATFORM": "wayland" if is_wayland else "xcb",
        "SDL_VIDEODRIVER": on.window_system,
        **on.variables, **env,
    }
    with start(folder, [*through, *IN_DEBIAN_13, *command], variables, settings) as playing:
        yield Program(playing)


def launch(on: Desktop, folder: Path, command: Sequence[object],
           settings: Mapping[str, object] = {},
           env: Mapping[str, str] = {}) -> "contextlib.AbstractContextManager[Program]":
    """Starts the command in a new folder under `folder`."""
    return launch_in(on, Path(tempfile.mkdtemp(dir=folder, prefix="program")), command, settings,
                     env)
