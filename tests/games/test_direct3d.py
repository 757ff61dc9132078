"""Direct3D 9 and 11 through DXVK, and Direct3D 12 through Wine's vkd3d."""
import pytest

from harness.logs import Lines, parse_lines
from real.x_servers import DRI3_STAND_IN

from .rig import simulated_display

APIS = [9, 11, 12]
ENGINES = {9: "DXVK", 11: "DXVK", 12: "vkd3d"}


@pytest.mark.parametrize("chosen_wine, api", [
    *(("wine", api) for api in APIS), ("new_wine", 9), ("new_wine", 11)], indirect=["chosen_wine"])
def test_every_frame_is_logged_under_the_games_name(chosen_wine, tmp_path, api):
    played = chosen_wine.play(tmp_path, f"api={api} frames=30", name="Space Miner.exe")
    assert played.log.complete and played.messages == []
    assert played.log.header["app"] == "Space Miner.exe"
    assert played.log.header["engine"] == ENGINES[api]
    assert played.log.path.name.startswith("Space_Miner.exe-")
    assert len(played.pairs()) == 30
    assert all(own["draw_ns"] < frame["present_begin_ns"] for own, frame in played.pairs())


def test_the_game_answers_a_key_and_a_button(wine, tmp_path):
    with wine.start(tmp_path, "frames=100000 rest=10 answer=3") as playing:
        for action in ("key", "a"), ("click", "1"), ("key", "Escape"):
            playing.wait_for_frames(6)
            playing.xdotool(*action)
        played = playing.finish()
    key, button = (press["frame"] for press in played.game.of("press"))
    light = [frame["frame"] for frame in played.game.of("frame", light=True)]
    assert light == list(range(key + 3, button + 3))


@pytest.mark.parametrize("api", APIS)
def test_the_x_server_gives_display_times_and_the_limit_waits_for_them(wine, tmp_path, api):
    played = wine.play(tmp_path, f"api={api} vsync=1 frames=40", {"max_queued": 1},
                       env={"LD_PRELOAD": DRI3_STAND_IN})
    assert played.log.swapchains[-1]["source"] == "x11" and played.log.of("no_effect") == []
    shown = [frame for frame in played.log.frames if "latency_ns" in frame]
    assert len(shown) >= 30 and sum("held_ns" in frame for frame in shown) >= 20


def test_dxvk_3_on_a_driver_with_present_timing(new_wine, tmp_path):
    truth = tmp_path / "truth.jsonl"
    played = new_wine.play(tmp_path, "vsync=1 frames=40", env={
        **simulated_display("spec"), "SIMULATED_DISPLAY_TRUTH": str(truth)})
    assert played.log.swapchains[-1]["source"] == "present_timing" and len(played.pairs()) == 40
    presents = Lines(parse_lines(truth.read_text())).of("present")
    presents.sort(key=lambda line: line["submitted_ns"])
    errors = [abs(frame["pixel_out_ns"] - present["pixel_out_ns"]) - frame["error_ns"]
              for frame, present in zip(played.log.frames, presents) if "latency_ns" in frame]
    assert len(errors) >= 30 and max(errors) <= 0
