"""Input that is inferred, against real events sent to a real X server and a real compositor."""
import os
import statistics
import subprocess
import time
from pathlib import Path

import pytest

import harness
from bench import process
from cli.command import words
from harness import APP, BUILD, MS
from harness.whims import WHIMS
from real.programs import WESTON, only_log, run

from .rig import desktop, is_asleep, sanitizer_variables

INPUT = {"input": 1}
# Two clocks are compared by reading one after the other.
SLACK_NS = MS // 10


def pressed(log):
    return [frame for frame in log.frames if "press_ns" in frame]


def check_presses(player):
    """Each press is logged once, with its kind and time, no later than the frame that read it."""
    frames = pressed(player.log)
    assert len(frames) == len(player.injections) > 0
    for index, (frame, (injection, seen)) in enumerate(zip(frames, player.presses())):
        assert frame["input_kind"] == ["key", "button"][index % 2]
        assert ("click_ns" in frame) == (index % 2 == 1)
        assert frame["input_ns"] == frame["press_ns"] <= frame["last_input_ns"]
        assert frame["last_input_ns"] <= frame["present_begin_ns"]
        error = frame["input_error_ns"] + SLACK_NS
        assert injection.before_ns - error <= frame["press_ns"] <= seen["read_ns"] + error
        assert frame["frame"] <= seen["frame"]
    return frames


def test_presses_are_timed_and_tied_to_the_first_frame_that_could_use_them(either, tmp_path):
    with either.play(tmp_path, "delay=2", INPUT) as player:
        player.press(12, rest_frames=3)
    frames = check_presses(player)
    early = [seen["frame"] - frame["frame"] for frame, (_, seen) in zip(frames, player.presses())]
    assert statistics.median(early) <= 1
    errors = {frame["input_error_ns"] for frame in frames}
    if either.window_system == "wayland":
        assert max(errors) < SLACK_NS, "Weston's high-resolution timestamps were not used"
    else:
        assert max(errors) <= 2 * MS  # half of it where the kernel's tick is longer than 1 ms
        for frame, (injection, _) in zip(frames, player.presses()):
            assert frame["press_ns"] - frame["input_error_ns"] <= injection.after_ns


@pytest.mark.slow
@pytest.mark.parametrize("kind, delay", [
    *((kind, delay) for kind in ("x11", "wayland") for delay in range(5)), ("sway", 2),
    ("xwayland", 2)])
def test_the_median_time_is_within_2_ms_of_the_injection(kind, tmp_path, delay):
    with desktop(kind) as started, started.play(tmp_path, f"delay={delay}", INPUT) as player:
        player.press(40, rest_frames=2)
    offsets = [abs(frame["press_ns"] - injection.before_ns) / MS
               for frame, injection in zip(check_presses(player), player.injections)]
    median = statistics.median(offsets)
    print(f"{kind}, delay {delay}: median {median:.3f} ms, largest {max(offsets):.3f} ms")
    assert median <= 2


@pytest.mark.parametrize("kind", ["sway", "xwayland"])
def test_other_servers(kind, tmp_path):
    with desktop(kind) as started, started.play(tmp_path, "", INPUT) as player:
        player.press(4, rest_frames=2)
    check_presses(player)


def test_keys_without_a_time_are_dated_by_their_arrival(tmp_path):
    """A virtual keyboard's events are stamped 0. Those that arrive in a long frame are left out."""
    with desktop("sway") as sway, sway.play(tmp_path, "", INPUT) as player:
        before_ns = time.monotonic_ns()
        for _ in range(20):
            subprocess.run(["wtype", "-d", "60", "aaaa"], env=os.environ | sway.variables,
                           check=True, timeout=60)
            if player.logged("press_ns"):
                break
    assert pressed(player.log)
    for frame in pressed(player.log):
        previous = player.log.frames[frame["frame"] - 1]
        assert frame["press_ns"] + frame["input_error_ns"] > before_ns
        assert frame["press_ns"] <= frame["present_begin_ns"]
        assert frame["input_error_ns"] >= (
            frame["present_begin_ns"] - previous["present_end_ns"]) / 2


@pytest.mark.parametrize("is_stamped", [False, True])
def test_a_key_that_waits_unread_is_not_dated_by_its_reading(tmp_path, is_stamped):
    with desktop("sway") as sway, sway.play(tmp_path, "", INPUT) as player:
        with player.expecting("loading"):
            player.tell("load")
        if is_stamped:
            player.injector.tap("a")
        else:
            subprocess.run(["wtype", "a"], env=os.environ | sway.variables, check=True, timeout=60)
        player.wait_until(lambda: is_asleep(Path(f"/proc/{sway.compositor.pid}")))
        latest_ns = time.monotonic_ns() + 150 * MS
        time.sleep(1.05 if is_stamped else 0.24)  # the event's age is what is tested
        with player.expecting("press"):
            player.tell("go on")
        player.pass_frames(5)
    waited = pressed(player.log)
    assert waited or not is_stamped
    assert all(frame["press_ns"] - frame["input_error_ns"] < latest_ns for frame in waited)


@pytest.mark.parametrize("switches", ["child", "grab", "child grab", "hidden"])
def test_a_child_window_and_the_apps_own_grabs(x11, tmp_path, switches):
    with x11.play(tmp_path, switches, INPUT) as player:
        player.press(2, rest_frames=2)
    check_presses(player)


def test_motion_and_the_wheel_are_no_press(either, tmp_path):
    with either.play(tmp_path, "", INPUT) as player:
        moved = player.move(10, 10)
        player.pass_frames(3)
        scrolled = player.injector.button(4, True)
        player.injector.button(4, False)
        player.press(rest_frames=3)
    frames = [frame for frame in player.log.frames if frame.get("input_kind") == "motion"]
    assert any(frame["last_input_ns"] >= scrolled.before_ns - MS for frame in frames)
    assert any(moved.before_ns - MS <= frame["input_ns"] < scrolled.before_ns - MS
               for frame in frames)
    assert len(pressed(player.log)) == 1


def test_a_locked_pointer_is_heard_by_its_relative_motion(tmp_path):
    with desktop("sway") as sway, sway.play(tmp_path, "", INPUT) as player:
        with player.expecting("locked"):
            player.tell("lock")
        seen = len(player.app.of("event", what="motion"))
        moved = player.injector.move(30, 30)
        player.press(rest_frames=2)
    assert len(player.app.of("event", what="motion")) == seen
    assert any(frame.get("input_kind") == "motion" and frame["last_input_ns"] > moved.before_ns - MS
               for frame in player.log.frames)


def test_listening_goes_on_through_new_swapchains(either, tmp_path):
    with either.play(tmp_path, "", INPUT) as player:
        descriptors = Path(f"/proc/{player.process.pid}/fd")
        counts = []
        for _ in range(3):
            for _ in range(5):
                player.tell("recreate")
            player.pass_frames(2)
            player.press(rest_frames=2)
            counts.append(len(list(descriptors.iterdir())))
        # The threads of the old swapchains close theirs when they get to run.
        player.wait_until(lambda: len(list(descriptors.iterdir())) <= counts[0] + 2)
    assert [frame["swapchain"] for frame in pressed(player.log)] == [6, 11, 16]


def test_input_before_a_delayed_capture_is_given_to_no_frame(x11, tmp_path):
    with x11.play(tmp_path, "", INPUT | {"capture": "manual", "keep": 0}) as player:
        player.press(2, rest_frames=2)
        started = player.injector.tap("shift", "f6")
        player.wait_until(lambda: player.logged('"type":"frame"'))
        player.press(rest_frames=2)
    assert min(frame["input_ns"] for frame in player.log.frames if "input_ns" in frame) \
        >= started.before_ns - MS


def test_a_loading_screen_is_spared_our_events_and_nothing_of_the_apps_is_used(weston, tmp_path):
    """Weston drops a client after some hundreds of events that it has not read.

    The app may free its wl_display at any time outside Vulkan, and libwayland prints what it does.
    """
    def await_the_layers_turn():
        def rests():
            return process.number(listener / "status", "voluntary_ctxt_switches")

        player.wait_until(lambda: is_asleep(Path(f"/proc/{weston.compositor.pid}")))
        before = rests()
        player.wait_until(lambda: rests() > before + 1)

    with weston.play(tmp_path, "", INPUT, {"WAYLAND_DEBUG": "client"}) as player:
        with player.expecting("loading"):
            player.tell("load")
        listener, said = player.listener(), player.messages().count("\n[")
        for step in range(160):
            player.injector.move(10 + step % 100, 10)
            time.sleep(0.002)
            if step % 20 == 19:
                await_the_layers_turn()
        assert player.messages().count("\n[") == said
        with player.expecting("event", what="motion", code=120):
            player.injector.move(120, 10)
            player.tell("go on")
        player.pass_frames(3)
        player.press(2, rest_frames=2)
    assert len(player.app.of("event", what="motion")) > 160
    assert player.messages().count(".get_pointer(") == 3
    assert len(pressed(player.log)) == 2


@pytest.mark.skipif(bool(harness.sanitizer()), reason="its runtime reads the environment")
def test_the_x_server_is_reached_before_the_app_can_change_its_environment(x11, tmp_path):
    variables = x11.environment(tmp_path, INPUT) | {"WHIM": "setenv", "WHIM_AT": '"swapchain"'}
    variables["LD_PRELOAD"] += f":{WHIMS}"
    # On one core, a new thread usually runs only once the app's own sleeps.
    core = str(min(os.sched_getaffinity(0)))
    said = run(["taskset", "-c", core, APP, "surface=x11", "frames=3", "at=1:recreate-apart",
                "at=2:recreate-apart"], variables)
    assert said.count("listening for input") == 3


def test_a_compositor_without_a_seat(tmp_path):
    variables = {"PRESENTSCOPE": "1", "PRESENTSCOPE_INPUT": "1", "PRESENTSCOPE_DIR": str(tmp_path),
                 "XDG_DATA_DIRS": str(BUILD / "share"), **sanitizer_variables()}
    run([*WESTON, "env", *(f"{key}={value}" for key, value in variables.items()),
         APP, "surface=desktop", "frames=8", "at=4:new-surface"], {})
    assert ["input_ns" in frame for frame in only_log(tmp_path).frames] == [False] * 8


@pytest.mark.parametrize("surface", ["headless", "xcb"])
def test_a_window_that_cannot_be_listened_to_says_why(tmp_path, surface):
    result = harness.run(tmp_path, f"surface={surface} frames=10", settings=INPUT, warnings=1)
    [line] = result.log.of("no_effect", setting="input")
    assert line["reason"] in result.messages[0]
    summary = words("summary", "-v", result.log.path)
    assert line["reason"] in summary and "none came" not in summary


def test_a_press_during_a_late_sleep_belongs_to_the_next_frame(x11, tmp_path):
    with x11.play(tmp_path, "fps=0", INPUT | {"fps": 20, "pacing": "late_sleep"}) as player:
        for _ in range(8):
            time.sleep(0.02)  # aims at the middle of the sleep
            player.press(rest_frames=1)
    lags = [frame["frame"] - held["frame"]
            for frame, injection in zip(check_presses(player), player.injections)
            for held in player.log.frames
            if held["present_begin_ns"] - held.get("late_held_ns", 0) + 2 * MS < injection.before_ns
            and injection.after_ns < held["present_begin_ns"]]
    assert set(lags) == {1}
