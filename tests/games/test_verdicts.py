"""The game's thread is not the presenting one, and the summary must go by the game's."""
from cli.command import window, words


def test_the_summary_says_that_cpu_time_is_not_the_games(wine, tmp_path):
    log = wine.play(tmp_path, "api=9 frames=60 rest=25").log
    assert "App time is not the game's" in words("summary", "-v", log.path)


def test_a_capped_game_is_held_by_the_limiter(wine, tmp_path):
    log = wine.play(tmp_path, "frames=60 work=3", {"system": 1, "fps": 20}).log
    assert window(log.path)["bound"] == "limiter"
