"""`presentscope ctl` and `top` against a running app, and the socket against careless clients."""
import json
import os
import re
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import pytest

from harness import read_log
from harness.controlling import (COMMAND, command, needs_command, simulated, sockets, started,
                                 wait_for)
from harness.launch import APP, environment, sanitizer
from harness.running import STALLED_WRITE

pytestmark = needs_command
MANUAL = {"capture": "manual"}
# In real time, the faults library hides from ThreadSanitizer which locks are the driver's.
with_faults = pytest.mark.long


def connect(path):
    """Through a descriptor, since the path is longer than an address can be."""
    folder = os.open(path.parent, os.O_RDONLY)
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(30)
    client.connect(f"/proc/self/fd/{folder}/{path.name}")
    os.close(folder)
    return client


def ask(request):
    [path] = sockets()
    with connect(path) as client:
        client.sendall(request)
        return client.recv(65536).decode()


def count_presents(folder):
    return (folder / "truth.jsonl").read_bytes().count(b'"present"')


def numbers(log):
    return [frame["frame"] for frame in log.frames]


def test_a_long_list_of_rows_can_be_set(tmp_path):
    rows = "displayed_fps, low_1_fps, frame_time_ms, latency_ms, graph, bottleneck, last_hitch"
    with simulated(tmp_path, settings=MANUAL) as app:
        app.ctl("set", "hud-rows", rows)
        assert app.status()["hud_rows"] == rows


@pytest.mark.parametrize("words", ["ctl set hud-rows fps,grpah", "run --hud-rows fps,grpah true"])
def test_a_misspelt_row_is_refused(words):
    assert "no row named 'grpah'" in command(*words.split(), status=2).stderr


def test_a_switch_is_on_or_off(tmp_path):
    with simulated(tmp_path, settings=MANUAL | {"low_latency": 1}) as app:
        assert app.status()["low_latency"] == "on"


def test_start_mark_set_stop_and_save(tmp_path):
    text = 'boss "2"\\n\nÉ'
    with simulated(tmp_path, settings=MANUAL) as app:
        assert app.status() | {"pid": 0} == {
            "pid": 0, "app": "scripted-app", "capture": "stopped", "keep": 30, "fps": 0,
            "pacing": "auto", "max_queued": 0, "low_latency": "off", "hud": "off",
            "hud_position": "top-left", "hud_scale": 1}
        assert "hud_position top-left" in " ".join(app.ctl("status").split())
        assert "no capture is running" in app.ctl("stop", status=2)
        assert not (tmp_path / "logs").exists()
        app.ctl("start")
        assert "running already" in app.ctl("start", status=2)
        app.ctl("mark", text)
        app.await_lines(10)
        app.ctl("set", "fps", "50")
        app.ctl("set", "max-queued", "1")
        app.await_lines(10)
        first = app.log_of("stop")
        app.ctl("set", "fps", "off")
        app.ctl("start")
        app.await_lines(3)
        second, saved = app.log_of("stop"), app.log_of("save")
        assert not app.messages()

    assert len({first.path, second.path, saved.path}) == 3
    assert numbers(first) == list(range(numbers(first)[0], numbers(first)[-1] + 1))
    assert numbers(second)[0] > numbers(first)[-1] and numbers(saved)[0] == 0
    assert all(frame in saved.frames for frame in first.frames + second.frames)
    assert [mark["text"] for mark in first.of("mark")] == [text] and not second.of("mark")
    assert saved.of("mark") == first.of("mark")
    assert [(line["name"], line["value"]) for line in saved.of("setting")] == [
        ("fps", 50), ("max_queued", 1), ("fps", 0)]
    assert [log.header["settings"]["max_queued"] for log in (first, second, saved)] == [0, 1, 0]

    # The device was made before anyone asked for a cap, and still takes targets.
    assert (first.of("pacing")[0]["method"], first.of("pacing")[0]["period_ns"]) == (
        "absolute", 20_000_000)
    parts = json.loads(command("summary", "--json", first.path).stdout)["segments"]
    assert (parts[0]["settings"], parts[-1]["settings"]) == (
        "fps=off, max_queued=off", "fps=50, max_queued=1")


def test_stops_during_resizes_lose_nothing(tmp_path):
    with simulated(tmp_path, "churn=swapchain fps=100", settings=MANUAL) as app:
        logs = []
        for _ in range(8):
            app.ctl("start")
            app.await_lines(1)
            logs.append(app.log_of("stop"))
        saved = app.log_of("save")
    everything = [frame["swapchain"] for frame in saved.frames]
    assert everything == list(range(everything[0], everything[-1] + 1))
    for log in logs:
        own = [frame["swapchain"] for frame in log.frames]
        later = [frame for frame in saved.frames if frame["swapchain"] >= own[0]
                 and frame["present_end_ns"] < log.lines[-1]["monotonic_ns"]]
        assert own == list(range(own[0], own[-1] + 1)) and len(own) >= len(later) and not log.lost
    assert len(json.loads(command("summary", "--json", saved.path).stdout)["windows"]) == 1


def test_a_limit_that_is_set_later_holds(tmp_path):
    with simulated(tmp_path, "images=4", "hz=100") as app:
        app.ctl("set", "max-queued", "1")
        app.await_lines(20)
        last = app.log_of("stop").frames[-10:]
    # Most, since the limit gives up on a frame that a loaded machine holds back.
    assert sum(b["present_begin_ns"] > a["dequeued_ns"] for a, b in zip(last, last[1:])) >= 5


@with_faults
def test_toggles_and_saves_hold_no_frame_while_the_disk_stands_still(tmp_path):
    with simulated(tmp_path, settings=MANUAL, faults={"stall": 600_000}) as app, \
            ExitStack() as stack:
        [path] = sockets()
        for _ in range(20):
            assert ask(b"start\n") == "ok\n"
            for request in b"save\n", b"stop\n":
                stack.enter_context(connect(path)).sendall(request)
            wait_for(lambda: "capture stopped" in ask(b"status\n"))
        with connect(path) as viewer:
            viewer.sendall(b"follow 0\n")
            lines = map(json.loads, viewer.makefile())
            frames = list(islice((line for line in lines if line["type"] == "frame"), 20))
        assert len(frames) == 20 and not any("held_ns" in frame for frame in frames)
        wait_for(lambda: STALLED_WRITE in app.stderr())


@pytest.mark.slow
def test_a_thousand_toggles_lose_nothing(tmp_path):
    with simulated(tmp_path, "fps=500 mode=mailbox", "hz=1000 latch=0 panel=0",
                   {"keep": 600, **MANUAL}) as app:
        paths = []
        for _ in range(1000):
            assert ask(b"start\n") == "ok\n"
            paths.append(Path(ask(b"stop\n").split("\n")[1].removeprefix("log ")))
        saved = app.log_of("save").frames
    assert len(set(paths)) == 1000 and not any("held_ns" in frame for frame in saved)
    for log in map(read_log, paths):
        assert log.complete and not log.lost
        first = log.frames[0]["frame"] if log.frames else 0
        assert log.frames == saved[first:first + len(log.frames)]


def test_an_app_that_hangs_is_still_served(tmp_path):
    with simulated(tmp_path, "at=20:cpu:100000", "mesa-wayland hz=200",
                   {"keep": 1, **MANUAL}) as app:
        wait_for(lambda: any(frame["frame"] == 19 for frame in app.log_of("save").frames))
        time.sleep(1.1)  # The hang outlasts what is kept.
        assert numbers(app.log_of("save"))[-3:] == [17, 18, 19]
        app.ctl("start")
        empty = app.log_of("stop")
    assert not empty.frames
    assert "0 frames" in command("summary", empty.path).stdout


def test_careless_clients_hold_nothing_up(tmp_path):
    with simulated(tmp_path) as app, ExitStack() as stack:
        [path] = sockets()
        assert path.parent.stat().st_mode & 0o777 == 0o700
        for start in [b"", b"sta"] * 20 + [b"follow 1000\n"]:
            stack.enter_context(connect(path)).sendall(start)
        for request in (b"\n", b"\xff\x00\xfe\n", b"x" * 5000, b"set\n", b"set fps\n",
                        b"stop now\n", b"set fps %n\n", b"set dir /\n", b"set gpu 1\n",
                        b"mark " + b"x" * 256 + b"\n"):
            assert ask(request).startswith("error "), request
        assert ask(b"mark \xff\r\n") == "ok\n"
        assert "no frames are kept" in app.ctl("save", status=2)
        log = app.log_of("stop")
        assert "would be lost" in app.ctl("mark", "late", status=2)
    assert numbers(log) == list(range(len(log.frames))) and not log.lost
    assert [mark["text"] for mark in log.of("mark")] == ["\ufffd"]


def test_choosing_among_apps_and_what_a_killed_one_leaves(tmp_path):
    assert "no running app" in command("ctl", "status", status=2).stderr
    with simulated(tmp_path / "a", "fps=20", settings={"label": "one"}) as one:
        with simulated(tmp_path / "b", "fps=20") as other:
            assert str(other.pid) in command("ctl", "status", status=2).stderr
            assert len(json.loads(command("ctl", "--json", "list").stdout)) == 2
            other.suspend()
            assert "may be suspended" in command("ctl", "list").stdout
        assert len(sockets()) == 2
        assert "one" in command("ctl", "status").stdout
        [path] = sockets()
        path.parent.rename(path.parent.with_name("gone"))  # at once, as the app may put it back
        wait_for(lambda: command("ctl", "status", status=None).returncode == 0)
        assert not one.messages()


def test_the_socket_goes_with_the_app_and_can_be_turned_off(run):
    def has_socket(**settings):
        result = run("at=5:fork", "", {"log": "debug", **settings}, warnings=None, accounted=False,
                     env={"LSAN_OPTIONS": "detect_leaks=0"})
        assert not sockets()
        return any("the control socket is" in line for line in result.messages)

    assert has_socket(**MANUAL) and not has_socket(control=0)


def test_a_folder_that_others_can_enter_is_not_used(tmp_path, monkeypatch):
    shared = tmp_path / "state/presentscope-control"
    shared.mkdir(parents=True)
    shared.chmod(0o777)
    monkeypatch.setenv("XDG_STATE_HOME", str(shared.parent))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    with started(tmp_path, "frames=6000", environment(tmp_path, "", MANUAL, virtual=False), False):
        wait_for(lambda: command("ctl", "status", status=None).returncode == 0)
        assert not sockets() and list(tmp_path.glob("presentscope-control/*.sock"))


@pytest.mark.parametrize("arguments, words", [
    ("", "ctl takes list"), ("pause", "not 'pause'"), ("stop now", "nothing more"),
    ("mark", "takes a text"), ("set fps", "a name and a value"), ("set fps fast", "a rate from 1"),
    ("set gpu 1", "cannot change"), ("set speed 1", "fps, pacing, max-queued, low-latency"),
])
def test_bad_usage(arguments, words):
    assert words in command("ctl", *arguments.split(), status=2).stderr


@pytest.mark.parametrize("keep", [30, 0])
def test_top_watches_an_app_that_writes_no_log(tmp_path, keep):
    with simulated(tmp_path, settings={"keep": keep, **MANUAL}) as app:
        assert f"of process {app.pid}" in command("top", "--once", "--last", "0.1").stdout
        with subprocess.Popen([COMMAND, "top", "--json", "--interval", "0.05", "--last", "0.5"],
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as top:
            try:
                views = map(json.loads, top.stdout)
                window = next(window for view in views for window in view["windows"]
                              if window["displayed"])
                assert window["latency_ms"]["p50"] > 0
                os.kill(app.pid, signal.SIGKILL)
                top.stdout.read()
                assert top.wait(30) == 0
            finally:
                top.kill()
    assert not (tmp_path / "logs").exists()


def test_a_viewer_gets_more_of_the_past_than_its_socket_holds(tmp_path):
    with simulated(tmp_path, "", "hz=1000 latch=0 panel=0", {"keep": 600}) as app:
        app.await_lines(1200)
        with connect(sockets()[0]) as viewer:
            viewer.sendall(b"follow 600000\n")
            viewer.recv(1, socket.MSG_PEEK)
            app.await_lines(20)
            frames = (line["frame"] for line in map(json.loads, viewer.makefile())
                      if line["type"] == "frame")
            assert list(islice(frames, 1300)) == list(range(1300))


def test_a_suspended_app_neither_acts_late_nor_hides_the_newest_log(tmp_path):
    with simulated(tmp_path, "fps=50") as app:
        app.await_lines(3)
        app.suspend()
        with connect(sockets()[0]) as client:
            client.sendall(b"set fps 30\n")
        logs = os.environ | {"PRESENTSCOPE_DIR": str(tmp_path / "logs")}
        assert ".jsonl" in command("top", "--once", env=logs).stdout
        os.kill(app.pid, signal.SIGCONT)
        assert app.status()["fps"] == 0
        assert "process 4194999 has" in command("ctl", "--pid", 4194999, "stop", status=2).stderr


def test_a_start_takes_the_place_of_a_delay(tmp_path):
    with simulated(tmp_path, settings={"delay": 1000}) as app:
        assert app.status()["capture"] == "waiting"
        app.ctl("start")
        app.await_lines(3)
        assert [app.log_of("stop").path] == list(tmp_path.glob("logs/*"))


@with_faults
def test_a_stop_says_when_the_log_cannot_be_written(tmp_path):
    with simulated(tmp_path, "fps=20", faults={"read_only": 1}) as app:
        wait_for(app.messages)
        assert "cannot be written" in app.ctl("stop", status=2)


def test_a_capture_that_fails_says_so_until_it_works(tmp_path):
    (tmp_path / "logs").touch()
    with simulated(tmp_path, settings=MANUAL) as app:
        assert "Not a directory" in app.ctl("start", status=2)
        status = app.status()
        assert status["capture"] == "failing" and "Not a directory" in status["reason"]
        presents = count_presents(tmp_path)
        wait_for(lambda: count_presents(tmp_path) > presents + 45)
        (tmp_path / "logs").unlink()
        wait_for(lambda: app.status()["capture"] == "recording")
        log = app.log_of("stop")
    assert numbers(log)[0] < presents + 5 and len(log.frames) > 40 and not log.lost


@with_faults
def test_a_low_disk_is_told_and_still_takes_a_save(tmp_path):
    with simulated(tmp_path, settings={"keep": 30}, faults={"free_kib": 100}) as app:
        status = wait_for(lambda: app.status()["capture"] == "stopped" and app.status())
        assert status["reason"] == "the disk is nearly full"
        assert "nearly full" in app.ctl("start", status=2)
        done = wait_for(lambda: (done := command("ctl", "save")).stderr and done)
        saved = read_log(Path(done.stdout.strip()))
    assert "without the older frames" in done.stderr and 40_000 < saved.path.stat().st_size < 51_200
    assert numbers(saved) == list(range(numbers(saved)[0], numbers(saved)[-1] + 1))
    assert numbers(saved)[0] > 0 and saved.lines[-1]["ended"] == "stopped"


def test_a_setting_without_effect_is_no_success(tmp_path):
    with simulated(tmp_path, "", "gamescope hz=200") as app:
        assert "until fps is set" in command("ctl", "set", "pacing", "relative").stderr
        assert "vsync already holds" in app.ctl("set", "fps", "1000", status=2)
        app.ctl("set", "fps", "50")
        assert "has no effect" in app.ctl("set", "pacing", "absolute", status=2)
        app.ctl("set", "pacing", "sleep")


def test_a_freeze_longer_than_what_is_kept_is_in_a_later_save(tmp_path):
    with simulated(tmp_path, "at=20:cpu:2200", settings={"keep": 2, **MANUAL}) as app:
        wait_for(lambda: count_presents(tmp_path) > 60)
        assert {19, 20, 21} <= set(numbers(app.log_of("save")))


@pytest.mark.parametrize("how", ["removed", "moved", "emptied", "shortened"])
def test_a_log_that_is_disturbed_goes_on_in_a_whole_file(tmp_path, how):
    with simulated(tmp_path, "at=2:recreate", settings={"fps": 100}) as app:
        app.await_lines(10)
        [path] = tmp_path.glob("logs/*")
        if how == "removed":
            path.unlink()
        elif how == "moved":
            path.rename(tmp_path / "moved")
        else:
            os.truncate(path, 0 if how == "emptied" else 3000)
        now = time.monotonic_ns()
        wait_for(lambda: any(
            int(at) > now + 200_000_000 for other in tmp_path.glob("logs/*")
            for at in re.findall(rb'"present_begin_ns":(\d+)', other.read_bytes())))
        log = app.log_of("stop")
        assert not app.messages()
    assert (log.path == path) == (how != "shortened") and log.of("pacing") and log.of("refresh")
    own = log.of("frame", swapchain=2)
    assert len(own) + log.lost == own[-1]["frame"] + 1 and bool(log.lost) == (how != "removed")
    if how == "moved":
        assert read_log(tmp_path / "moved").frames[-1]["frame"] + 1 == own[0]["frame"]


def whole_log(folder):
    return next((read_log(path) for path in folder.glob("logs/*")
                 if path.read_text().endswith("\n") and '"type":"end"' in path.read_text()), None)


def test_a_duration_ends_the_log_after_the_last_device_has_gone(tmp_path):
    variables = environment(tmp_path, "hz=500", {"duration": 1}, virtual=False)
    with started(tmp_path, [APP, "frames=5", "linger=100000"], variables, False):
        assert wait_for(lambda: whole_log(tmp_path)).lines[-1]["reason"] == "its duration was over"


@pytest.mark.skipif(sanitizer() == "tsan", reason="a thread of its own keeps the process alive")
def test_a_duration_does_not_keep_alive_an_app_whose_threads_have_ended(run):
    result = run("frames=5 thread_exit", "hz=500", {"duration": 1000}, virtual=False, timeout=20,
                 env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert result.log.lines[-1]["ended"] == "exit"


@with_faults
def test_a_failed_write_is_tried_again_while_the_app_is_idle(tmp_path):
    variables = environment(tmp_path, "hz=500", {"duration": 0.05}, virtual=False,
                            faults={"no_descriptor": 5})
    with started(tmp_path, "frames=10 pause=100000", variables, False):
        assert wait_for(lambda: whole_log(tmp_path)).frames


def test_the_hud_toggles_back_to_the_size_that_it_had(tmp_path):
    with simulated(tmp_path) as app:
        sizes = []
        for value in "toggle", "Toggle", "full", "toggle", "toggle":
            app.ctl("set", "hud", value)
            sizes.append(app.status()["hud"])
        assert "toggle, off, compact or full" in app.ctl("set", "hud", "flip", status=2)
        assert "a rate" in app.ctl("set", "fps", "toggle", status=2)
    assert sizes == ["compact", "off", "full", "off", "full"]
