"""Answers seen in the pixels, against real events and the app's own record of what it did."""
import pytest

from harness import MS
from input.rig import WINDOW_SYSTEMS, desktop

from .reading import GREY, says
from .screens import await_picture, grab_x11

WATCH = {"watch": "center"}
# At the app's 100 frames a second, the layer learns for 100 and wants 15 of rest after an answer.
LEARNING_FRAMES, REST_FRAMES = 110, 55
# X stamps events in whole milliseconds, from a clock that may be coarser still.
SLACK_NS = 5 * MS


def play(folder, system, switches, presses, settings=WATCH, rest_frames=REST_FRAMES):
    with desktop(system) as on, on.play(folder, switches, settings) as player:
        player.pass_frames(LEARNING_FRAMES)
        player.press(presses, rest_frames)
    assert sum("press_ns" in frame for frame in player.log.frames) == presses
    assert not player.log.of("no_effect")
    return player


def play_until_found(folder, system, switches, answers, settings=None):
    """Where the machine holds up an answer, the layer passes over that press and the next."""
    with desktop(system) as on, on.play(folder, switches, WATCH | (settings or {})) as player:
        player.pass_frames(LEARNING_FRAMES)
        while player.logged("response_to_ns") < answers and len(player.injections) < 20:
            player.press(1, REST_FRAMES)
    return player


def had_smooth_run_up(player, answer):
    """Whether nothing held the app up that could hide the answer in this frame."""
    begins = [frame["present_begin_ns"] for frame in player.log.frames[5:answer + 1]]
    intervals = [after - before for before, after in zip(begins, begins[1:])]
    return max(intervals) < 50 * MS and max(intervals[-10:]) < 15 * MS


def count_found(player):
    """Every answer in the log must be a true one, to the right press."""
    truth = {seen["answer"]: injection for injection, seen in player.presses()}
    found = [frame for frame in player.log.frames if "response_to_ns" in frame]
    for frame in found:
        injection = truth[frame["frame"]]
        assert injection.before_ns - SLACK_NS < frame["response_to_ns"] < frame["present_begin_ns"]
    print(f"found {len(found)} of {len(truth)}")
    return len(found)


@pytest.mark.parametrize("system, switches", [
    ("wayland", "delay=0"), ("x11", "delay=2 format=srgb"), ("wayland", "delay=4 scene=noisy")])
def test_answering_frame_is_found(tmp_path, system, switches):
    player = play_until_found(tmp_path, system, switches, 3)
    assert count_found(player) >= 3
    missed = [seen["answer"] for _, seen in player.presses()
              if "response_to_ns" not in player.log.frames[seen["answer"]]]
    assert not [answer for answer in missed if had_smooth_run_up(player, answer)]


@pytest.mark.parametrize("system", WINDOW_SYSTEMS)
def test_a_flick_of_the_mouse_is_answered(tmp_path, system):
    settings = WATCH | {"stimulus": "flick"}
    with desktop(system) as on, on.play(tmp_path, "delay=3 turns=20", settings) as player:
        player.pass_frames(LEARNING_FRAMES)
        while player.logged("response_to_ns") < 3 and len(player.injections) < 20:
            with player.expecting("press"):
                player.injections.append(player.injector.move(20, 64))
                for x in 30, 40, 50:
                    player.injector.move(x, 64)
                player.injector.tap("a")
            player.pass_frames(REST_FRAMES)
    assert count_found(player) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("delay", range(5))
@pytest.mark.parametrize("system", WINDOW_SYSTEMS)
def test_99_in_100_are_found(tmp_path, system, delay):
    scene = ["still", "noisy"][delay % 2]
    assert count_found(play(tmp_path, system, f"delay={delay} scene={scene}", 100,
                            rest_frames=25)) >= 99


@pytest.mark.parametrize("system, presses", [("x11", 4), *(
    pytest.param(system, 50, marks=pytest.mark.slow) for system in WINDOW_SYSTEMS)])
def test_none_is_invented_in_a_scene_that_moves(tmp_path, system, presses):
    player = play(tmp_path, system, "scene=moving deaf", presses)
    assert not any("response_to_ns" in frame for frame in player.log.frames)


def test_region_beside_the_answer_sees_none_and_the_hud_over_it_is_not_seen(tmp_path):
    player = play(tmp_path, "x11", "", 3, {"watch": "0,0,128,32", "hud": "full"})
    assert count_found(player) == 0


def test_answer_under_the_hud_is_seen_and_shown(tmp_path):
    def shows_it(picture):
        # After a press that it gave up on, the layer judges none until half a second has passed.
        player.press(1, REST_FRAMES)
        return says(picture, "Last response", GREY)

    settings = {"watch": "70,70,32,32", "hud": "full"}
    with desktop("wayland", 256) as on, on.play(tmp_path, "delay=1", settings) as player:
        player.pass_frames(50)
        await_picture(lambda: grab_x11(on.x_display), shows_it, tmp_path, player.messages)
    assert count_found(player) >= 1


def test_log_gains_one_field_and_no_pixel(tmp_path):
    def fields(player):
        return {(line["type"], name) for line in player.log.lines for name in line
                if line["type"] != "alive"}

    steady = {"system": 0, "stalls": 0}  # their fields come and go with the machine's load
    with desktop("x11") as on, on.play(tmp_path, "", {"input": 1} | steady) as unwatched:
        unwatched.press(2)
    gained = fields(play_until_found(tmp_path, "x11", "", 2, steady)) - fields(unwatched)
    assert gained - {("frame", "reason"), ("frame", "result")} == {("frame", "response_to_ns")}
