"""run, with shell commands standing in for apps, and with real ones under the layer."""
import os
import platform
import pty
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pytest

from cli.command import BUILD, COMMAND, ROOT, presentscope, summary, words
from cli.synthetic import from_frame_times, header, swapchain, write
from harness import APP, environment
from real.programs import vkcube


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
              "_DURATION": "3", "_PRESENT_MODE": "mailbox", "_DIR": str(tmp_path / "my logs")}
    assert {key: found["PRESENTSCOPE" + key] for key in wanted} == wanted
    assert found["XDG_DATA_DIRS"].startswith(f"{(BUILD / 'share').resolve()}:/")


def test_run_has_no_defaults_of_its_own():
    assert {name for name in variables() if name.startswith("PRESENTSCOPE_")} - os.environ.keys() \
        == {"PRESENTSCOPE_RUN_ID"}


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


# It counts interrupts until run passes on a later signal, so any second one has come by then.
COUNTING_APP = """
import os, signal as s, sys
s.pthread_sigmask(s.SIG_BLOCK, [s.SIGINT, s.SIGTERM])
if sys.argv[1] == "apart":
    os.setsid()
print("ready", flush=True)
count = s.sigtimedwait([s.SIGINT], 60) is not None
os.kill(os.getppid(), s.SIGTERM)
s.sigtimedwait([s.SIGTERM], 60)
print("interrupts", count + (s.SIGINT in s.sigpending()), flush=True)
"""


def with_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("where", ["in the group", "apart"])
@pytest.mark.parametrize("sender", ["terminal", "killpg"])
def test_ctrl_c_reaches_the_app_once_and_stops_a_loop(logs, sender, where):
    command = shlex.join([str(COMMAND), "run", sys.executable, "-c", COUNTING_APP, where])
    keyboard, terminal = pty.openpty()
    loop = f"for i in 1 2; do {command}; echo again; done"
    with subprocess.Popen(["setsid", "--ctty", "bash", "-c", loop], stdin=terminal, text=True,
                          stdout=subprocess.PIPE, preexec_fn=with_interrupts) as shell:
        assert shell.stdout.readline() == "ready\n"
        if sender == "terminal":
            os.write(keyboard, b"\x03")
        else:
            os.killpg(shell.pid, signal.SIGINT)
        assert shell.stdout.readline() == "interrupts 1\n"
        assert shell.stdout.readline() == "" and shell.wait(60) == -signal.SIGINT
    os.close(keyboard)
    os.close(terminal)


def test_run_dies_of_the_interrupt_that_ended_the_app(logs):
    with subprocess.Popen([COMMAND, "run", "sh", "-c", "echo; exec sleep 60"],
                          stdout=subprocess.PIPE, preexec_fn=with_interrupts) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(90) == -signal.SIGINT
    presentscope("run", "sh", "-c", "kill -INT $$", status=130, preexec_fn=with_interrupts)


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


def test_no_log_is_explained_and_no_older_one_takes_its_place(logs, tmp_path):
    app = [*on_simulated_display(tmp_path), "frames=30"]
    presentscope("run", *app)
    old, = logs.iterdir()
    done = presentscope("run", "--delay", 300, *app)
    assert "before the --delay of 300 s was over" in done.stderr
    for command in (["check", "--min-fps", 1], ["summary"], ["summary", logs]):
        said = presentscope(*command, status=2).stderr
        assert "the last run wrote no log" in said and "--delay of 300 s" in said
        assert old.name in said
    presentscope("check", "--min-fps", 1, old)

    presentscope("run", *app)
    presentscope("check", "--min-fps", 1)
    presentscope("run", tmp_path / "missing", status=127)
    assert "could not be started" in presentscope("summary", status=2).stderr
    later = write(logs / "later.jsonl", from_frame_times([10]))
    os.utime(later, (time.time() + 1,) * 2)
    presentscope("summary")


def test_only_what_is_known_explains_a_missing_log(logs, tmp_path):
    said = presentscope("run", "sh", "-c", "ulimit -c 0; kill -SEGV $$", status=139).stderr
    assert "crashed with signal 11" in said and "OpenGL" not in said
    (tmp_path / "file").touch()
    said = presentscope("run", "--dir", tmp_path / "file/logs", "true").stderr
    assert "cannot be written: Not a directory" in said
    said = presentscope("run", "--dir", tmp_path / "new/logs", "true").stderr
    assert "exited with status 0" in said and not (tmp_path / "new").exists()


def test_a_real_opengl_app_is_measured_through_zink(logs, xvfb):
    app = (f"exec 3< <(exec glxgears.{platform.machine()}-linux-gnu); "
           f"until grep -qs present_begin {logs}/*; do sleep 0.1; done; kill $!")
    zink = ["LIBGL_ALWAYS_SOFTWARE=1", "MESA_LOADER_DRIVER_OVERRIDE=zink", "GALLIUM_DRIVER=zink"]
    said = subprocess.check_output([*xvfb, *zink, COMMAND, "run", "bash", "-c", app], text=True,
                                   stderr=subprocess.STDOUT, timeout=120)
    assert "no log" not in said and summary(logs)["swapchains"][0]["frames"] > 0


def test_the_game_is_found_between_a_launchers_frames(logs, tmp_path):
    launcher = '"$@" frames=3; "$@" frames=200; "$@" frames=4'
    output = words("run", "sh", "-c", launcher, "sh", *on_simulated_display(tmp_path))
    assert output.count("scripted-app: ") == 1 and "scripted-app: 200 frames" in output
    assert output.count(f"Log {logs}") == 3
    assert summary()["swapchains"][0]["frames"] == 200


@pytest.mark.parametrize("other, width", [("launcher", 320), ("gamescope", 3840)])
def test_run_and_summary_take_the_same_log_for_the_games(logs, tmp_path, other, width):
    for app, pid, size, frames in [("game", 42, 1920, 100), (other, 43, width, 2000)]:
        write(tmp_path / app, [header(app=app, pid=pid, run_id="RUN"),
                               swapchain(width=size, height=size // 2),
                               *from_frame_times([10] * frames)[2:]])
    script = 'for app; do sed "s/RUN/$PRESENTSCOPE_RUN_ID/" $app >logs/$app.jsonl; done'
    output = words("run", "sh", "-c", script, "sh", "game", other, cwd=tmp_path)
    assert "game: 101 frames" in output and f"{other}: " not in output
    assert output.endswith(f"Log {logs}/game.jsonl") and summary()["app"] == "game"


def test_a_game_that_soon_crashes_is_not_taken_for_a_helper(logs, tmp_path):
    write(tmp_path / "game", [header(run_id="RUN", pid="PID"), *from_frame_times([10])[1:-1]])
    script = ('"$@" frames=200; sed "s/RUN/$PRESENTSCOPE_RUN_ID/; s/.PID./$$/" game >logs/g.jsonl; '
              'ulimit -c 0; kill -SEGV $$')
    output = words("run", "sh", "-c", script, "sh", *on_simulated_display(tmp_path), cwd=tmp_path,
                   status=128 + signal.SIGSEGV)
    assert "The app crashed" in output and "helper" not in output


def test_a_launcher_that_presents_and_leaves_before_its_game_does(logs, tmp_path):
    launcher = ('"$@" frames=3; sleep 0.05; '
                '(while kill -0 $$ 2>/dev/null; do sleep 0.02; done; '
                'sleep 0.3; exec "$@" frames=90) &')
    output = words("run", "sh", "-c", launcher, "sh", *on_simulated_display(tmp_path))
    assert "scripted-app: 90 frames" in output


def test_a_game_that_has_no_log_yet_is_waited_for(logs, tmp_path):
    """It is older than its launcher's log, as a daemon would be."""
    launcher = ('PRESENTSCOPE_DELAY=2 "$@" frames=180 >game & until grep -qs present game; '
                'do sleep 0.02; done; "$@" frames=3')
    app = on_simulated_display(tmp_path, virtual=False)
    output = words("run", "sh", "-c", launcher, "sh", *app, cwd=tmp_path)
    assert output.count(f"Log {logs}") == 2 and "incomplete" not in output


def test_manual_capture_from_the_config_file_is_the_reason_for_no_log(logs, tmp_path):
    (tmp_path / "presentscope").mkdir()
    (tmp_path / "presentscope/presentscope.conf").write_text("[true]\ncapture = manual\n")
    done = presentscope("run", "true", env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path)})
    assert "capture is manual" in done.stderr


def test_a_game_that_outlives_its_launcher(logs, tmp_path):
    launcher = '(while kill -0 $$ 2>/dev/null; do sleep 0.02; done; exec "$@") &'
    output = words("run", "sh", "-c", launcher, "sh", *on_simulated_display(tmp_path), "frames=50")
    assert "scripted-app: 50 frames" in output and "incomplete" not in output


def test_real_vkcube_from_run_to_report(logs, tmp_path):
    done = subprocess.run(
        [ROOT / "tools/headless", COMMAND, "run", "--gpu", "--", *vkcube(20)],
        capture_output=True, text=True, timeout=120, check=True, env=os.environ | {"LC_ALL": "C"})
    assert "ms from present to screen" in " ".join(done.stdout.split())
    assert "Simulated" not in done.stdout
    assert "from present to first pixel out" in presentscope("summary", "-v").stdout
    presentscope("report", cwd=tmp_path)
    assert [path.stem for path in tmp_path.glob("*.html")] == [path.stem for path in logs.iterdir()]


def test_a_flag_that_took_the_app_for_its_value_is_named(logs):
    assert "--hud takes off, compact or full; not './game'" in presentscope(
        "run", "--hud", "./game", status=2).stderr
    assert "name the app" in presentscope("run", "--hud", "full", status=2).stderr


def test_an_app_that_ran_well_without_a_log_leads_to_the_usual_reasons(logs):
    assert "docs/games.md" in presentscope("run", "--", "true").stderr
    assert "docs/games.md" not in presentscope("run", "--", "false", status=1).stderr
