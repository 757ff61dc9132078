"""Answers seen in the pixels of a Direct3D game, whose presents come from DXVK's own thread."""
import pytest

PRESSES = 10


@pytest.mark.parametrize("api, delay", [(11, 3), (9, 0), (12, 1)])
def test_answering_frame_is_found(wine, tmp_path, api, delay):
    settings = {"watch": "center", "hud": "compact"}
    with wine.start(tmp_path, f"api={api} frames=100000 rest=10 answer={delay}", settings) as game:
        game.wait_for_frames(1)
        game.xdotool()
        game.wait_for_frames(150)
        for press in range(PRESSES):
            game.xdotool(*[("key", "a"), ("click", "1")][press % 2])
            game.wait_for_frames(55)
        game.xdotool("key", "Escape")
        played = game.finish()

    assert played.messages == []
    answers = [press["frame"] + delay for press in played.game.of("press")]
    found = [own["frame"] for own, frame in played.pairs() if "response_to_ns" in frame]
    assert len(answers) == PRESSES and found == answers
