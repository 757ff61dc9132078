"""The game's thread is not the presenting one, and the summary must go by the game's."""
import pytest

from cli.command import window, words


@pytest.mark.parametrize("api", [9, 11])
def test_a_game_that_computes_is_the_busiest_thread(wine, tmp_path, api):
    log = wine.play(tmp_path, f"api={api} frames=100 work=25", {"system": 1}).log
    assert "the busiest is 'game.exe'" in words("summary", log.path)


@pytest.mark.parametrize("settings", [{}, {"system": 1}], ids=["alone", "system"])
def test_a_game_that_sleeps_is_not_called_cpu_bound(wine, tmp_path, settings):
    log = wine.play(tmp_path, "frames=100 rest=25", settings).log
    assert window(log.path)["bound"] != "cpu"
    assert "CPU time is not the game's" in words("summary", log.path)


def test_a_capped_game_is_held_by_the_limiter(wine, tmp_path):
    log = wine.play(tmp_path, "frames=60 work=3", {"system": 1, "fps": 20}).log
    assert window(log.path)["bound"] == "limiter"
