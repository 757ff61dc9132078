"""Hotkeys, with real key events sent to a real X server and a real compositor."""
import pytest

from harness import MS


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
    ({"key_hud": "shift+f8"}, "PRESENTSCOPE_KEY_HUD does nothing, because PRESENTSCOPE_KEY_MARK"),
    ({"hotkeys": 1, "keep": 0}, "the key of PRESENTSCOPE_KEY_SAVE did nothing: "),
])
def test_a_key_that_cannot_work_is_explained(x11, tmp_path, settings, warning):
    with x11.play(tmp_path, "", settings) as player:
        player.injector.tap("shift", "f7")
        player.injector.tap("shift", "f8")
        player.await_marks(1)
    assert warning in player.messages()
