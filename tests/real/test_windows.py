"""The scripted app's own windows on Weston. These run under the sanitizers too."""
import pytest

from bench import stack
from harness import APP
from harness.launch import SANITIZER_OPTIONS, driver_library
from real import wayland_trace
from real.programs import WESTON, only_log, run

SANITIZERS = {name: value.replace("/races.supp", "/wayland-races.supp")
              for name, value in SANITIZER_OPTIONS.items()}


def play(folder, switches, shell='exec "$@"', **variables):
    """Returns the log, and what Weston said of each frame."""
    trace = run([*WESTON, "sh", "-c", shell, "sh", "env", f"LD_PRELOAD={driver_library()}",
                 APP, "surface=desktop", *switches.split()],
                stack.environment(folder, [stack.presentscope()]) | SANITIZERS
                | {"WAYLAND_DEBUG": "client", "LP_NUM_THREADS": "0"} | variables)
    log = only_log(folder)
    assert {line["source"] for line in log.swapchains} == {"wayland"}
    return log, [commit.status for commit in wayland_trace.commits(trace)]


def statuses(frames):
    return [frame["status"] for frame in frames]


def check_agreement(log, answers):
    assert len(log.frames) == len(answers)
    for frame, answer in zip(log.frames, answers):
        assert frame["status"] in (answer, "unknown"), frame


def test_resized_window(tmp_path):
    log, answers = play(tmp_path, "frames=60 at=20:maximize at=40:recreate", PRESENTSCOPE_GPU="1")
    check_agreement(log, answers)
    assert [(line["width"] > 500, line.get("replaces")) for line in log.swapchains] == [
        (False, None), (True, 1), (True, 2)]
    for swapchain in 1, 2, 3:
        assert statuses(log.of("frame", swapchain=swapchain)).count("displayed") >= 15


def test_hidden_window(tmp_path):
    """In MAILBOX, since FIFO waits for ever in a hidden window."""
    log, answers = play(tmp_path, "mode=mailbox cpu=10 frames=150 at=50:hide at=100:show pause=200")
    check_agreement(log, answers)
    before, hidden, after = (statuses(log.frames[start:start + 50]) for start in (0, 50, 100))
    assert "displayed" in before and "displayed" in after and "displayed" not in hidden


def test_hidden_window_does_not_keep_the_limit_waiting(tmp_path):
    """Weston discards each hidden frame when the next comes, which is no sign of life."""
    log, _ = play(tmp_path, "mode=mailbox frames=40 at=10:hide", PRESENTSCOPE_MAX_QUEUED="1")
    # The limit may have given up on a slow compositor before the window was hidden.
    gave_up = [frame.get("held_ns", 0) > 45e6 for frame in log.frames]
    assert any(gave_up) and sum(gave_up[10:]) <= 3


@pytest.mark.parametrize("switches", ["frames=40 at=30:cpu:2600", "frames=30 pause=2600"],
                         ids=["then-presents", "then-ends"])
def test_frames_before_a_freeze_keep_their_status(tmp_path, switches):
    log, answers = play(tmp_path, f"mode=mailbox cpu=5 {switches}")
    assert statuses(log.frames[:30]) == answers[:30]
    assert answers[29] == "displayed"


def test_limit_keeps_the_rate_of_windows_presented_in_turn(tmp_path):
    """Held after each present, the app could never start a window before the last was shown."""
    log, _ = play(tmp_path, "windows=3 in_turn frames=40", PRESENTSCOPE_MAX_QUEUED="1")
    rounds = zip(log.of("frame", swapchain=1), log.of("frame", swapchain=2))
    assert sum(second["present_begin_ns"] < first.get("pixel_out_ns", 0)
               for first, second in rounds) >= 10
    assert statuses(log.frames).count("displayed") >= 110
    assert any(frame.get("held_ns") for frame in log.frames)


def test_threads_with_a_window_each(tmp_path):
    log, _ = play(tmp_path, "devices=2 frames=30 at=15:recreate", PRESENTSCOPE_MAX_QUEUED="2")
    assert len(log.frames) == 60 and statuses(log.frames).count("displayed") >= 40


def test_new_connection(tmp_path):
    log, _ = play(tmp_path, "frames=30 at=15:reconnect")
    for swapchain in 1, 2:
        assert statuses(log.of("frame", swapchain=swapchain)).count("displayed") >= 10


def test_display_disconnected_under_a_live_swapchain(tmp_path):
    log, _ = play(tmp_path, "frames=20 end=disconnect", shell='"$@"; [ $? = 7 ]')
    assert len(log.frames) == 20 and statuses(log.frames).count("displayed") >= 15


def test_app_started_with_stderr_closed(tmp_path):
    """Its Wayland socket is then descriptor 2."""
    log, _ = play(tmp_path, "frames=30", shell='unset WAYLAND_DEBUG; exec timeout 20 "$@" 2>&-',
                  PRESENTSCOPE_LOG="info")
    assert len(log.frames) == 30 and statuses(log.frames).count("displayed") >= 20
