"""An app that awaits events or is hidden is idle. One that awaits anything else is not."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from cli.command import COMMAND, summary, window
from harness import APP
from input.rig import wait_until
from real import test_x11
from real.programs import LAVAPIPE, WESTON
from real.real_events import Event, Kind, play as plant, stop
from real.test_windows import SANITIZERS, play
from real.x_servers import XVFB, x_server

WAIT_MS = 400
LOOK_ALIKES = ["await-network", "await-pipe", "await-sleeper", "await-worker", "cpu", "lock"]


def longest_at(found, frame):
    return max((hitch["duration_ms"] for hitch in found["hitches"]["list"]
                if abs(hitch["frame"] - frame) <= 3), default=0)


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    events = [f"at={30 + 10 * i}:{kind}:{WAIT_MS}" for i, kind in enumerate(LOOK_ALIKES)]
    log, _ = play(tmp_path_factory.mktemp("run"),
                  f"work=1 frames=110 at=20:await:{2 * WAIT_MS} {' '.join(events)} "
                  f"at=100:await:{WAIT_MS} at=100:cpu:{2 * WAIT_MS}")
    return log, window(log.path)


def idle_ms_before(log, frame):
    begin, end = (log.frames[number]["present_begin_ns"] for number in (frame - 1, frame))
    return sum(line["span_ns"] for line in log.of("idle")
               if "ongoing" not in line and begin < line["time_ns"] <= end) / 1e6


def test_awaiting_events_is_idle(waits):
    log, found = waits
    assert idle_ms_before(log, 20) > 1.5 * WAIT_MS
    assert longest_at(found, 20) < WAIT_MS and found["idle"]["hidden_s"] == 0


@pytest.mark.parametrize("kind", LOOK_ALIKES)
def test_awaiting_anything_else_is_a_hitch(waits, kind):
    log, found = waits
    frame = 30 + 10 * LOOK_ALIKES.index(kind)
    assert idle_ms_before(log, frame) == 0 and longest_at(found, frame) > WAIT_MS / 2


def test_a_stall_on_waking_is_a_hitch(waits):
    log, found = waits
    assert WAIT_MS / 2 < idle_ms_before(log, 100) < 1.25 * WAIT_MS
    assert longest_at(found, 100) > WAIT_MS / 2


def test_a_stopped_compositor_is_not_a_hidden_window(tmp_path):
    event = Event(Kind("stop", "display", lambda victim, ms: stop(victim.compositor, ms)), 1500)
    log, _ = plant(tmp_path, [event])
    assert not log.of("idle") and event.longest["duration_ms"] > 1400


def test_awaiting_an_old_swapchains_last_frames_is_not_idle(tmp_path):
    recreations = " ".join(f"at={frame}:recreate" for frame in (20, 40, 60))
    log, _ = play(tmp_path, f"images=6 frames=80 {recreations}")
    assert len(log.swapchains) == 4 and not log.of("idle")


def test_a_window_whose_frames_are_all_discarded(tmp_path):
    log, _ = play(tmp_path, "mode=mailbox cpu=10 frames=230 at=30:hide at=200:show")
    found = window(log.path)
    assert found["idle"]["hidden_s"] > 1.5 and found["display_interval_ms"]["max"] < 1000


def stop_when_idle(folder, wrapper, variables, switches):
    """Interrupts `run` once the app has been idle for longer than a hang takes."""
    def has_idled():
        return any(path.read_bytes().count(b'"ongoing"') >= 10 for path in folder.glob("*.jsonl"))

    command = [*wrapper, COMMAND, "run", "--dir", folder, APP, *switches.split()]
    with subprocess.Popen(command, env={**os.environ, "VK_ICD_FILENAMES": LAVAPIPE, **variables},
                          stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            wait_until(has_idled, lambda: switches)
            [path] = folder.glob("*.jsonl")
            pid = json.loads(path.read_text().partition("\n")[0])["pid"]
            run_pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
            os.kill(run_pid, signal.SIGTERM)
            process.wait(60)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
    return path


@pytest.mark.parametrize("switches, is_hidden", [
    ("surface=x11 work=1 cpu=15 at=30:await:99000", False),
    ("surface=x11 cpu=10 at=30:hide at=31:cpu:99000", True),
    ("surface=desktop at=30:hide", True)])
def test_an_idle_app_that_is_stopped_did_not_hang(tmp_path, switches, is_hidden):
    with x_server(XVFB) as display:
        path = stop_when_idle(tmp_path, WESTON * ("desktop" in switches),
                              test_x11.variables(tmp_path, display) | SANITIZERS,
                              f"frames=99 {switches}")
    found = window(path)
    assert summary(path)["ended"] == "stopped"
    assert found["idle"]["duration_s"] > 2 and (found["idle"]["hidden_s"] > 2) == is_hidden
    assert longest_at(found, 31) < 1000
