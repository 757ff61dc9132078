"""The layer in a process that it does not own."""
import itertools
import os
import re
import shutil
import signal
import socket
import subprocess

import pytest

from harness import APP, MS, environment, sanitizer

FAST = "hz=1000 latch=0 panel=0"


def test_process_that_never_presents_has_no_log(run):
    assert not run("frames=0 instances=3", accounted=False).logs


@pytest.mark.parametrize("overlap", [0, 1], ids=["apart", "overlapping"])
def test_hundreds_of_instances(run, overlap):
    count = 20 if sanitizer() else 200
    # The socket's thread ends up to a second after the last device.
    result = run(f"instances={count} overlap={overlap} frames=2", settings={"control": 0})
    assert len(result.log.swapchains) == count
    left = {(line["threads"], line["descriptors"]) for line in result.app.of("resources")}
    alone = run("instances=2 frames=2", layer=False).app.of("resources")[0]
    # The log, and the file that tells of seccomp filters.
    assert max(descriptors for _, descriptors in left) <= alone["descriptors"] + 2
    # A thread that was joined can linger in /proc for a moment.
    assert min(line["threads"] for line in result.app.of("resources")[-5:]) <= alone["threads"]


@pytest.mark.parametrize("profile", ["spec", "gamescope", "wait1"])
def test_exit_without_cleaning_up(run, profile):
    result = run("end=exit", profile, status=7)
    assert len(result.log.frames) == 30
    assert all("latency_ns" in frame for frame in result.log.frames[:15])


@pytest.mark.parametrize("attempt", range(3))
def test_exit_while_other_threads_present(run, attempt):
    result = run("end=exit-racing threads=3 bench fps=1000 frames=200", "bench", status=7,
                 virtual=False, accounted=False)
    assert result.log.complete
    assert len(result.log.of("frame", swapchain=1)) + sum(
        line["count"] for line in result.log.of("lost", swapchain=1)) == 200


@pytest.mark.parametrize("attempt", range(6))
def test_log_has_every_present_up_to_its_end(run, attempt):
    """Nothing can stop the other threads, so the log's `end` says until when it counted."""
    # At full speed they would starve the layer's threads of the time that exit leaves them.
    result = run("end=exit-racing threads=4 mode=immediate fps=300 frames=50", "latch=0 panel=0",
                 status=7, virtual=False, accounted=False, warnings=None)
    [end] = result.log.of("end")
    calls = result.app.of("present")
    returned = sum(call["end_ns"] < end["monotonic_ns"] for call in calls)
    begun = sum(call["begin_ns"] <= end["monotonic_ns"] for call in calls)
    # Each of the other threads may have died before it could report its last present.
    assert 50 <= returned <= end["frames"] + end["lost"] <= begun + 3


@pytest.mark.parametrize("at", [0, 10])
def test_exit_during_a_long_present(run, at):
    result = run("end=exit-racing threads=2", f"event_surface=2 at={at}:block:60000", status=7,
                 accounted=False)
    assert len(result.app.of("present", window=2)) == at
    assert all("exit" in line["reason"] for line in result.log.of("lost"))
    assert result.log.complete and len(result.log.frames) == 30 + at and result.log.lost <= 1


@pytest.mark.parametrize("at", [0, 10])
@pytest.mark.parametrize("app", ["", "destroy_at_exit"])
def test_signal_that_ends_the_app_inside_a_long_present(run, app, at):
    result = run(f"exit_on_alarm {app}", f"at={at}:block:3000 at={at}:alarm", status=7,
                 accounted=False)
    assert result.log.complete and len(result.log.frames) == at and result.log.lost <= 1
    assert not any("faster" in line["reason"] for line in result.log.of("lost"))


@pytest.mark.parametrize("display, settings", [
    ("spec", {"gpu": 1, "stalls": 1}), ("wait1", {"max_queued": 1})], ids=["gpu", "wait"])
@pytest.mark.long
def test_exit_from_a_signal_handler_under_each_of_our_locks(run, display, settings):
    app = "frames=3 gpu=0.1 cpu=2 exit_on_alarm at=2:recreate"
    for lock in itertools.count(1):
        result = run(app, f"{display} {FAST}", settings, faults={"signal": lock}, virtual=False,
                     env={"LSAN_OPTIONS": "detect_leaks=0"}, status=None, warnings=None,
                     accounted=False, timeout=20)
        assert result.status == (7 if result.app.of("fault") else 0)
        if result.status == 0:
            break
    assert lock > 1


def test_file_that_took_the_place_of_stderr_gets_no_messages(run, tmp_path):
    result = run(["/bin/sh", "-c", 'exec "$0" 2>&-', APP], "", {"log": "debug", "fps": "fast"},
                 env={"SCRIPTED_APP_FILE": str(tmp_path / "saved game")})
    assert result.app.of("file", descriptor=2)
    assert (tmp_path / "saved game").read_bytes() == b""


def test_stderr_that_is_a_socket_gets_messages(tmp_path):
    """As under systemd."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        subprocess.run([APP], env=os.environ | environment(tmp_path, "", {"fps": "fast"}),
                       stdout=subprocess.DEVNULL, stderr=theirs.fileno(), check=True, timeout=60)
        assert b"PRESENTSCOPE_FPS" in ours.recv(4096, socket.MSG_DONTWAIT)


def test_exit_while_another_thread_is_blocked_in_the_driver(run):
    result = run("end=exit-racing threads=2 cpu=1 jitter=20", status=7, accounted=False)
    exited = result.app.of("end")[0]["time_ns"]
    for window in 1, 2:
        returned = [call for call in result.app.of("present", window=window)
                    if call["end_ns"] < exited]
        assert len(result.log.of("frame", swapchain=window)) >= len(returned) > 20
    assert result.log.complete


@pytest.mark.parametrize("frames", [100, 104, 108, 112])
def test_sigkill_loses_at_most_250_ms(run, frames):
    result = run(f"end=kill frames={frames}", status=-signal.SIGKILL, accounted=False)
    killed = result.app.of("end")[0]["time_ns"]
    due = [line for line in result.shown() if line["reportable_ns"] < killed - 250 * MS]
    assert len(result.log.frames) >= len(due) > 50 and not result.log.complete


def test_forked_child_leaves_the_log_alone(run):
    result = run("frames=300 at=0:fork at=150:fork at=280:fork", FAST, virtual=False,
                 env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert [line["status"] for line in result.app.of("child")] == [7, 7, 7]
    assert [frame["frame"] for frame in result.log.frames] == list(range(300))


@pytest.mark.parametrize("profile", ["spec", "wait1"])
def test_signals_never_land_on_our_threads(run, profile):
    def open_threads(result):
        wanted = sum(1 << number - 1 for number in (
            signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM, signal.SIGCHLD,
            signal.SIGPIPE, signal.SIGRTMIN + 3))
        return sorted(~line["blocked"] & wanted for line in result.app.of("thread"))

    ours = open_threads(run("frames=60 at=59:signal-masks", profile))
    theirs = open_threads(run("frames=60 at=59:signal-masks", profile, layer=False))
    assert len(ours) > len(theirs)
    assert [mask for mask in ours if mask] == [mask for mask in theirs if mask]


def test_wine_game_is_named(run, tmp_path):
    result = run(program=shutil.copy(APP, tmp_path / "wine64-preloader"),
                 argv0="C:\\Games\\Some Game\\Game-Win64.exe")
    assert result.log.header["app"] in ("Game-Win64", "Game-Win64.exe")
    assert result.log.path.name.startswith("Game-Win64")


def test_the_log_names_no_directory(run, tmp_path):
    log = run(settings={"system": 1, "sensors": 1}, env={"HOME": str(tmp_path)}).log
    assert str(tmp_path) not in log.path.read_text()
    assert (log.path.parent / log.header["settings"]["dir"]).samefile(log.path.parent)


def test_command_line_in_place_of_the_first_argument_is_not_the_name(run):
    """Chromium writes its command line there."""
    log = run(argv0="/opt/chromium --type=gpu-process --user-data-dir=/home/ann --x=1",
              env={"SCRIPTED_APP_TITLE": "/home/ann/game"}).log
    assert (log.header["app"], log.header["app_title"]) == ("scripted-app", "game")
    assert log.path.name.startswith("scripted-app-")


@pytest.mark.parametrize("name", [
    b'quote" back\\slash\nnew\x01line', b"\xff\xfe bad \xc3 utf-8 \xed\xa0\x80", b"..", b"-rf", b"",
    "игра 游戏 🎮".encode(), "é".encode() * 3000], ids=[
    "escapes", "not-utf-8", "dots", "dash", "empty", "unicode", "long"])
def test_any_name_gives_valid_json_and_a_safe_file(run, name):
    result = run(argv0=os.fsdecode(name), env={"SCRIPTED_APP_TITLE": os.fsdecode(name)})
    file_name = result.log.path.name
    assert file_name.isprintable() and file_name[0] not in ".-" and not set(file_name) & set('"\\')
    if name.startswith((b"quote", "игра".encode())):
        assert result.log.header["app_title"] == name.decode()


@pytest.mark.parametrize("name", ["游戏.exe", "Игра.exe", "Café.exe"])
def test_file_keeps_a_name_in_any_script(run, tmp_path, name):
    result = run(program=shutil.copy(APP, tmp_path / "wine64-preloader"),
                 argv0=f"C:\\Games\\{name}")
    assert result.log.path.name.startswith(name.removesuffix(".exe"))


@pytest.mark.parametrize("label, in_name", [("Cap on", "Cap"), ("../../高 a/b", "高")])
def test_label_is_in_the_header_and_safely_in_the_file_name(run, label, in_name):
    log = run(settings={"label": label}).log
    assert log.header["settings"]["label"] == label
    assert log.path.name.startswith("scripted-app-") and in_name in log.path.name


def test_debug_messages_follow_the_frames(run):
    said = "\n".join(run("frames=150", settings={"log": "debug"}, warnings=None).messages)
    assert "new device: llvmpipe" in said and "swapchain 1 has ended" in said
    counts = re.findall(r"swapchain 1: (\d+) displayed, (\d+) discarded, (\d+) unknown", said)
    assert len(counts) >= 2 and sum(int(count) for row in counts for count in row) == 150


def test_long_name_is_cut_between_characters(run, tmp_path):
    name = run(program=shutil.copy(APP, tmp_path / ("a" + "游" * 80))).log.path.name
    assert name.startswith("a游游") and name.isprintable() and "_" not in name


@pytest.fixture
def german(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"], check=True)
    return {"LOCPATH": str(tmp_path), "LC_ALL": "de_DE"}


def test_locale_with_decimal_commas(run, german):
    result = run("locale", settings={"fps": 59.94}, env=german, warnings=None)
    assert result.app.of("locale")[0]["decimal_point"] == ","
    assert result.log.header["settings"]["fps"] == 59.94
