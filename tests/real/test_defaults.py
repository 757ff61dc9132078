"""PRESENTSCOPE=1 alone, as under Steam, measures a real program as `presentscope run` does."""
import signal
import time

from cli.command import COMMAND, presentscope, window
from harness import BUILD
from input.rig import desktop, running, wait_until
from real.programs import LAVAPIPE, only_log, run, vkcube

VARIABLES = {"XDG_DATA_DIRS": str(BUILD / "share"), "VK_ICD_FILENAMES": LAVAPIPE,
             "LP_NUM_THREADS": "0"}


def test_it_names_a_hitchs_cause_and_ctl_reaches_it(tmp_path, monkeypatch):
    def logged_frames():
        return sum(path.read_text().count('"type":"frame"') for path in logs.glob("*.jsonl"))

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    logs = tmp_path / "presentscope"
    with desktop("wayland") as weston:
        variables = VARIABLES | weston.variables
        words = [f"{name}={value}" for name, value in variables.items()]
        with running(["env", "PRESENTSCOPE=1", *words, *vkcube(10 ** 6)]) as app:
            wait_until(lambda: logged_frames() > 60, lambda: "no frames")
            app.send_signal(signal.SIGSTOP)
            time.sleep(0.8)  # the hitch's length
            app.send_signal(signal.SIGCONT)
            before = logged_frames()
            wait_until(lambda: logged_frames() > before + 40, lambda: "no further frames")
            presentscope("ctl", "stop")
        run([COMMAND, "run", "--dir", tmp_path / "run", "--", *vkcube(3)], variables)

    alone = only_log(logs)
    assert alone.header["settings"] == only_log(tmp_path / "run").header["settings"]
    found = window(alone.path)
    longest = max(found["hitches"]["list"], key=lambda hitch: hitch["duration_ms"])
    assert longest["cause"] == "frozen"
    assert found["system"]["threads"] and any("sync_ns" in frame for frame in alone.frames)
