"""Plans stutters, has an engine play them, and leaves the truth beside the log."""
import contextlib
import functools
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Iterable, Iterator, Mapping, Sequence, cast

from PIL import Image

from games.rig import NO_DIALOGS, TIMEOUT, Wine, start
from harness import BUILD
from input.rig import Desktop
from stacks.profiles import METHODS

from . import rig
from .peer import Peer

Event = dict[str, Any]
HERE = Path(__file__).resolve().parent
# Not under TMPDIR, which may be in memory.
DATA = BUILD / "tests/engines"
PAK_SIZE = 128 << 20
EVENTS_IN_A_RUN = 12
# A long stutter in the first seconds would count as the end of the game's loading.
FIRST_FRAME = 150
SPACING, MARGIN, WORK_MS = 18, 6, 4
DURATIONS_MS = (70, 100, 150, 200)
# Enough for a compile to take as long as those, on a fast CPU too.
SHADER_STEPS = 160
# Scripts only ask for these. The engine and the driver do the work, on threads of their choice.
DELEGATED = ("texture", "shader")
# The games talk to the peer's pipes through their standard input and output.
WITH_PIPES = ["sh", "-c", 'exec "$@" <orders.fifo >chat.fifo', "sh"]
AS_USER = cast(list[str], METHODS["perf_user"])


def plan(engine: str, kinds: Iterable[str], seed: int = 0) -> list[list[Event]]:
    """Each kind early and late on the main thread, and once on each other thread, in runs."""
    chance = random.Random(f"{engine} {seed}")
    events = []
    for kind in kinds:
        spots = [("main", "early"), ("main", "late")]
        if kind not in DELEGATED:
            places = ["worker"] if engine == "dxvk" else ["worker", "render"]
            spots += zip(places, chance.sample(["early", "late"], 2))
        events += [{"kind": kind, "place": place, "phase": phase, "ms": chance.choice(DURATIONS_MS)}
                   for place, phase in spots]
    chance.shuffle(events)
    runs = -(-len(events) // EVENTS_IN_A_RUN)
    return [[{"index": index, "frame": FIRST_FRAME + index * SPACING, **event}
             for index, event in enumerate(events[run::runs])] for run in range(runs)]


@functools.cache
def make_data() -> None:
    DATA.mkdir(exist_ok=True)
    noise = random.Random(0).randbytes(1 << 20)
    with open(DATA / "textures.pak", "wb") as pak:
        pak.writelines([noise] * (PAK_SIZE // len(noise)))
        os.fsync(pak.fileno())
    (DATA / "autosave.dat").touch()
    Image.frombytes("RGB", (512, 512), bytes(byte & 15 for byte in noise)).save(DATA / "photo.png")


def heavy_shader(vector: str, start: str, seed: int) -> str:
    """Statements that leave a colour in `c`, in any shading language."""
    chance = random.Random(seed)
    return f"{vector} c = {start};\n" + "".join(
        f"c = c.yzwx * {chance.uniform(1, 2):.4f} - c * c;\n" for _ in range(SHADER_STEPS))


@contextlib.contextmanager
def stage(engine: str, parent: Path, events: Sequence[Event],
          settings: Mapping[str, object]) -> Iterator[Path]:
    """Yields a folder with the plan and the data. The game must be played inside the block."""
    make_data()
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=engine))
    for name in "textures.pak", "autosave.dat", "photo.png":
        (folder / name).symlink_to(DATA / name)
    with contextlib.ExitStack() as stack:
        peer = Peer(stack, folder)
        rules = {"port": peer.port, "frames": events[-1]["frame"] + SPACING, "margin": MARGIN,
                 "work_ms": WORK_MS, "pak_size": PAK_SIZE}
        (folder / "plan.json").write_text(json.dumps({**rules, "events": events}))
        rows = [rules.values(), *([event[key] for key in
                                   ("index", "frame", "ms", "kind", "place", "phase")]
                                  for event in events)]
        (folder / "plan.txt").write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
        yield folder

    wall_offset_ns = time.monotonic_ns() - time.time_ns()
    truths = json.loads((folder / "truth.json").read_text())
    merged = []
    for event, truth, before, after in zip(events, truths, peer.notes[::2], peer.notes[1::2],
                                           strict=True):
        for moment in "begin", "end":
            if f"{moment}_wall_ms" in truth:
                truth[f"{moment}_ns"] = int(truth.pop(f"{moment}_wall_ms")) * 10**6 + wall_offset_ns
        merged.append({**event, **truth, "engine": engine, "has_stacks": "stacks" in settings,
                       "cpu_ms": [(tid, (ns - before.get(tid, 0)) / 1e6)
                                  for tid, ns in after.items()]})
    (folder / "events.json").write_text(json.dumps(merged))


def shaders(events: Sequence[Event]) -> list[int]:
    return [event["index"] for event in events if event["kind"] == "shader"]


def play_qt(on: Desktop, parent: Path, events: Sequence[Event], settings: Mapping[str, object],
            through: Sequence[object] = ()) -> Path:
    with stage("qt", parent, events, settings) as folder:
        for index in shaders(events):
            (folder / "shader.frag").write_text(
                "#version 440\nlayout(location = 0) in vec2 at;\n"
                "layout(location = 0) out vec4 colour;\n"
                f"void main() {{ {heavy_shader('vec4', 'at.xyxy', index)} colour = c; }}")
            subprocess.run([*rig.IN_DEBIAN_13, "/usr/lib/qt6/bin/qsb", "-o", f"shader{index}.qsb",
                            "shader.frag"], cwd=folder, check=True, timeout=TIMEOUT)
        command = ["python3", HERE / "qt/game.py"]
        with rig.launch_in(on, folder, command, settings, through=through) as program:
            assert program.finish() == 0, program.playing.output()
    return folder


def play_godot(on: Desktop, parent: Path, events: Sequence[Event], settings: Mapping[str, object],
               through: Sequence[object] = ()) -> Path:
    with stage("godot", parent, events, settings) as folder:
        shutil.copytree(HERE / "godot", folder, dirs_exist_ok=True)
        for index in shaders(events):
            (folder / f"shader{index}.txt").write_text(
                "shader_type canvas_item;\n"
                f"void fragment() {{ {heavy_shader('vec4', 'UV.xyxy', index)} COLOR = c; }}")
        command = [*WITH_PIPES, "godot3-runner", "--audio-driver", "Dummy", "--path", folder]
        with rig.launch_in(on, folder, command, settings, through=through) as program:
            assert program.finish() == 0, program.playing.output()
    return folder


@functools.cache
def build_direct3d_game() -> Path:
    """Optimized and without frame pointers, as games are shipped, but with its symbols."""
    subprocess.run(["x86_64-w64-mingw32-gcc", "-O2", "-g", "-fno-optimize-sibling-calls", "-Wall",
                    "-Wextra", "-Werror", "-o", DATA / "game.exe", *HERE.glob("direct3d/*.c"),
                    "-ld3d11", "-ld3dcompiler", "-ldxguid", "-lws2_32"], check=True)
    return DATA / "game.exe"


def play_dxvk(on: Wine, parent: Path, events: Sequence[Event], settings: Mapping[str, object],
              through: Sequence[object] = ()) -> Path:
    with stage("dxvk", parent, events, settings) as folder:
        for name in "game.exe", "convert.exe":
            shutil.copy(build_direct3d_game(), folder / name)
        for library in "d3d11", "dxgi":
            (folder / f"{library}.dll").symlink_to(on.release.dxvk / f"{library}.dll.so")
        shutil.copy(HERE / "direct3d/corners.hlsl", folder)
        for index in shaders(events):
            (folder / f"shader{index}.txt").write_text(
                "float4 main(float4 at : SV_Position) : SV_Target\n"
                f"{{ {heavy_shader('float4', 'at', index)} return c; }}")
        variables = {**on.variables, "WINEDLLOVERRIDES": f"d3d11,dxgi=n;{NO_DIALOGS}",
                     "MESA_SHADER_CACHE_DISABLE": "true"}
        command = [*through, *AS_USER, *WITH_PIPES, *on.release.wine, "game.exe"]
        with start(folder, command, variables, settings) as playing:
            playing.finish()
    return folder


PLAYERS: dict[str, Any] = {"qt": play_qt, "godot": play_godot, "dxvk": play_dxvk}
