"""When the system fails the layer, the app goes on and one line names the cause."""
import os
import stat
import time

import pytest

from harness import (APP, MS, check_measured, check_nothing_false, check_same_view,
                     fail_each_allocation, read_log, sweep)

BUSY = "mode=immediate cpu=1 frames=1000"


def test_missing_folder_is_created_for_its_owner_alone(run, tmp_path):
    folder = tmp_path / "new folder" / "deeper"
    run(settings={"dir": folder}, accounted=False)
    [path] = folder.iterdir()
    assert len(read_log(path).frames) == 30
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_default_folder(run):
    run(settings={"dir": ""}, accounted=False)
    assert len(os.listdir(os.path.join(os.environ["XDG_STATE_HOME"], "presentscope"))) == 1


def test_tilde_that_no_shell_expanded_means_home(run, tmp_path):
    result = run(settings={"dir": "~/logs"}, env={"HOME": str(tmp_path)}, accounted=False)
    assert not (result.folder / "~").exists()
    [path] = (tmp_path / "logs").iterdir()
    assert len(read_log(path).frames) == 30


@pytest.mark.parametrize("refusals", [1, 3])
def test_passing_lack_of_descriptors_loses_nothing(run, refusals):
    result = run("frames=600 pause=100", faults={"no_descriptor": refusals}, warnings=None)
    assert len(result.app.of("fault")) == refusals and len(result.messages) <= 1
    check_measured(result)


@sweep(100, 295, through=range(90, 120))
def test_folder_removed_during_the_run(run, at):
    result = run(f"frames=300 pause=100 at={at}:remove-logs", warnings=None)
    assert result.app.of("logs", removed=True)
    assert result.log.frames[-1]["frame"] == 299
    check_nothing_false(result)


def test_folder_that_cannot_be_made(run, tmp_path):
    (tmp_path / "file").touch()
    result = run(BUSY, settings={"dir": tmp_path / "file/logs"}, warnings=1, accounted=False)
    assert "file/logs" in result.messages[0] and "Not a directory" in result.messages[0]
    check_same_view(result, run(BUSY, layer=False))


def test_read_only_folder(run):
    result = run(faults={"read_only": 1}, warnings=1, accounted=False)
    assert "Read-only" in result.messages[0] and not result.logs
    check_same_view(result, run(layer=False))


def test_full_disk(run, tmp_path):
    result = run(BUSY, settings={"dir": tmp_path / "full"}, faults={"full_after": 100_000},
                 warnings=1, accounted=False)
    assert "No space" in result.messages[0]
    check_same_view(result, run(BUSY, layer=False))


def test_stalled_write_loses_nothing_at_an_ordinary_rate(run):
    app = "frames=400"
    result = run(app, faults={"stall": 4000}, warnings=1)
    check_measured(result)
    check_same_view(result, run(app, layer=False))
    assert "has stalled" in result.messages[0]


def test_stalled_write_drops_and_counts_at_a_high_rate(run):
    result = run("bench fps=5000 frames=30000", "bench", faults={"stall": 5000}, warnings=1)
    assert 0 < result.log.lost < 26_000
    assert result.app.of("total")[0]["elapsed_ns"] < 6_001_000_000
    assert "latency_ns" in result.log.frames[-100]


@pytest.mark.long
@pytest.mark.parametrize("display", ["gamescope id1=0", "display-timing id1=0", "spec", "wait1"])
def test_stalled_write_leaves_the_limit_on(run, display):
    """The stall outlasts the buffers, and the first two displays have no wait to fall back on."""
    result = run("cpu=0.2 frames=20000", f"{display} hz=500 latch=0.1 panel=0", {"max_queued": 1},
                 faults={"stall": 39_000}, warnings=None)
    assert result.log.lost > 0
    assert max(line["pixel_out_ns"] - line["submitted_ns"] for line in result.shown()) < 3 * MS


@pytest.mark.parametrize("how", ["recreate", "recreate-apart", "new-surface"])
def test_slow_files_do_not_hold_up_recreation(run, how):
    app = "frames=100 " + " ".join(f"at={frame}:{how}" for frame in range(20, 100, 7))
    # The first swapchain waits up to 20 ms for the control socket.
    result = run(app, settings={"control": 0}, faults={"slow_files": 300},
                 warnings=None, accounted=False)
    check_same_view(result, run(app, settings={"dir": "fast", "control": 0}, accounted=False)
                    if how != "recreate" else run(app, layer=False))
    assert result.log.frames


def test_stalled_write_does_not_hold_up_the_exit_for_ever(run):
    result = run("frames=60 end=exit", faults={"stall": 7_200_000}, status=7, warnings=None,
                 accounted=False)
    assert not result.log.complete


@pytest.mark.parametrize("app, display, settings", [
    ("at=3:recreate", "spec", {"gpu": 1, "stalls": 1}),
    ("timing=4 ids=2 windows=2", "mesa-x11", {"fps": 500}),
    ("google read=counted", "gamescope", {}),
    ("", "wait1", {"max_queued": 1}),
], ids=["timing", "own-timing", "display-timing", "wait"])
@pytest.mark.long
def test_each_allocation_fails_in_turn(run, app, display, settings):
    results = list(fail_each_allocation(run, f"frames=6 pause=5 {app}",
                                        f"{display} hz=1000 latch=0 panel=0", settings,
                                        virtual=False))
    for result in results:
        calls = result.app.of("present")
        assert len(calls) >= 6 and {call["result"] for call in calls} == {"VK_SUCCESS"}
        logged = sum(len(log.frames) + log.lost for log in result.logs)
        assert logged == len(calls) or result.messages
        # The cause, and then perhaps the feature that it cost.
        assert len(result.messages) <= 2
    assert len(results) > 1


def test_failing_calibration_leaves_times_absent(run):
    result = run("pause=100", "calibration_fails=1", warnings=1)
    assert "calibrat" in result.messages[0]
    check_nothing_false(result)
    assert all("latency_ns" not in frame and frame["reason"] for frame in result.log.frames)


def test_calibration_that_sometimes_fails(run):
    check_measured(run("frames=200 pause=100", "calibration_fails=3", warnings=None))


def test_existing_files_and_symlinks_are_left_alone(run, tmp_path):
    """A process makes them under every name that its log could take, and then becomes the app."""
    folder, victim = tmp_path / "planted", tmp_path / "victim"
    folder.mkdir()
    now = time.time()
    stamps = [time.strftime("%Y%m%d-%H%M%S", time.gmtime(now + late)) for late in range(60)]
    plant = ("import os, sys\n"
             "for stamp in sys.argv[4:]:\n"
             "    stem = f'{sys.argv[2]}/scripted-app-{stamp}-{os.getpid()}'\n"
             "    os.symlink(sys.argv[3], stem + '.jsonl')\n"
             "    open(stem + '-2.jsonl', 'x').close()\n"
             "os.execv(sys.argv[1], sys.argv[1:2])\n")
    run(["/usr/bin/python3", "-c", plant, APP, folder, victim, *stamps], "hz=1000",
        {"dir": folder}, virtual=False, env={"TZ": "UTC"}, accounted=False)
    [path] = folder.glob("*-3.jsonl")
    assert len(read_log(path).frames) == 30 and not victim.exists()
    assert not any(other.stat().st_size for other in folder.glob("*-2.jsonl"))
