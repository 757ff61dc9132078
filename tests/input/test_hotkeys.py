"""Hotkeys, with real key events sent to a real X server and a real compositor."""
import time
from contextlib import contextmanager
from itertools import groupby

import pytest

from harness import MS

from .test_privacy import focus_elsewhere


def logs_ended(player):
    return player.logged('"type":"end"')


def test_a_key_starts_and_stops_a_capture(either, tmp_path):
    with either.play(tmp_path, "", {"capture": "manual"}) as player:
        player.injector.tap("f6")
        player.pass_frames(3)
        spans = []
        for count in 1, 2:
            frames = player.logged('"type":"frame"')
            start = player.injector.tap("shift", "f6")
            player.wait_until(lambda: player.logged('"type":"frame"') > frames)
            stop = player.injector.tap("right_shift", "f6")
            player.wait_until(lambda: logs_ended(player) == count)
            spans.append((start.before_ns, stop.before_ns))
    for log, (start_ns, stop_ns) in zip(player.logs, spans, strict=True):
        assert start_ns < log.frames[0]["present_begin_ns"] < stop_ns
        assert stop_ns < log.lines[-1]["monotonic_ns"]


def test_a_key_saves_the_frames_in_memory(either, tmp_path):
    with either.play(tmp_path, "", {"capture": "manual"}) as player:
        pressed = player.injector.tap("shift", "f7")
        player.wait_until(lambda: logs_ended(player))
    assert player.log.frames[0]["frame"] == 0
    assert player.log.frames[5]["present_begin_ns"] < pressed.before_ns


def test_keys_mark_and_step_through_the_hud(either, tmp_path):
    with either.play(tmp_path, "", {"hotkeys": 1}) as player:
        for _ in range(3):
            player.injector.tap("shift", "f10")
            player.pass_frames(2)
        pressed = player.injector.tap("shift", "f8")
        player.await_marks(1)
    assert [line["value"] for line in player.log.of("setting", name="hud")] == [
        "compact", "full", "off"]
    assert player.log.of("mark")[0]["time_ns"] >= pressed.before_ns - MS


def test_keys_of_the_users_own(either, tmp_path):
    with either.play(tmp_path, "", {"key_mark": "ctrl+home", "key_hud": "off"}) as player:
        for keys in ("shift", "f8"), ("home",), ("shift", "f10"), ("ctrl", "home"):
            player.injector.tap(*keys)
        player.await_marks(1)
        player.pass_frames(3)
    assert len(player.log.of("mark")) == 1 and not player.log.of("setting")


def test_the_users_key_beats_a_default_one(either, tmp_path):
    with either.play(tmp_path, "", {"key_hud": "Shift+F6"}) as player:
        player.injector.tap("shift", "f6")
        player.injector.tap("shift", "f8")
        player.await_marks(1)
        assert not logs_ended(player)
    assert [line["value"] for line in player.log.of("setting", name="hud")] == ["compact"]
    assert "does nothing" not in player.messages()


def periods_ms(log):
    """The caps that were in force, in order."""
    return [period for period, _ in groupby(
        line.get("period_ns", 0) / MS for line in log.of("pacing"))]


def test_a_key_steps_through_the_caps(either, tmp_path):
    with either.play(tmp_path, "", {"fps_steps": "40, 50, off", "control": 0}) as player:
        for count in range(4):
            player.injector.tap("shift", "f1")
            player.wait_until(lambda: player.logged('"type":"setting"') > count)
            player.pass_frames(3)
    assert [line["value"] for line in player.log.of("setting", name="fps")] == [40, 50, 0, 40]
    assert periods_ms(player.log) == [25, 20, 0, 25]


@contextmanager
def away(player, folder):
    if player.desktop.kind == "x11":
        with focus_elsewhere(player):
            yield
    else:
        with player.desktop.play(folder, "", None):
            yield


@pytest.mark.parametrize("fps, focused_ms", [(0, 0), (50, 20)])
def test_another_cap_applies_while_the_game_is_unfocused(either, tmp_path, fps, focused_ms):
    settings = {"fps": fps, "unfocused_fps": 10, "control": 0}
    with either.play(tmp_path, "mode=mailbox", settings) as player:
        with away(player, tmp_path):
            player.await_listening(False)
            player.pass_frames(2)
            begin_ns = time.monotonic_ns()
            player.pass_frames(8)
            end_ns = time.monotonic_ns()
        player.await_listening(True)
        player.pass_frames(2)
        player.pass_frames(3)
    # The app may start before it is given the focus.
    assert periods_ms(player.log)[-2:] == [100, focused_ms]
    before = [line for line in player.log.of("pacing") if line.get("period_ns") != 100 * MS]
    assert len(before) >= 1 + bool(fps)
    assert end_ns - begin_ns > 600 * MS
    assert not player.log.of("setting") and not player.logged("input_ns")


def test_one_press_acts_once_across_new_swapchains_and_on_a_loading_screen(either, tmp_path):
    with either.play(tmp_path, "", {"hotkeys": 1}) as player:
        player.injector.key("shift", True)
        player.tell("recreate")
        player.pass_frames(2)
        with player.expecting("loading"):
            player.tell("load")
        for _ in range(20):
            player.injector.tap("f8")
        player.tell("go on")
        player.await_marks(20)
        player.pass_frames(3)
    assert [line["text"] for line in player.log.of("mark")] == [f"mark {n + 1}" for n in range(20)]


@pytest.mark.parametrize("settings, warning", [
    ({"hotkeys": 1, "key_mark": "Hyper+F2"},
     "ignoring PRESENTSCOPE_KEY_MARK=Hyper+F2: it takes a key such as"),
    ({"key_hud": "shift+f8", "key_mark": "Shift+F8"},
     "PRESENTSCOPE_KEY_HUD does nothing, because PRESENTSCOPE_KEY_MARK"),
    ({"key_hud": "Cyrillic_ef"}, "the keyboard's layout lacks the key of PRESENTSCOPE_KEY_HUD"),
    ({"key_fps": "Shift+F7"}, "did nothing: PRESENTSCOPE_FPS_STEPS lists no rates"),
    ({"hotkeys": 1, "keep": 0}, "the key of PRESENTSCOPE_KEY_SAVE did nothing: "),
])
def test_a_key_that_cannot_work_is_explained(x11, tmp_path, settings, warning):
    with x11.play(tmp_path, "", settings) as player:
        player.injector.tap("shift", "f7")
        player.injector.tap("shift", "f8")
        player.await_marks(1)
    assert warning in player.messages()
