"""run, with shell commands standing in for apps, and with real ones under the layer."""
import os
import shutil
import signal
import subprocess
import sys

import pytest

from cli.command import BUILD, COMMAND, ROOT, presentscope, summary, words
from cli.synthetic import from_frame_times, header, write
from harness import APP, environment


@pytest.fixture
def logs(tmp_path, monkeypatch):
    (tmp_path / "logs").mkdir()
    monkeypatch.setenv("PRESENTSCOPE_DIR", str(tmp_path / "logs"))
    return tmp_path / "logs"


def variables(*flags, **options):
    output = presentscope("run", *flags, "--", "env", **options).stdout
    return dict(line.split("=", 1) for line in output.splitlines() if "=" in line)


def test_flags_become_settings(tmp_path):
    found = variables("--gpu", "--fps", "59.94", "--max-queued=1", "--delay", 2, "--duration", 3,
                      "--present-mode", "mailbox", "--dir", "my logs", cwd=tmp_path)
    wanted = {"": "1", "_GPU": "1", "_FPS": "59.94", "_MAX_QUEUED": "1", "_DELAY": "2",
              "_DURATION": "3", "_PRESENT_MODE": "mailbox", "_DIR": str(tmp_path / "my logs"),
              "_STALLS": "1"}
    assert {key: found["PRESENTSCOPE" + key] for key in wanted} == wanted
    assert found["XDG_DATA_DIRS"].startswith(f"{(BUILD / 'share').resolve()}:/")


def test_stalls_can_be_turned_off(monkeypatch):
    assert variables("--stalls=0")["PRESENTSCOPE_STALLS"] == "0"
    monkeypatch.setenv("PRESENTSCOPE_STALLS", "off")
    assert variables()["PRESENTSCOPE_STALLS"] == "off"


def test_bad_usage_runs_nothing():
    done = presentscope("run", "--fps", "fast", "--", "echo", "ran", status=2)
    assert "--fps takes a rate from 1" in done.stderr and not done.stdout
    presentscope("run", status=2)
    assert presentscope("run", "echo", "--fps", "-h").stdout == "--fps -h\n"


def test_exit_status(tmp_path):
    assert "no log was written" in presentscope("run", "sh", "-c", "exit 7", status=7).stderr
    presentscope("run", "sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL)
    presentscope("run", tmp_path / "missing", status=127)
    presentscope("run", tmp_path, status=126)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_signals_are_passed_on(number):
    app = (f"import signal as s; s.pthread_sigmask(s.SIG_BLOCK, [{number:d}]); print(flush=True); "
           f"exit(s.sigtimedwait([{number:d}], 60).si_signo)")
    with subprocess.Popen([COMMAND, "run", sys.executable, "-c", app],
                          stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(90) == number


def test_only_this_runs_logs_are_shown(logs, tmp_path):
    write(logs / "old.jsonl", from_frame_times([10]))
    first, *rest = from_frame_times([10] * 20)
    sample = write(tmp_path / "sample", [first | {"run_id": "RUN"}, *rest])
    output = words("run", "sh", "-c", 'cd "$PRESENTSCOPE_DIR"; cp "$0" stranger.jsonl; '
                   'sed "s/RUN/$PRESENTSCOPE_RUN_ID/" "$0" | tee one.jsonl > two.jsonl', sample)
    assert output.count("game: 21 frames") == 2 and f"Log {logs}/one.jsonl" in output
    assert "old.jsonl" not in output and "stranger.jsonl" not in output


@pytest.mark.parametrize("status", [0, 7])
def test_the_status_is_the_apps_when_the_summary_has_nowhere_to_go(logs, tmp_path, status):
    sample = write(tmp_path / "sample", [header(run_id="RUN")])
    app = f'sed "s/RUN/$PRESENTSCOPE_RUN_ID/" "$0" > "$PRESENTSCOPE_DIR/$$.jsonl"; exit {status}'
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as closed_pipe, open("/dev/full", "w") as full:
        for output in (closed_pipe, full):
            assert subprocess.run([COMMAND, "run", "sh", "-c", app, sample], stdout=output,
                                  timeout=60, check=False).returncode == status


def on_simulated_display(folder, **options):
    """A command that starts the scripted app, leaving it to `run` to bring in the layer."""
    given = environment(folder, layer=False, **options)
    del given["XDG_DATA_DIRS"], given["PRESENTSCOPE_DIR"]
    return ["env", *(f"{name}={value}" for name, value in given.items()), APP]


@pytest.mark.parametrize("new_loader", [False, True])
def test_from_the_build_tree(logs, tmp_path, new_loader):
    output = words("run", *on_simulated_display(tmp_path, new_loader=new_loader), "frames=40")
    log, = logs.iterdir()
    assert "scripted-app: 40 frames" in output and output.endswith(f"Log {log}")


@pytest.mark.parametrize("new_loader", [False, True])
def test_beside_an_installed_copy(logs, tmp_path, monkeypatch, new_loader):
    shutil.copytree(BUILD / "share", tmp_path / "copy/share")
    (tmp_path / "copy/layer").mkdir()
    shutil.copy(BUILD / "layer/libVkLayer_presentscope.so", tmp_path / "copy/layer")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "copy/share"))
    presentscope("run", *on_simulated_display(tmp_path, new_loader=new_loader))
    assert len(list(logs.iterdir())) == 1


def test_delay_and_duration(logs, tmp_path):
    presentscope("run", "--delay", 1, "--duration", 2,
                 *on_simulated_display(tmp_path), "frames=240")
    assert summary(logs)["swapchains"][0]["frames"] == pytest.approx(120, abs=2)


def test_a_game_that_outlives_its_launcher(logs, tmp_path):
    launcher = '(while kill -0 $$ 2>/dev/null; do sleep 0.02; done; exec "$@") &'
    output = words("run", "sh", "-c", launcher, "sh", *on_simulated_display(tmp_path), "frames=50")
    assert "scripted-app: 50 frames" in output and "incomplete" not in output


def test_real_vkcube_from_run_to_report(logs, tmp_path):
    done = subprocess.run(
        [ROOT / "tools/headless", COMMAND, "run", "--gpu", "--", "vkcube-wayland", "--c", "20"],
        capture_output=True, text=True, timeout=120, check=True, env=os.environ | {"LC_ALL": "C"})
    assert "from present to first pixel out" in done.stdout and "Simulated" not in done.stdout
    presentscope("report", cwd=tmp_path)
    assert [path.stem for path in tmp_path.glob("*.html")] == [path.stem for path in logs.iterdir()]
