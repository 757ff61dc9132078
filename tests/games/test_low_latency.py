"""--low-latency under real DXVK, on the simulated display in real time."""
import statistics

import pytest

from .rig import simulated_display


@pytest.mark.parametrize("chosen_wine, profile, api", [
    ("wine", "wait1", 11), ("wine", "wait1", 9), ("new_wine", "mesa-wayland", 11)],
    indirect=["chosen_wine"])
def test_the_game_itself_is_held(chosen_wine, tmp_path, profile, api):
    played = chosen_wine.play(
        tmp_path, f"api={api} work=5 vsync=1 frames=400", {"low_latency": 1},
        env=simulated_display(profile))
    ruled = [(own, frame) for own, frame in played.pairs() if "aim_ns" in frame]
    assert len(ruled) > 100 and not any("held_ns" in frame for _, frame in ruled[20:])
    # At any load: a game that runs a frame ahead of its presents could never be this fresh.
    assert statistics.median(frame["present_begin_ns"] - own["begin_ns"]
                             for own, frame in ruled) < 1e9 / 60
