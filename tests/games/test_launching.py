"""`presentscope run` and a bare `summary` among Wine's processes."""
import pytest

from cli.command import COMMAND, summary, words

from .rig import running_wine

RUN = [COMMAND, "run", "--"]
GAME = "game.exe frames=200 rest=1"


def apps(played):
    return [log.header["app"] for log in played.logs]


@pytest.mark.parametrize("stay", [0, 1], ids=["leaves", "stays"])
def test_run_finds_the_game_behind_a_launcher(wine, tmp_path, stay):
    played = wine.play(tmp_path, f"frames=8 stay={stay}", name="Launcher.exe", launch=GAME,
                       through=RUN, layer=False)
    assert apps(played) == ["Launcher.exe", "game.exe"]
    assert "game.exe: 200 frames" in played.output and "Launcher.exe: " not in played.output
    assert summary(played.folder / "logs")["app"] == "game.exe"


def test_a_bare_summary_takes_the_game_not_the_launcher_that_outlives_it(wine, tmp_path,
                                                                         monkeypatch):
    played = wine.play(tmp_path, "frames=8", name="Launcher.exe", launch=GAME)
    assert apps(played) == ["Launcher.exe", "game.exe"]
    monkeypatch.setenv("PRESENTSCOPE_DIR", str(played.folder / "logs"))
    assert "game.exe: 200 frames" in words("summary")


def test_processes_that_never_present_leave_no_log(tmp_path, display):
    """Wine starts its services here, and the launcher creates a device and a swapchain."""
    with running_wine(tmp_path / "prefix", display, cold=True) as wine:
        played = wine.play(tmp_path, "frames=0 stay=0", name="Launcher.exe", launch=GAME,
                           through=RUN, layer=False)
    assert list((played.folder / "logs").iterdir()) == [played.log.path]
    assert "game.exe: 200 frames" in played.output


def test_a_game_without_dxvk_is_told_only_what_is_known(wine, tmp_path):
    played = wine.play(tmp_path, "api=9 frames=200 rest=20", through=RUN, layer=False, dxvk=False)
    assert played.logs == []
    assert "logged no Vulkan frame" in played.output and "Zink" not in played.output
