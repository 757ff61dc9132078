"""Under real DXVK, verdicts and causes describe the game's thread, not the presenting one."""
import pytest

from cli.command import window


@pytest.mark.parametrize("switch, cause", [("hitch_work", "cpu"), ("hitch_rest", "blocked")])
def test_a_hitch_is_the_games(wine, tmp_path, switch, cause):
    played = wine.play(tmp_path, f"api=11 frames=150 work=3 rest=8 hitch_at=100 {switch}=400")
    hitch = max(window(played.log.path)["hitches"]["list"], key=lambda each: each["duration_ms"])
    assert (hitch["cause"], hitch["tid"]) == (cause, played.log.header["pid"]), hitch


def test_a_busy_game_is_cpu_bound(wine, tmp_path):
    played = wine.play(tmp_path, "api=11 frames=150 work=14 odd_work=17")
    found = window(played.log.path)
    assert found["bound"] == "cpu" and found["cpu_time_is_not_the_games"]
    busiest = found["system"]["threads"][0]
    assert (busiest["tid"], busiest["presents"]) == (played.log.header["pid"], False)


@pytest.mark.parametrize("settings", [{}, {"system": 0, "stalls": 0}])
def test_a_sleeping_game_is_not(wine, tmp_path, settings):
    played = wine.play(tmp_path, "api=11 frames=80 work=1 rest=45", settings)
    assert window(played.log.path)["bound"] in ("app_limit", "unknown")
