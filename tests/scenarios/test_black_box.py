"""The flight recorder's last seconds, after its app has died."""
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import APP, MS, environment, read_log
from harness.controlling import (COMMAND, black_boxes, command, needs_command, simulated, started,
                                 wait_for)

pytestmark = needs_command
SECOND = 1000 * MS
MANUAL = {"capture": "manual", "control": 0, "hotkeys": 0}
STATUS = {"crash": -signal.SIGSEGV, "kill": -signal.SIGKILL, "quick": 7}


@pytest.fixture
def die(run):
    def play(app, display="", end="kill", env={}, **settings):
        return run(f"{app} end={end}", display, MANUAL | settings, status=STATUS[end], env=env,
                   accounted=False)

    return play


def recovered(result, **options):
    """The logs after any command, with the directory as its default."""
    folder = result.folder / "logs"
    env = os.environ | {"PRESENTSCOPE_DIR": str(folder)} | options
    assert "last seconds" in command("ctl", "list", env=env).stderr
    assert "last seconds" not in command("ctl", "list", env=env).stderr
    return [read_log(path) for path in sorted(folder.iterdir())]


def numbers(log):
    return [frame["frame"] for frame in log.frames]


def box_named_in(result):
    return Path(re.search("the black box is (.*)", "\n".join(result.messages))[1])


@pytest.mark.parametrize("end, display", [
    ("crash", "spec"), ("kill", "mesa-wayland"), ("quick", "bare")])
def test_every_present_up_to_the_death_is_recovered(die, end, display):
    result = die("frames=200", display, end, keep=2)
    assert not result.logs
    [log] = recovered(result)
    assert numbers(log) == list(range(numbers(log)[0], 200)) and 75 <= numbers(log)[0] <= 82
    assert log.complete and log.lines[-1]["ended"] == "unknown" and not log.lost
    assert log.path.stat().st_mode & 0o777 == 0o600 and not black_boxes(log.header["pid"])
    for frame, call in zip(log.frames[::-1], result.app.of("present")[::-1]):
        assert call["begin_ns"] <= frame["present_begin_ns"] <= call["end_ns"]
    assert display == "bare" or all("latency_ns" in frame for frame in log.frames[:-12])


def test_a_swapchain_that_had_no_line_yet_stays_in_its_window(die):
    result = die("frames=61 at=60:recreate")
    [log] = recovered(result)
    assert len(log.frames) == 61 and log.swapchains[1]["replaces"] == 1


def test_a_ring_that_has_wrapped_gives_its_newest_frames(die):
    [log] = recovered(die("bench fps=2000 frames=24000", "bench", keep=10))
    assert numbers(log) == list(range(numbers(log)[0], 24000)) and len(log.frames) > 6000
    assert log.swapchains[0]["source"] == "present_timing"


def test_a_recovered_log_keeps_to_its_limit(die):
    [log] = recovered(die("frames=200", max_log=0.03))
    assert 0.03 * 2**20 - 1000 < log.path.stat().st_size <= 0.03 * 2**20
    assert numbers(log)[-1] == 199


@pytest.mark.parametrize("frames", [101, 130])
def test_the_save_that_a_crash_interrupts_is_made_whole(die, frames):
    [log] = recovered(die(f"frames={frames} at=100:cpu:300", end="crash", save_over=100))
    assert numbers(log) == list(range(frames)) and log.complete


@pytest.mark.parametrize("end", ["clean", "exit"])
def test_a_lost_device_is_saved_at_once(run, end):
    log = run(f"frames=100 end={end}", "at=50:device-lost", MANUAL, status=None,
              accounted=False).log
    assert numbers(log) == list(range(51)) and log.complete
    assert log.of("outcome")[-1]["ended"] == "crash" and not black_boxes(log.header["pid"])


@pytest.mark.parametrize("app, gpu", [("", 0), ("submit2", 0), ("", 1), ("dxvk", 1)])
def test_a_loss_that_only_a_submit_reports_is_saved(run, app, gpu):
    log = run(f"frames=100 end=exit {app}", "at=50:submit-lost", MANUAL | {"gpu": gpu}, status=3,
              accounted=False).log
    assert numbers(log) == list(range(51)) and log.complete
    assert [line["reason"] for line in log.of("outcome")] == ["the device was lost"]


@pytest.mark.parametrize("app", ["", "pause=5000"], ids=["at once", "later"])
def test_a_crash_after_a_lost_device_gives_one_log(die, app):
    [log] = recovered(die(f"frames=100 {app}", "at=50:device-lost", "crash"))
    assert numbers(log) == list(range(51)) and log.lines[-1]["ended"] == "crash"
    assert [line["reason"] for line in log.of("outcome")] == ["the device was lost"]


@pytest.mark.parametrize("lines, logs", [(0, 1), (1, 1), (2, 2)])
def test_a_log_that_had_only_been_begun_is_replaced(run, lines, logs):
    result = run("frames=100 end=kill", "", MANUAL | {"log": "debug"}, status=STATUS["kill"],
                 warnings=None, accounted=False)
    stem = re.search(rb"scripted-app-[-\d]+", box_named_in(result).read_bytes())[0].decode()
    begun = result.folder / f"logs/{stem}.jsonl"
    begun.parent.mkdir(exist_ok=True)
    begun.write_text('{"type":"header","format":1}\n' * lines)
    command("ctl", "list", env=os.environ | {"PRESENTSCOPE_DIR": str(begun.parent)})
    assert len(list(begun.parent.iterdir())) == logs
    assert ('"frame":99' in begun.read_text()) == (logs == 1)


def test_a_hang_is_on_disk_while_it_lasts_and_whole_afterwards(die):
    result = die("frames=120 pause=13000", save_over=100, keep=1, system=1)
    assert len(result.log.frames) >= 58 and len(result.log.of("mark")) == 1
    assert result.log.of("alive")[-1]["silent_ns"] > 12 * SECOND
    [log] = recovered(result)
    assert log.path == result.log.path and numbers(log)[-1] == 119
    assert numbers(log)[0] <= numbers(result.log)[0] and log.lines[-1]["ended"] == "hang"
    assert log.lines[-1]["monotonic_ns"] - log.frames[-1]["present_end_ns"] > 12.5 * SECOND


def test_a_hang_is_recorded_with_what_the_threads_did(tmp_path):
    with simulated(tmp_path, "at=100:cpu:100000", settings={"save_over": 100, "system": 1}):
        def close_ups():
            lines = [json.loads(line) for text in map(Path.read_text, tmp_path.glob("logs/*"))
                     if "long frame" in text for line in text.split("\n")[:-1]]
            return [line for line in lines if line.get("frame_ns", 0) >= SECOND]

        close_up = wait_for(close_ups)[0]
    [presenter] = [thread for thread in close_up["threads"] if thread.get("presents")]
    assert presenter["asleep_ns"] > close_up["frame_ns"] / 2


@pytest.mark.parametrize("app, status", [("", 0), ("end=exit", 7), ("at=5:fork", 0)])
def test_a_clean_exit_leaves_nothing(run, app, status):
    result = run(app, "", MANUAL | {"log": "debug"}, status=status, warnings=None, accounted=False,
                 env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert not box_named_in(result).exists() and not (result.folder / "logs").exists()


def test_an_app_that_is_killed_after_its_last_device_leaves_no_log(tmp_path):
    variables = environment(tmp_path, "hz=500", MANUAL | {"log": "debug"}, virtual=False)
    with started(tmp_path, "frames=5 linger=100000", variables, False) as app:
        wait_for(lambda: "the worker has ended" in app.stderr())
        os.kill(app.pid, signal.SIGKILL)
        os.waitid(os.P_PID, app.pid, os.WEXITED | os.WNOWAIT)
        command("summary", tmp_path / "logs", status=2)
        assert not black_boxes(app.pid) and not (tmp_path / "logs").exists()


def test_the_box_of_an_app_that_runs_is_left_alone(tmp_path):
    with simulated(tmp_path, "at=1:fork", settings={"capture": "manual"}) as app:
        command("summary", tmp_path / "logs", status=2)
        [box] = black_boxes(app.pid)
        assert box.stat().st_mode & 0o777 == 0o400 and not (tmp_path / "logs").exists()
        assert box.stat().st_blocks * 512 >= box.stat().st_size


def test_the_dead_game_is_the_newest_and_an_earlier_death_is_not(die, run, tmp_path):
    folder = tmp_path / "both"
    die("frames=20", dir=folder)
    run("frames=30", "", {"dir": folder}, accounted=False)
    frames = [json.loads(command("summary", "--json", folder).stdout)["windows"][0]["frames"]]
    die("frames=40", dir=folder)
    frames += [json.loads(command("summary", "--json", folder).stdout)["windows"][0]["frames"]]
    assert frames == [30, 40] and len(list(folder.iterdir())) == 3


def test_the_box_waits_for_a_directory_that_can_be_written(die):
    result = die("frames=20")
    (result.folder / "logs").touch()
    assert "tries again" in command("summary", result.folder / "logs", status=2).stderr
    (result.folder / "logs").unlink()
    assert len(recovered(result)[0].frames) == 20


def test_commands_that_run_together_make_one_log(die):
    folder = die("frames=200").folder / "logs"
    commands = [subprocess.Popen([COMMAND, "summary", folder], stdout=subprocess.DEVNULL)
                for _ in range(4)]
    assert [each.wait(60) for each in commands] == [0] * 4 and len(list(folder.iterdir())) == 1


@pytest.fixture
def flatpak():
    """A runtime directory in memory, with the one part of it that Flatpak shares with the host."""
    runtime = Path(tempfile.mkdtemp(dir="/dev/shm"))
    (runtime / "app/org.example.Game").mkdir(parents=True)
    yield {"XDG_RUNTIME_DIR": str(runtime), "FLATPAK_ID": "org.example.Game"}
    shutil.rmtree(runtime)


def boxes_in(flatpak):
    return list(Path(flatpak["XDG_RUNTIME_DIR"]).glob("app/*/*"))


def test_boxes_in_flatpak_are_found_and_do_not_pile_up(die, flatpak, tmp_path):
    for frames in range(1, 12):
        result = die(f"frames={frames} pause=20", env=flatpak, dir=tmp_path / "logs", keep=1)
    assert len(boxes_in(flatpak)) == 9
    result.folder = tmp_path
    logs = recovered(result, XDG_RUNTIME_DIR=flatpak["XDG_RUNTIME_DIR"])
    assert sorted(len(log.frames) for log in logs) == list(range(3, 12)) and not boxes_in(flatpak)


def test_a_damaged_box_harms_no_command(die, flatpak):
    result = die("frames=100", env=flatpak, keep=1)
    [box] = boxes_in(flatpak)
    whole = box.read_bytes()
    dice = random.Random(1)
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(dice.choice([1, 20, 2000])):
            start, size = dice.choice([(4, 36), (4656, 4000), (135744, 50000)])
            damaged[start + dice.randrange(size)] = dice.randrange(256)
        box.unlink(missing_ok=True)
        box.write_bytes(damaged[:dice.choice([len(whole)] * 9 + [200000])])
        command("ctl", "list", env=os.environ | flatpak | {
            "PRESENTSCOPE_DIR": str(result.folder / "logs")})
    assert list(result.folder.glob("logs/*.jsonl"))


def test_a_limit_on_file_sizes_does_not_reach_the_app(run):
    # ThreadSanitizer maps a larger file of its own from there, if it can make one.
    result = run(["prlimit", "--fsize=200000", APP], "", MANUAL, warnings=1, accounted=False,
                 env={"TMPDIR": "/nonexistent"})
    assert "will not survive a crash" in result.messages[0]


def run_manually(folder, app, **options):
    given = environment(folder, layer=False, **options)
    return [COMMAND, "run", "--capture", "manual", "--hotkeys=0", "--dir", folder / "logs", "env",
            *(f"{name}={value}" for name, value in given.items()), APP, *app.split()]


@pytest.mark.parametrize("end, ended", [("crash", "crash"), ("kill", "killed"), ("quick", "exit")])
def test_run_recovers_the_box_and_says_how_its_app_ended(tmp_path, end, ended):
    said = subprocess.run(run_manually(tmp_path, f"end={end}"), capture_output=True, text=True,
                          timeout=60, check=False).stdout
    [log] = map(read_log, tmp_path.glob("logs/*"))
    assert str(log.path) in said and log.complete and len(log.frames) == 30
    assert log.of("outcome")[0]["ended"] == ended


def test_run_keeps_nothing_of_an_app_that_was_stopped_while_it_presented(tmp_path):
    with subprocess.Popen(run_manually(tmp_path, "frames=60000", virtual=False),
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert any(b'"frame":20' in line for line in process.stdout)
        process.terminate()
        assert b"none was started or saved" in process.communicate(timeout=60)[1]
    assert not list(tmp_path.glob("logs/*"))
