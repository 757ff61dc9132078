"""A real game: DSDA-Doom plays one of Freedoom's demos as fast as it can, through Zink."""
import json
import re
import shlex
import struct
from pathlib import Path

import pytest

from cli.command import COMMAND, presentscope, window
from harness import read_log
from real.programs import run
from real.x_servers import XVFB, x_server

from .rig import start

WAD = Path("/usr/share/games/doom/freedoom1.wad")
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
DOOM = ["/usr/games/dsda-doom", "-iwad", WAD, "-vidmode", "gl", "-nosound", "-geom", "320x200w",
        "-timedemo", "demo.lmp"]
TICS = 200
DEMO_HEADER, TIC_SIZE, DEMO_END = 13, 4, b"\x80"


@pytest.fixture(scope="module")
def own_display():
    """SDL leaves no window with the keyboard's focus, which would deafen the games after it."""
    with x_server(XVFB) as name:
        yield name


def first_demo() -> bytes:
    wad = WAD.read_bytes()
    count, directory = struct.unpack_from("<4xii", wad)
    lumps = {name.rstrip(b"\0"): position for position, _, name
             in struct.iter_unpack("<ii8s", wad[directory:directory + 16 * count])}
    return wad[lumps[b"DEMO1"]:][:DEMO_HEADER + TICS * TIC_SIZE] + DEMO_END


def timedemo(folder, display, variables, *flags):
    (folder / "demo.lmp").write_bytes(first_demo())
    variables = {"DISPLAY": display, "HOME": str(folder), "LIBGL_ALWAYS_SOFTWARE": "1", **variables}
    with start(folder, [COMMAND, "run", *flags, "--", *DOOM], variables, layer=False) as playing:
        played = playing.finish()
    timed = re.search(r"Timed (\d+) gametics in (\d+) realtics = ([\d.]+) frames", played.output)
    assert timed and int(timed[1]) == TICS, played.output
    return played, int(timed[2]) / 35


def test_on_opengl_there_is_no_log(tmp_path, own_display):
    played, _ = timedemo(tmp_path, own_display, {})
    assert played.logs == [] and "logged no Vulkan frame" in played.output


@pytest.mark.parametrize("flags", [[], ["--fps", "35", "--gpu", "--hud", "full"]],
                         ids=["alone", "with-settings"])
def test_the_log_agrees_with_the_games_own_timing(tmp_path, own_display, flags):
    played, seconds = timedemo(tmp_path, own_display, ZINK, *flags)
    assert played.log.complete and played.log.header["app"] == "dsda-doom"
    frames = played.log.frames
    # A timedemo draws a frame for each tic, and more for the wipe with which a level begins.
    assert len(frames) >= TICS
    logged = (frames[-1]["present_begin_ns"] - frames[0]["present_begin_ns"]) / 1e9
    assert logged == pytest.approx(seconds, rel=0.25)
    assert not flags or window(played.log.path)["fps"]["presented"] < 35.5


def test_bench_ends_the_game_and_finds_a_cap(tmp_path, own_display):
    (tmp_path / "demo.lmp").write_bytes(first_demo())
    doom = shlex.join(map(str, DOOM))
    variables = {"DISPLAY": own_display, "HOME": str(tmp_path), "LIBGL_ALWAYS_SOFTWARE": "1"}
    runs = tmp_path / "runs"
    command = [COMMAND, "bench", "--dir", runs, "--runs=3", "--warmup=0", "--duration=4",
               "--max-load=100", f"PRESENTSCOPE_FPS=12 {doom}", f"PRESENTSCOPE_FPS=6 {doom}"]
    said = run(command, variables | ZINK, timeout=300, cwd=tmp_path)
    assert "rejected" not in said and (runs / "report.html").exists()
    groups = json.loads(presentscope("compare", "--json", runs).stdout)["groups"]
    assert [(group["name"], len(group["runs"])) for group in groups] == [
        ("PRESENTSCOPE_FPS=12", 3), ("PRESENTSCOPE_FPS=6", 3)]
    assert groups[1]["figures"]["fps"]["verdict"] == "worse"
    assert not any(Path(f"/proc/{read_log(log).header['pid']}").exists()
                   for log in runs.glob("*.jsonl"))
