"""--low-latency beside a game's Reflex or Anti-Lag, which the stand-in of provider.c takes."""
import pytest

from .test_markers import PROVIDER


@pytest.mark.parametrize("switches, name", [
    ("markers=low_latency reflex", "Reflex"), ("markers=anti_lag", "Anti-Lag"),
    ("markers=low_latency", None)])
def test_it_stands_back_for_a_game_that_paces_itself(weston, tmp_path, switches, name):
    with weston.play(tmp_path, f"{switches} mode=fifo", {"low_latency": 1}, PROVIDER) as player:
        player.pass_frames(10)
    reasons = [line.get("reason", "") for line in player.log.of("no_effect", setting="low_latency")]
    assert [reason for reason in reasons if "paces itself" in reason] == (
        [f"the app paces itself by {name}"] if name else [])
