"""Hotkeys go by the user's layout, which a real X server or Sway is given while the app runs."""
import os
import subprocess
from pathlib import Path

import pytest

from harness import APP, sanitizer
from harness.whims import WHIMS

from .rig import desktop, running, wait_until

# The injector names keys by their places on a US keyboard.
KEYMAP = """xkb_keymap {
    xkb_keycodes { include "evdev+aliases(qwertz)" };
    xkb_types { include "complete" };
    xkb_compat { include "complete" };
    xkb_symbols {
        include "pc+de+inet(evdev)"
        replace key <CAPS> { [ Shift_R ] };
        replace key <RTSH> { [ Escape ] };
        modifier_map Shift { <CAPS> };
    };
};
"""


def go_german(on, folder):
    """Caps Lock becomes the right Shift, and that becomes Escape."""
    path = Path(on.variables.get("XDG_RUNTIME_DIR", folder), "german.xkb")
    path.write_text(KEYMAP)
    # Sway takes the modifiers from the X server that it runs in.
    subprocess.run(["xkbcomp", "-w0", path, on.x_display], check=True, timeout=30)
    if on.kind == "sway":
        [socket] = path.parent.glob("sway-ipc.*")
        subprocess.run(["swaymsg", "-q", "-s", socket, f"input * xkb_file {path}"], check=True,
                       timeout=30)


def marks_after(player, keys):
    """How many marks the keys make. The HUD's key, which follows them, shows that they are done."""
    marks, steps = player.logged('"type":"mark"'), player.logged('"type":"setting"')
    player.injector.tap(*keys)
    player.injector.tap("home")
    player.wait_until(lambda: player.logged('"type":"setting"') > steps)
    return player.logged('"type":"mark"') - marks


@pytest.mark.parametrize("chord, in_us, in_german, not_in_german", [
    ("Ctrl+Z", ("ctrl", "z"), ("ctrl", "y"), ("ctrl", "z")),
    ("Shift+F8", ("right_shift", "f8"), ("caps", "f8"), ("right_shift", "f8")),
    ("at", ("shift", "2"), ("right_alt", "q"), ("q",)),
], ids=["letter", "remapped-shift", "third-level"])
@pytest.mark.parametrize("kind", ["x11", "sway"])
def test_a_hotkey_follows_its_symbol(tmp_path, kind, chord, in_us, in_german, not_in_german):
    with desktop(kind) as on, on.play(tmp_path, "", {"key_mark": chord, "key_hud": "Home"}) as game:
        assert marks_after(game, in_us) == 1
        go_german(on, tmp_path)
        assert marks_after(game, not_in_german) == 0
        assert marks_after(game, in_german) == 1


@pytest.mark.parametrize("kind", ["x11", "sway"])
def test_a_key_that_only_the_users_layout_has(tmp_path, kind):
    with desktop(kind) as on:
        go_german(on, tmp_path)
        with on.play(tmp_path, "", {"key_mark": "Alt+Ö", "key_hud": "Home"}) as game:
            assert marks_after(game, ("right_alt", "semicolon")) == 0
            assert marks_after(game, ("alt", "semicolon")) == 1


def test_hotkeys_under_xwayland(tmp_path):
    with desktop("xwayland") as on, on.play(tmp_path, "", {"key_hud": "Home"}) as game:
        assert marks_after(game, ("f8",)) == 0
        assert marks_after(game, ("shift", "f8")) == 1


def test_without_the_library_input_is_timed_and_the_user_is_told(x11, tmp_path):
    (tmp_path / "libxkbcommon-x11.so.0").write_text("broken")
    libraries = {"LD_LIBRARY_PATH": f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '/none')}"}
    with x11.play(tmp_path, "", {"hotkeys": 1, "input": 1}, libraries) as game:
        game.press()
    assert "no hotkeys: libxkbcommon-x11.so.0 is not installed" in game.messages()
    assert game.logged("press_ns") == 1


@pytest.mark.skipif(bool(sanitizer()), reason="its runtime opens files and reads the environment")
@pytest.mark.parametrize("whim", ["setenv", "no-openat"])
def test_a_new_layout_and_a_saved_file_do_the_app_no_harm(x11, tmp_path, whim):
    """Between its frames the environment is unreadable, or opening a file kills it."""
    def shows(text):
        assert app.poll() is None
        return any(text in path.read_text() for path in [said, *tmp_path.glob("logs/*.jsonl")])

    config, said = tmp_path / "config", tmp_path / "stderr"
    config.write_text("key_mark = Ctrl+Z")
    variables = x11.environment(tmp_path, {"config": config})
    variables |= {"WHIM": whim, "LD_PRELOAD": f"{variables['LD_PRELOAD']}:{WHIMS}",
                  "WHIM_AT": '"type":"input"' + ',"player":0,"frame":30,' * (whim != "setenv")}
    x11.injector.move(2, 2)
    with said.open("w") as output, running([APP, "surface=x11", "frames=60000", "cpu=10"],
                                           env=os.environ | variables, stdout=output,
                                           stderr=output) as app:
        status = Path(f"/proc/{app.pid}/status")
        wait_until(lambda: shows("the app has focus") and shows('"type":"frame"') and (
            whim == "setenv" or shows('"frame":31,')), said.read_text)
        assert whim == "setenv" or "Seccomp:\t2" in status.read_text()
        config.write_text("dir = $HOME/logs\n[[a-z]*]\nkey_mark = Ctrl+Z\nmax_queued = 3")
        go_german(x11, tmp_path)
        x11.injector.tap("ctrl", "y")
        wait_until(lambda: shows('"type":"mark"'), said.read_text)
        wait_until(lambda: whim != "setenv" or shows('"name":"max_queued"'), said.read_text)
