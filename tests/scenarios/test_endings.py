"""How a log says that its run ended: signs of life, the `end` line, and what `run` adds."""
import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from harness import APP, MS, environment, read_log, sanitizer
from harness.controlling import COMMAND, command, needs_command, wait_for

SECOND = 1000 * MS


def test_smooth_play_has_no_signs_of_life_and_ends_with_exit(run):
    log = run("frames=200 fps=5").log
    assert not log.of("alive") and log.lines[-1]["ended"] == "exit"


@pytest.mark.parametrize("display", ["spec", "mesa-wayland", "bare"])
def test_a_hang_that_is_killed_shows_its_length(run, display):
    result = run("frames=60 pause=13000 end=kill", display, status=-signal.SIGKILL,
                 accounted=False)
    last = result.log.of("alive")[-1]
    assert last["time_ns"] - last["silent_ns"] == pytest.approx(
        result.app.of("present")[-1]["end_ns"], abs=MS)
    assert 12.5 * SECOND < last["time_ns"] - result.log.frames[-1]["present_end_ns"] < 13.2 * SECOND


def test_signs_of_life_back_off(run):
    signs = run("frames=10 pause=600000", "bare", {"system": 0, "control": 0}).log.of("alive")
    assert len(signs) < 200 and signs[-1]["silent_ns"] > 580 * SECOND


@pytest.mark.parametrize("app, ended", [
    ("frames=200", "stopped"), ("frames=10 pause=3000", "stopped"),
    ("frames=10 linger=3000", "exit")], ids=["presenting", "silent", "without-a-window"])
def test_a_duration_stops_only_an_app_that_is_still_there(run, app, ended):
    log = run(app, settings={"duration": 2}, accounted=False).log
    assert (log.lines[-1]["ended"], bool(log.of("alive"))) == (ended, "pause" in app)


@contextmanager
def under_run(folder, app, shell=""):
    """Yields `run` and the log's path once the app has presented."""
    given = environment(folder, "hz=200", virtual=False, layer=False)
    # A sanitizer would take the signal for a fault of its own to report.
    for name in "ASAN_OPTIONS", "TSAN_OPTIONS":
        given[name] += ":handle_segv=0"
    words = ["env", *(f"{name}={value}" for name, value in given.items()), APP, *app.split()]
    with subprocess.Popen(
            ["prlimit", "--core=0", COMMAND, "run", "--no-summary", "--dir", folder / "logs",
             *(["sh", "-c", shell, "sh"] if shell else []), *words],
            stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process, wait_for(lambda: next(
                (path for path in folder.glob("logs/*") if b'"frame"' in path.read_bytes()), None))
            process.wait(30)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def writer_of(path):
    return int(path.stem.rpartition("-")[2])


@needs_command
@pytest.mark.parametrize("number, shell, ended", [
    (signal.SIGSEGV, "", "crash"), (signal.SIGABRT, '"$@"; exit $?', "crash"),
    (signal.SIGKILL, "", "killed"), (signal.SIGTERM, "", "stopped"),
    (signal.SIGKILL, '"$@"; exit 1', None)])
def test_run_records_the_signal(tmp_path, number, shell, ended):
    with under_run(tmp_path, "frames=60000", shell) as (_, path):
        os.kill(writer_of(path), number)
    log = read_log(path)
    assert [line["ended"] for line in log.of("outcome")] == [ended] * bool(ended)
    assert not log.complete


def ended_of(path):
    return json.loads(command("summary", "--json", path).stdout)["ended"]


@needs_command
def test_a_hang_is_told_without_run_and_through_a_pipe(run):
    path = run("pause=13000 end=kill", status=-signal.SIGKILL, accounted=False).log.path
    piped = subprocess.run([COMMAND, "summary", "--json", "-"], input=path.read_bytes(),
                           capture_output=True, timeout=60, check=True).stdout
    assert ended_of(path) == json.loads(piped)["ended"] == "hang"
    command("check", "--max-frame-time", 1000, path, status=1)


@needs_command
def test_run_records_a_hang_once_the_app_has_ended(tmp_path):
    with under_run(tmp_path, "frames=30 pause=100000") as (process, path):
        wait_for(lambda: path.read_bytes().count(b'"alive"') > 7)
        assert ended_of(path) == "unknown"
        process.terminate()
    assert read_log(path).lines[-1]["ended"] == "hang"


@needs_command
@pytest.mark.skipif(sanitizer() == "tsan", reason="it holds a signal back until the sleep is over")
def test_run_records_a_hang_whose_handler_calls_exit(tmp_path):
    with under_run(tmp_path, "frames=30 pause=100000 exit_on_alarm") as (process, path):
        wait_for(lambda: path.read_bytes().count(b'"alive"') > 7)
        process.terminate()
    assert [(line["type"], line["ended"]) for line in read_log(path).lines[-2:]] == [
        ("outcome", "hang"), ("end", "exit")]


@needs_command
def test_run_leaves_alone_a_log_that_is_still_written(tmp_path):
    launcher = f'"$@" & until [ -e {tmp_path}/go ]; do sleep 0.02; done; kill -SEGV $$'
    with under_run(tmp_path, "frames=60000", launcher) as (_, path):
        (tmp_path / "go").touch()
    os.kill(writer_of(path), signal.SIGKILL)
    assert b'"outcome"' not in path.read_bytes()


@needs_command
@pytest.mark.parametrize("app, display, ended", [
    ("", "at=20:device-lost", "crash"),
    ("at=20:recreate pause=500", "at=21:device-lost", "crash"),
    ("ids=1 wait", "wait1 timeout_is_lost=1", "exit")], ids=["lost", "just resized", "timeouts"])
def test_a_lost_device_is_a_crash_although_the_app_exits(run, app, display, ended):
    assert ended_of(run(app, display, {"stalls": 1}).log.path) == ended
