"""Runs our Direct3D game under Debian's Wine and DXVK, on lavapipe and a private Xvfb."""
import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from harness import BUILD, Log, read_log
from harness.launch import LAVAPIPE, ROOT
from harness.logs import Line, Lines, parse_lines
from harness.running import INTERNAL_ERROR

SOURCES = Path(__file__).resolve().parent / "direct3d"
NO_DIALOGS = "mscoree,mshtml,winedbg.exe="
TIMEOUT = 90


@dataclass(frozen=True)
class Release:
    """A Wine with a DXVK. `prefix` is made once, and copied for each session."""

    wine: list[str]
    server: list[str]
    dxvk: Path
    prefix: Path
    driver: Path = LAVAPIPE


OLD = Release(["wine"], ["wineserver"], ROOT / ".deps/dxvk/usr/lib/dxvk/wine64",
              ROOT / ".deps/wine-prefix")
# These need a newer C library, loader and lavapipe too, so they get a whole /usr of their own.
NEW_USR = ROOT / ".deps/new-wine/usr"
IN_NEW_USR = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", str(NEW_USR), "/usr"]
NEW = Release([*IN_NEW_USR, "/usr/lib/x86_64-linux-gnu/wine/wine"],
              [*IN_NEW_USR, "/usr/lib/x86_64-linux-gnu/wine/wineserver"],
              NEW_USR / "lib/dxvk/wine64", ROOT / ".deps/new-wine-prefix",
              Path("/usr/share/vulkan/icd.d/lvp_icd.json"))


def build_game() -> Path:
    game = BUILD / "tests/games/game.exe"
    changed = max(source.stat().st_mtime for source in SOURCES.iterdir())
    if not game.exists() or game.stat().st_mtime < changed:
        game.parent.mkdir(exist_ok=True)
        subprocess.run(["x86_64-w64-mingw32-gcc", "-O1", "-Wall", "-Wextra", "-Werror", "-o", game,
                        *SOURCES.glob("*.c"), "-ld3d9", "-ld3d11", "-ld3d12", "-ldxgi", "-ldxguid"],
                       check=True)
    return game


def simulated_display(switches: str) -> dict[str, str]:
    """Variables that put it beneath the game, in real time. Wine 8 cannot use maintenance1."""
    return {"VK_INSTANCE_LAYERS": "VK_LAYER_PRESENTSCOPE_simulated_display",
            "VK_LAYER_PATH": str(BUILD / "tests/display"),
            "SIMULATED_DISPLAY": f"{switches} no_maintenance1"}


def raw_clock_offset() -> int:
    """What to add to Wine's performance counter, CLOCK_MONOTONIC_RAW, to get the log's clock."""
    samples = [(time.monotonic_ns(), time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW),
                time.monotonic_ns()) for _ in range(5)]
    before, raw, _ = min(samples, key=lambda sample: sample[2] - sample[0])
    return before - raw


@dataclass
class Played:
    """A finished run. The game's own times are on the log's clock."""

    folder: Path
    game: Lines
    output: str
    logs: list[Log]

    @property
    def log(self) -> Log:
        assert len(self.logs) == 1, self.output
        return self.logs[0]

    @property
    def messages(self) -> list[str]:
        return [line for line in self.output.splitlines() if line.startswith("presentscope: ")]

    def pairs(self) -> list[tuple[Line, Line]]:
        """Each frame as the game saw it, and as the layer did."""
        assert len(self.game.of("frame")) == len(self.log.frames)
        return list(zip(self.game.of("frame"), self.log.frames))


@dataclass
class Playing:
    """A game that is running."""

    folder: Path
    process: "subprocess.Popen[bytes]"
    variables: dict[str, str]

    def output(self) -> str:
        return (self.folder / "stderr").read_text(errors="replace")

    def frames(self) -> int:
        return (self.folder / "stdout").read_text(errors="replace").count('"type":"frame"')

    def wait_for_frames(self, more: int) -> None:
        """Returns when the game has drawn so many more frames."""
        wanted, deadline = self.frames() + more, time.monotonic() + TIMEOUT
        while self.frames() < wanted:
            assert self.process.poll() is None and time.monotonic() < deadline, self.output()
            time.sleep(0.01)

    def xdotool(self, *words: str) -> None:
        """Without a window manager, keys go to the window that is under the pointer."""
        subprocess.run(["xdotool", "mousemove", "20", "20", *words], env=self.variables, check=True,
                       timeout=TIMEOUT)

    def finish(self) -> Played:
        status = self.process.wait(TIMEOUT)
        assert status == 0, f"status {status}: {self.output()}"
        assert INTERNAL_ERROR not in self.output(), self.output()
        offset = raw_clock_offset()
        lines = (self.folder / "stdout").read_text(errors="replace").splitlines()
        own = parse_lines("\n".join(line for line in lines if line.startswith('{"type"')))
        return Played(
            self.folder,
            Lines([{key: value + offset if key.endswith("_ns") else value
                    for key, value in line.items()} for line in own]),
            self.output() + "\n".join(line for line in lines if not line.startswith('{"type"')),
            [read_log(path) for path in sorted(self.folder.glob("logs/*.jsonl"))])


@contextlib.contextmanager
def start(folder: Path, command: Sequence[object], variables: Mapping[str, str],
          settings: Mapping[str, object] = {}, layer: bool = True) -> Iterator[Playing]:
    """Starts any command in `folder`. Its logs go to folder/logs."""
    variables = {
        **os.environ,
        "NODEVICE_SELECT": "1",
        "VK_ICD_FILENAMES": str(LAVAPIPE),
        "XDG_DATA_DIRS": str(BUILD / "share"),
        "PRESENTSCOPE_DIR": str(folder / "logs"),
        **({"PRESENTSCOPE": "1"} if layer else {}),
        **{f"PRESENTSCOPE_{key.upper()}": str(value) for key, value in settings.items()},
        **variables,
    }
    # Wine's services inherit the output and outlive the game, so a pipe would never end.
    with open(folder / "stdout", "ab") as stdout, open(folder / "stderr", "ab") as stderr:
        process = subprocess.Popen([str(word) for word in command], env=variables, cwd=folder,
                                   stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr,
                                   start_new_session=True)
    try:
        yield Playing(folder, process, variables)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@dataclass
class Wine:
    """A prefix, and the game."""

    variables: dict[str, str]
    game: Path
    release: Release

    def start(self, folder: Path, switches: str = "", settings: Mapping[str, object] = {}, *,
              env: Mapping[str, str] = {}, name: str = "game.exe", launch: str = "",
              through: Sequence[object] = (), layer: bool = True,
              dxvk: bool = True) -> "contextlib.AbstractContextManager[Playing]":
        """Starts the game as `name` in a new folder. `through` is a command to put before Wine."""
        folder = Path(tempfile.mkdtemp(dir=folder, prefix="game"))
        for copy in {"game.exe", name}:
            shutil.copy(self.game, folder / copy)
        # DXVK's DXGI cannot present for Wine's own Direct3D 12.
        libraries = ["d3d9", "d3d11", "dxgi"] if dxvk and "api=12" not in switches else []
        for library in libraries:
            (folder / f"{library}.dll").symlink_to(self.release.dxvk / f"{library}.dll.so")
        overrides = "".join(f"{library}=n;" for library in libraries) + NO_DIALOGS
        command = [*through, *self.release.wine, name, *switches.split(),
                   *[f"launch={launch}"] * bool(launch)]
        return start(folder, command, {**self.variables, "WINEDLLOVERRIDES": overrides, **env},
                     settings, layer)

    def play(self, *arguments, **options) -> Played:  # type: ignore[no-untyped-def]
        """Runs the game to its end. The arguments are those of `start`."""
        with self.start(*arguments, **options) as playing:
            return playing.finish()


def wine_variables(release: Release, prefix: Path, display: str) -> dict[str, str]:
    return {"VK_ICD_FILENAMES": str(release.driver),
            "WINEPREFIX": str(prefix), "DISPLAY": display, "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": NO_DIALOGS, "DXVK_LOG_LEVEL": "none", "DXVK_LOG_PATH": "none",
            "DXVK_STATE_CACHE": "disable", "LP_NUM_THREADS": "1"}


def call(variables: Mapping[str, str], *command: str) -> None:
    subprocess.run(command, env={**os.environ, **variables}, check=True, timeout=2 * TIMEOUT,
                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def create_prefix(release: Release, display: str) -> None:
    """This takes a quarter of a minute, so the result is kept."""
    new = Path(tempfile.mkdtemp(dir=release.prefix.parent, prefix="wine-prefix."))
    variables = wine_variables(release, new, display)
    # RandR gives Xvfb's screen a refresh rate of 0, by which DXVK divides.
    call(variables, *release.wine, "reg", "add", r"HKCU\Software\Wine\X11 Driver", "/v",
         "UseXRandR", "/d", "N", "/f")
    call(variables, *release.server, "--wait")
    new.rename(release.prefix)


@contextlib.contextmanager
def running_wine(prefix: Path, display: str, cold: bool = False, release: Release = OLD,
                 dpi: int = 96) -> Iterator[Wine]:
    """A prefix of its own has a server of its own, which, if `cold`, each game has to start."""
    if not release.prefix.exists():
        create_prefix(release, display)
    shutil.copytree(release.prefix, prefix, symlinks=True, ignore=shutil.ignore_patterns("drive_c"))
    (prefix / "drive_c").symlink_to(release.prefix / "drive_c")
    variables = wine_variables(release, prefix, display)
    try:
        if dpi != 96:
            call(variables, *release.wine, "reg", "add", r"HKCU\Control Panel\Desktop", "/v",
                 "LogPixels", "/t", "REG_DWORD", "/d", str(dpi), "/f")
            call(variables, *release.server, "--wait")
        if not cold:
            call(variables, *release.server, "--persistent")
            call(variables, *release.wine, "cmd", "/c", "exit")
        yield Wine(variables, build_game(), release)
    finally:
        subprocess.run([*release.server, "--kill"], env=os.environ | variables, check=False)
