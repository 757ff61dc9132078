"""`presentscope ctl` against vkcube on Weston, from outside a container, and on a tiny disk."""
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness import read_log
from harness.controlling import COMMAND, Controlled, command, simulated, sockets, wait_for
from harness.launch import APP, environment
from real.programs import LAVAPIPE, WESTON, run, vkcube

SANDBOX = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"]


@pytest.fixture
def bubblewrap():
    if not shutil.which("bwrap") or subprocess.run([*SANDBOX, "true"], check=False).returncode:
        pytest.skip("bubblewrap cannot make a container here")


def test_a_cap_is_compared_from_outside_a_container(tmp_path, bubblewrap):
    """Like Steam's, it has a runtime folder of its own. Like Flatpak's, it has its own pids too."""
    enter = ('exec "$@" --unshare-pid --proc /proc --tmpfs "$XDG_RUNTIME_DIR" --bind '
             '"$XDG_RUNTIME_DIR"/wayland-0{,} --tmpfs /run ' + " ".join(vkcube(100000, mode=1)))
    words = [*WESTON, COMMAND, "run", "--capture", "manual", "--dir", tmp_path, "--",
             "bash", "-c", enter, "bash", *SANDBOX]
    with subprocess.Popen(words, env=os.environ | {"VK_ICD_FILENAMES": LAVAPIPE},
                          stdin=subprocess.DEVNULL, start_new_session=True) as launch:
        try:
            [listed] = wait_for(lambda: json.loads(command("ctl", "--json", "list").stdout))
            assert Path(f"/proc/{listed['pid']}/comm").read_text().startswith("vkcube")
            app = Controlled(listed["pid"], tmp_path)
            app.ctl("start")
            app.await_lines(20)
            app.ctl("set", "fps", "20")
            app.await_lines(20)
            log, saved = app.log_of("stop"), app.log_of("save")
        finally:
            os.killpg(launch.pid, 15)
    assert log.header["pid"] != listed["pid"] and log.swapchains[0]["source"] == "wayland"
    assert all(frame in saved.frames for frame in log.frames) and not log.lost
    free, capped = json.loads(command("summary", "--json", log.path).stdout)["segments"]
    assert (free["settings"], capped["settings"]) == ("fps=off", "fps=20")
    assert capped["fps"]["presented"] < 23 and capped["latency_ms"]["p50"] > 0


def test_doctor_names_a_bad_line_and_is_not_misled_by_the_config(tmp_path):
    (tmp_path / "config").write_text("capture = manual\nfps = fast\nignore = *\n")
    output = run([*WESTON, COMMAND, "doctor"], {"PRESENTSCOPE_CONFIG": str(tmp_path / "config")})
    assert "config:2:" in output and "Problem" not in output


def test_a_log_ends_cleanly_before_the_disk_is_full(tmp_path, bubblewrap):
    variables = environment(tmp_path, "hz=1000 latch=0 panel=0", virtual=False)
    disk = tmp_path / "logs"
    disk.mkdir()
    script = 'head -c 3000000 /dev/zero >"$1/big"; LD_PRELOAD=$2 "$3" frames=900; cp "$1"/*.jsonl .'
    output = run([*SANDBOX, "--size", str(4 << 20), "--tmpfs", disk, "sh", "-c", script, "sh", disk,
                  variables.pop("LD_PRELOAD"), APP], variables, cwd=tmp_path)
    [path] = tmp_path.glob("scripted-app-*.jsonl")
    log = read_log(path)
    assert log.complete and log.lines[-1]["reason"] == "the disk is nearly full"
    assert [frame["frame"] for frame in log.frames] == list(range(len(log.frames)))
    assert "the disk is nearly full" in output and '"presents":900' in output


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_is_turned_away_even_if_the_socket_is_within_reach(tmp_path):
    client = ("import os, socket, sys; os.chdir(sys.argv[1]); os.setuid(65534); "
              "s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[2]); s.settimeout(5); "
              "print(s.recv(99))")
    with simulated(tmp_path, "fps=20") as app:
        [path] = sockets()
        path.parent.chmod(0o755)
        path.chmod(0o666)
        assert run([sys.executable, "-c", client, path.parent, path.name], {}) == "b''\n"
        path.parent.chmod(0o700)
        assert app.status()["capture"] == "recording"
