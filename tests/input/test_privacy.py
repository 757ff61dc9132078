"""Only the time and the kind of an event are kept, only with focus, and only when asked."""
import json
from contextlib import contextmanager
from itertools import groupby

import pytest

from harness import MS

from .injector import GRAB_ASYNC, INPUT_ONLY, POINTER_ROOT

INPUT = {"input": 1}
KEPT = {"input_ns", "last_input_ns", "press_ns", "click_ns", "input_error_ns", "input_kind"}


def type_and_click(injector):
    """Returns the span in which it happened. One of the keys is the hotkey for a mark."""
    first = injector.tap("q")
    injector.tap("shift", "f8")
    return first.before_ns, injector.tap("click").after_ns


def check_unheard(player, span):
    """The app's one press, which came after the span, is all that the log has from then on."""
    late = [frame for frame in player.log.frames if frame.get("last_input_ns", 0) > span[0] - MS]
    [press] = [frame["press_ns"] for frame in late if "press_ns" in frame]
    assert press >= player.injections[0].before_ns - MS
    assert all(frame["input_ns"] > span[1] for frame in late)
    assert not player.log.of("mark")


def test_the_log_has_only_times_and_kinds(either, tmp_path):
    with either.play(tmp_path, "", INPUT) as player:
        for keys in ["a"], ["q"], ["shift", "b"], ["click"]:
            with player.expecting("press"):
                player.injector.tap(*keys)
            player.injector.move(97, 83)
            player.pass_frames(2)
    with either.play(tmp_path, "", {}) as plain:
        pass
    usual = {key for frame in plain.log.frames for key in frame} | {"reason"}
    assert {key for frame in player.log.frames for key in frame} - usual == KEPT
    # The plain run can be too short for a sample of the kernel's counters.
    assert {line["type"] for line in player.log.lines} <= {
        "system", *(line["type"] for line in plain.log.lines)}
    assert {frame.get("input_kind") for frame in player.log.frames} <= {
        None, "key", "button", "motion"}
    assert [line for line in player.messages().splitlines() if "input" in line.split(": ", 1)[1]
            and "/" not in line] == ["presentscope: listening for input"]


def test_nothing_listens_unless_it_was_asked_to(either, tmp_path):
    with either.play(tmp_path, "", {}, {"WAYLAND_DEBUG": "client"}) as player:
        type_and_click(player.injector)
        player.pass_frames(3)
        assert not player.listener()
    assert player.messages().count(".get_keyboard(") == (either.window_system == "wayland")
    assert not any(KEPT & frame.keys() for frame in player.log.frames)
    assert not player.log.of("mark")


def test_hotkeys_alone_keep_no_times(either, tmp_path):
    with either.play(tmp_path, "", {"hotkeys": 1}) as player:
        type_and_click(player.injector)
        player.await_marks(1)
    assert not any(KEPT & frame.keys() for frame in player.log.frames)


def test_the_app_gets_the_events_that_it_would_get_without_the_layer(either, tmp_path):
    seen = []
    for settings in None, INPUT | {"hotkeys": 1}:
        with either.play(tmp_path, "", settings) as player:
            start = len(player.app.of("event"))
            type_and_click(player.injector)
            player.injector.tap("shift", "f6")
            player.move(7, 9)
            player.pass_frames(2)
            seen.append(json.dumps(player.app.of("event")[start:]))
    assert seen[0] == seen[1] and seen[0].count('"down": 1') == 6


@contextmanager
def focus_elsewhere(player):
    injector = player.injector
    injector.focus(injector.create_window(200, 200, 20))
    yield
    injector.focus(player.app.of("window")[0]["id"])


@contextmanager
def screen_locker(player):
    """It takes the keyboard and leaves the focus where it is."""
    injector = player.injector
    injector.focus(player.app.of("window")[0]["id"])
    injector.grab_keyboard(injector.create_window(200, 200, 20))
    yield
    injector.call("XUngrabKeyboard", 0)


@contextmanager
def password_menu(player):
    """It grabs the keyboard on the root, which gives a focus event to the window under the
    pointer."""
    with focus_elsewhere(player):
        player.await_listening(False)
        player.injector.grab_keyboard(player.injector.root)
        yield
        player.injector.call("XUngrabKeyboard", 0)


@contextmanager
def pointer_elsewhere(player):
    """Without a window manager, keys go to the window under the pointer."""
    player.injector.focus(POINTER_ROOT)
    player.injector.move(200, 200)
    yield
    player.injector.move(20, 20)


@contextmanager
def window_manager(player):
    """It puts the window in a frame of its own, and then gives the focus to another."""
    injector, window = player.injector, player.app.of("window")[0]["id"]
    injector.call("XReparentWindow", window, injector.create_window(0, 0, 150), 0, 0)
    with focus_elsewhere(player):
        yield


@pytest.mark.parametrize("away", [focus_elsewhere, screen_locker, password_menu, pointer_elsewhere,
                                  window_manager])
@pytest.mark.parametrize("window", ["child", "hidden"])
def test_nothing_is_heard_without_focus_on_x11(x11, tmp_path, away, window):
    with x11.play(tmp_path, window, INPUT | {"hotkeys": 1}) as player:
        with away(player):
            player.await_listening(False)
            player.pass_frames(2)
            span = type_and_click(player.injector)
            player.pass_frames(2)
        player.await_listening(True)
        player.press(rest_frames=2)
    check_unheard(player, span)


@pytest.mark.parametrize("has_focus", [True, False], ids=["focus", "pointer"])
def test_a_swapchain_made_under_a_screen_locker_hears_nothing(x11, tmp_path, has_focus):
    with x11.play(tmp_path, "", INPUT | {"hotkeys": 1}) as player:
        injector = player.injector
        injector.focus(player.app.of("window")[0]["id"] if has_focus else POINTER_ROOT)
        injector.grab_keyboard(injector.create_window(200, 200, 20))
        player.await_listening(False)
        player.tell("recreate apart")
        player.wait_until(lambda: player.messages().count("listening for input") == 2)
        injector.move(200, 200)
        injector.move(20, 20)
        player.pass_frames(2)
        span = type_and_click(injector)
        player.pass_frames(2)
        injector.call("XUngrabKeyboard", 0)
        player.await_listening(True)
        player.press(rest_frames=2)
    check_unheard(player, span)


def test_a_click_beside_a_window_with_focus_is_not_its_input(x11, tmp_path):
    with x11.play(tmp_path, "", INPUT) as player:
        player.injector.focus(player.app.of("window")[0]["id"])
        player.injector.move(200, 200)
        player.pass_frames(2)
        click = player.injector.tap("click")
        player.pass_frames(2)
        player.press(rest_frames=2)
    check_unheard(player, (click.before_ns, click.after_ns))


def test_a_click_on_an_invisible_window_over_the_app_is_its_input(x11, tmp_path):
    """Wine confines the pointer of a mouse-look game by grabbing it on such a window."""
    with x11.play(tmp_path, "", INPUT) as player:
        injector = player.injector
        injector.focus(player.app.of("window")[0]["id"])
        clip = injector.call("XCreateWindow", injector.root, 0, 0, 128, 128, 0, 0, INPUT_ONLY,
                             0, 0, 0)
        injector.call("XMapWindow", clip)
        assert injector.call("XGrabPointer", clip, 0, 0, GRAB_ASYNC, GRAB_ASYNC, clip, 0, 0) == 0
        player.pass_frames(2)
        click = injector.tap("click")
        player.press(rest_frames=2)
        injector.call("XDestroyWindow", clip)
    assert any(click.before_ns - 2 * MS <= frame.get("press_ns", 0) <= click.after_ns + MS
               and "click_ns" in frame for frame in player.log.frames)


def test_the_log_says_which_frames_had_lost_the_focus(x11, tmp_path):
    with x11.play(tmp_path, "", {"hotkeys": 1}) as player:
        player.await_listening(True)
        with focus_elsewhere(player):
            player.wait_until(lambda: player.logged("focus_lost"))
        player.await_listening(True)
        player.pass_frames(3)
    lost = [frame.get("focus_lost", False) for frame in player.log.frames]
    assert [state for state, _ in groupby(lost)][-3:] == [False, True, False]


def test_nothing_is_heard_without_focus_on_wayland(weston, tmp_path):
    with weston.play(tmp_path, "mode=mailbox", INPUT | {"hotkeys": 1}) as player:
        with weston.play(tmp_path, "", None) as other:
            player.await_listening(False)
            with other.expecting("event", what="button", down=0):
                span = type_and_click(other.injector)
        player.await_listening(True)
        player.press(rest_frames=2)
    check_unheard(player, span)
