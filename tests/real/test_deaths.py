"""vkcube on Weston crashes, is killed or hangs, and the next command tells."""
import json
import shlex

import pytest

from harness import read_log
from harness.controlling import command
from harness.launch import BUILD
from real.programs import WESTON, run, vkcube

CUBE = shlex.join(vkcube(100000))
# The black box holds the log's lines as they are.
AWAIT_FRAMES = ('until grep -qas \'"frame":20,\' /dev/shm/presentscope-box1-$cube-*; '
                'do sleep 0.05; done')


def play(folder, script):
    """As Steam starts a game: with the variables alone."""
    run([*WESTON, "bash", "-c", f"ulimit -c 0; {CUBE} & cube=$!; {AWAIT_FRAMES}; {script}"],
        {"PRESENTSCOPE": "1", "PRESENTSCOPE_CAPTURE": "manual", "PRESENTSCOPE_DIR": str(folder),
         "PRESENTSCOPE_SYSTEM": "1", "XDG_DATA_DIRS": str(BUILD / "share")})
    summary = json.loads(command("summary", "--json", folder).stdout)
    [path] = folder.iterdir()
    return summary, read_log(path)


@pytest.mark.parametrize("name", ["SEGV", "KILL"])
def test_the_next_command_finds_the_last_seconds(tmp_path, name):
    summary, log = play(tmp_path / "logs", f"kill -{name} $cube; wait $cube; true")
    assert (summary["ended"], summary["complete"]) == ("unknown", True)
    assert [frame["frame"] for frame in log.frames] == list(range(len(log.frames)))
    assert log.swapchains[0]["source"] == "wayland" and "latency_ns" in log.frames[20]


def test_a_game_whose_compositor_stands_still_has_hung(tmp_path):
    summary, log = play(tmp_path / "logs", (
        'weston=$(grep -hs "(weston) . $PPID " /proc/[0-9]*/stat | cut -d" " -f1); '
        'kill -STOP $weston; '
        'until grep -qaE \'"silent_ns":[2-9][0-9]{9}\' /dev/shm/presentscope-box1-$cube-*; '
        'do sleep 0.1; done; kill -KILL $cube; wait $cube; kill -CONT $weston'))
    assert summary["ended"] == "hang" and log.lines[-1]["ended"] == "hang"
    assert summary["windows"][0]["hitches"]["lost_ms"] > 1900
    assert "slept for" in " ".join(command("summary", log.path).stdout.split())
