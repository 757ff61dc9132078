"""A real game: DSDA-Doom plays one of Freedoom's demos as fast as it can, through Zink."""
import re
import struct
from pathlib import Path

import pytest

from cli.command import COMMAND, window
from real.x_servers import XVFB, x_server

from .rig import start

WAD = Path("/usr/share/games/doom/freedoom1.wad")
ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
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
    doom = ["/usr/games/dsda-doom", "-iwad", WAD, "-vidmode", "gl", "-nosound", "-geom", "320x200w",
            "-timedemo", "demo.lmp"]
    variables = {"DISPLAY": display, "HOME": str(folder), "LIBGL_ALWAYS_SOFTWARE": "1", **variables}
    with start(folder, [COMMAND, "run", *flags, "--", *doom], variables, layer=False) as playing:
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
