"""The X server's Present events, on real servers. These run under the sanitizers too.

Mesa's own X11 code presents to them, with DRI3 stood in for. Where a test needs another driver, the
simulated display sends the presents. No server here can flip; tests/unit/x11.c has those cases.
"""
import contextlib
import json
import subprocess

import pytest

import harness
from bench import stack
from harness.launch import SANITIZER_OPTIONS, driver_library, sanitizer_runtime
from real.programs import only_log, run
from real.queue_limit import unexcused
from real.x_servers import DRI3_STAND_IN, XVFB, XWAYLAND, give_dot_clock, x_server

GAMESCOPE = {"GAMESCOPE_WAYLAND_DISPLAY": "gamescope-0", "WAYLAND_DISPLAY": ""}
SETTLE = "pause=300"


@pytest.fixture(scope="module")
def xvfb():
    with x_server(XVFB) as display:
        yield display


@pytest.fixture(scope="module")
def timed_xvfb():
    with x_server(XVFB) as display:
        give_dot_clock(display)
        yield display


@pytest.fixture(scope="module")
def xwayland():
    with x_server(XWAYLAND) as display:
        yield display


def variables(folder, display, dri3=True):
    preloads = [*sanitizer_runtime(), *[DRI3_STAND_IN] * dri3, str(driver_library())]
    return stack.environment(folder, [stack.presentscope()]) | SANITIZER_OPTIONS | {
        "DISPLAY": display, "LD_PRELOAD": ":".join(preloads), "LP_NUM_THREADS": "0",
        "X11_EVENTS": str(folder / "events")}


def play(folder, display, switches, dri3=True, **more):
    output = run([harness.APP, "surface=x11", *switches.split()],
                 variables(folder, display, dri3) | more)
    assert "presentscope:" not in output
    log = only_log(folder)
    assert len(log.frames) == output.count('"type":"present"') > 0
    return log


def simulate(folder, display, app, profile, settings={}, env={}):
    preloads = harness.environment(folder, virtual=False)["LD_PRELOAD"]
    return harness.run(folder, f"surface=x11 {app}", f"{profile} x11_events", settings,
                       virtual=False,
                       env={"DISPLAY": display, "LD_PRELOAD": f"{preloads}:{DRI3_STAND_IN}", **env})


def events(folder):
    """What Mesa read on the app's own connection."""
    return [json.loads(line) for line in (folder / "events").read_text().splitlines()]


def values(frames, key):
    return {frame.get(key) for frame in frames}


def answered(log):
    """The frames but for the last few. The app must end with SETTLE, for the events to come."""
    return log.frames[:-5]


def kept(folder, display, switches):
    """Plays, and returns the log and the answered frames that the server did not skip.

    Older lavapipes replace frames even in FIFO.
    """
    log = play(folder, display, f"{switches} {SETTLE}")
    skipped = {event["serial"] - 1 for event in events(folder) if event["mode"] == "skip"}
    frames = [frame for frame in answered(log) if frame["frame"] not in skipped]
    assert frames
    return log, frames


def true_statuses(event, copies, is_mailbox):
    """A server that has stalled can copy a frame and at once overwrite it.

    Only in MAILBOX, and only by the very next frame, does the layer promise to see that.
    """
    if event["mode"] == "skip":
        return {"discarded"}
    overwriters = [copy["serial"] - event["serial"] for copy in copies
                   if copy["serial"] > event["serial"]
                   and copy["time_ns"] - event["time_ns"] <= harness.REFRESH_NS // 4]
    if is_mailbox and 1 in overwriters:
        return {"discarded"}
    return {"displayed", "discarded"} if overwriters else {"displayed"}


@pytest.mark.parametrize("switches", ["mode=fifo frames=20 cpu=20", "mode=mailbox frames=80 cpu=2"])
def test_every_frame_agrees_with_the_events_that_mesa_read(tmp_path, timed_xvfb, switches):
    log = play(tmp_path, timed_xvfb, f"{switches} {SETTLE}")
    [swapchain] = log.swapchains
    assert (swapchain["source"], swapchain["display_stage"]) == ("x11", "pixel_out")
    assert [line["duration_ns"] for line in log.of("refresh")] == [harness.REFRESH_NS]
    assert "unknown" not in values(answered(log), "status")
    assert len(events(tmp_path)) >= len(log.frames) // 2
    copies = [event for event in events(tmp_path) if event["mode"] != "skip"]
    for event in events(tmp_path)[:-5]:
        frame = log.frames[event["serial"] - 1]
        assert frame["status"] in true_statuses(event, copies, "mailbox" in switches), event
        if frame["status"] == "discarded":
            assert not frame.keys() & {"pixel_out_ns", "scanout", "estimate"}
        else:
            assert frame["pixel_out_ns"] == event["time_ns"]
            assert (frame["scanout"], frame["estimate"]) == ("copied", "copy")
    assert "discarded" in values(log.frames, "status") or "mailbox" not in switches


@contextlib.contextmanager
def compositing(display):
    with subprocess.Popen(["xcompmgr", "-d", display, "-n"]) as compositor:
        try:
            # It makes this window just before it takes the selection.
            while "xcompmgr" not in run(["xdotool", "search", "--sync", "--name", "xcompmgr",
                                         "getwindowname"], {"DISPLAY": display}):
                assert compositor.poll() is None
            yield
        finally:
            compositor.terminate()


def test_under_a_compositing_manager(tmp_path):
    with x_server(XVFB) as display, compositing(display):
        _, synced = kept(tmp_path / "fifo", display, "frames=15 cpu=20")
        unsynced = answered(play(tmp_path / "immediate", display, f"mode=immediate {SETTLE}"))
    assert values(synced + unsynced, "scanout") == {"composited"}
    assert (values(synced, "status"), values(synced, "estimate")) == ({"displayed"}, {"copy"})
    assert (values(unsynced, "status"), values(unsynced, "estimate")) == ({"unknown"}, {"arrival"})
    assert all(frame["latency_ns"] > 0 and "torn" not in frame for frame in synced + unsynced)


@pytest.mark.parametrize("mode, status", [("fifo", "displayed"), ("immediate", "unknown")])
def test_xwayland_that_copies_gives_only_a_lower_bound(tmp_path, xwayland, mode, status):
    log, frames = kept(tmp_path, xwayland, f"mode={mode} frames=15 cpu=20")
    assert (log.swapchains[0]["source"], log.swapchains[0]["display_stage"]) == ("x11", "pixel_out")
    assert not log.of("refresh"), "that of Xwayland's mode is made up"
    for frame in frames:
        assert (frame["status"], frame["estimate"]) == (status, "xwayland")
        assert frame["present_begin_ns"] <= frame["pixel_out_ns"] <= frame["dequeued_ns"]
        assert not frame.keys() & {"scanout", "torn"}


@pytest.mark.parametrize("how", ["recreate", "recreate-apart", "new-surface"])
def test_no_frame_gets_the_event_of_another_swapchain(tmp_path, xvfb, how):
    log = play(tmp_path, xvfb, f"frames=40 cpu=3 {SETTLE} images=4 "
                               f"at=2:{how} at=5:{how} at=12:{how}")
    assert [line["source"] for line in log.swapchains] == ["x11"] * 4
    shown = [frame for frame in log.frames if frame["status"] == "displayed"]
    times = [frame["pixel_out_ns"] for frame in shown]
    assert times == sorted(times)
    assert all(frame["latency_ns"] > 0 for frame in shown)
    assert "unknown" not in values(answered(log)[-10:], "status")


def test_an_unmapped_window_shows_nothing(tmp_path, xvfb):
    log = play(tmp_path, xvfb, "frames=30 mode=immediate cpu=10 pause=200 at=5:hide at=20:show")
    # Newer Mesa sends presents from a thread, so the last few before a change can come after it.
    assert values(log.frames[5:15], "reason") == {"the window was not mapped"}
    assert values(log.frames[20:], "status") == {"displayed"}


def test_one_queued_frame_waits_for_the_x_server(tmp_path, xvfb):
    frames = play(tmp_path, xvfb, "frames=25", PRESENTSCOPE_MAX_QUEUED="1").frames
    shown_ns = [None if event["mode"] == "skip" else event["time_ns"]
                for event in sorted(events(tmp_path), key=lambda event: event["serial"])]
    assert len(shown_ns) >= 20 and unexcused(frames, shown_ns) == []
    assert sum("held_ns" in frame for frame in frames) >= 10


def test_without_dri3_the_log_says_why(tmp_path, xvfb):
    [swapchain] = play(tmp_path, xvfb, "frames=3", dri3=False).swapchains
    assert swapchain["source"] == "none"
    assert "x11: the X server lacks DRI3" in swapchain["reason"]


def test_a_driver_that_sends_plain_images(tmp_path, xvfb):
    log = play(tmp_path, xvfb, "frames=5 pause=200", MESA_VK_WSI_DEBUG="noshm")
    assert all("may not use its Present extension" in frame["reason"] for frame in log.frames)


def test_a_server_that_display_does_not_name(tmp_path, xvfb, timed_xvfb):
    log = play(tmp_path, timed_xvfb, "frames=3 pause=200", SCRIPTED_APP_DISPLAY=xvfb)
    assert log.frames[-1]["status"] == "displayed" and not log.of("refresh")


def test_an_app_that_has_grabbed_the_server_runs_on(tmp_path):
    with x_server(XVFB) as display:
        log = play(tmp_path, display, "frames=5 grab_server")
    assert "x11: the X server did not answer in time" in log.swapchains[0]["reason"]
    assert len(log.frames) == 5


def test_nothing_is_left_of_a_listener(tmp_path, xvfb):
    output = run([harness.APP, "surface=x11", "mode=immediate", "churn=surface", "frames=60",
                  "at=10:memory", "at=59:memory"], variables(tmp_path, xvfb))
    early, late, *_ = (json.loads(line) for line in output.splitlines() if '"resources"' in line)
    # A listener's thread ends by itself, so the last few may still be there.
    assert late["threads"] < early["threads"] + 10
    assert late["descriptors"] < early["descriptors"] + 10


@pytest.mark.parametrize("dri3, source", [(True, "x11"), (False, "present_wait")])
def test_mesa_is_not_asked_for_timing_without_a_dot_clock(tmp_path, xvfb, dri3, source):
    stand_in = {} if dri3 else {
        "LD_PRELOAD": harness.environment(tmp_path, virtual=False)["LD_PRELOAD"]}
    log = simulate(tmp_path, xvfb, "frames=8", "mesa-x11 no_dot_clock", env=stand_in).log
    assert log.swapchains[0]["source"] == source
    assert "present_timing: the X server's mode has no dot clock" in log.swapchains[0]["reason"]


def test_a_mode_without_a_dot_clock_that_comes_later(tmp_path):
    with x_server(XVFB) as display:
        give_dot_clock(display)
        log = simulate(tmp_path, display, "frames=9 at=4:recreate", "mesa-x11", env={
            "SCRIPTED_APP_BEFORE_RECREATION": "xrandr --output screen --mode 640x480"
        }).log
    assert [line["source"] for line in log.swapchains] == ["present_timing", "x11"]


def test_our_connection_never_becomes_a_closed_standard_stream(tmp_path, xvfb):
    """The app's own connection takes one of them."""
    check = {"SCRIPTED_APP_BEFORE_RECREATION":
             "[ $(readlink /proc/$PPID/fd/[02] | grep -c ^socket) = 1 ]"}
    run(["sh", "-c", 'exec "$0" surface=x11 frames=3 at=1:recreate <&- 2>&-', harness.APP],
        variables(tmp_path, xvfb) | check)
    assert only_log(tmp_path).swapchains[0]["source"] == "x11"


def test_present_timing_learns_that_a_frame_was_copied(tmp_path, timed_xvfb):
    result = simulate(tmp_path, timed_xvfb, f"frames=15 {SETTLE}", "mesa-x11")
    assert result.log.swapchains[0]["source"] == "present_timing"
    frames = answered(result.log)
    assert (values(frames, "scanout"), values(frames, "estimate")) == ({"copied"}, {"copy"})
    assert values(frames, "status") == {"displayed"}


def test_the_server_knows_better_than_mesas_times_what_was_replaced(tmp_path, timed_xvfb):
    """It takes every one of these frames, though their times say that most were replaced."""
    result = simulate(tmp_path, timed_xvfb, f"mode=mailbox cpu=2 frames=40 {SETTLE}", "mesa-x11")
    assert sum(not truth["shown"] for _, truth in result.pairs()) > 0
    assert values(answered(result.log), "status") == {"displayed"}


@pytest.mark.parametrize("profile, source", [
    ("mesa-xwayland", "present_timing"), ("wait2", "x11"), ("nvidia-xwayland", "x11")])
def test_vkd3d_proton_is_timed_without_vsync(tmp_path, xwayland, profile, source):
    log = simulate(tmp_path, xwayland, f"vkd3d mode=immediate cpu=1 {SETTLE}", profile).log
    assert log.swapchains[0]["source"] == source
    assert all(frame["dequeued_ns"] > frame["present_begin_ns"] for frame in answered(log))
    assert values(answered(log), "estimate") == {"xwayland"}


@pytest.mark.parametrize("app, profile", [
    ("dxvk mode=immediate", "wait2"), ("dxvk", "nvidia-xwayland")])
def test_a_present_wait_is_kept_where_it_tells_more(tmp_path, xwayland, app, profile):
    log = simulate(tmp_path, xwayland, f"{app} frames=5 {SETTLE}", profile).log
    assert log.swapchains[0]["source"] == "present_wait"
    assert {frame["estimate"] for frame in log.frames if "latency_ns" in frame} == {"xwayland"}


@pytest.mark.parametrize("first", [0, 2])
def test_a_driver_that_numbers_otherwise_gets_no_times(tmp_path, xwayland, first):
    log = simulate(tmp_path, xwayland, "vkd3d mode=immediate cpu=1 pause=200",
                   f"nvidia-xwayland first_serial={first}").log
    assert values(log.frames, "latency_ns") == {None}
    assert "not numbered like the app's presents" in log.frames[0]["reason"]


def test_mesas_time_is_not_believed_without_vsync_and_without_an_event(tmp_path, timed_xvfb):
    log = simulate(tmp_path, timed_xvfb, "mode=immediate", "mesa-x11 first_serial=900").log
    assert (values(log.frames, "status"), values(log.frames, "latency_ns")) == ({"unknown"}, {None})


def test_gamescope_that_cannot_bypass_xwayland(tmp_path, xwayland):
    log = simulate(tmp_path, xwayland, f"frames=15 {SETTLE}", "mesa-wayland missing=1",
                   env=GAMESCOPE).log
    for frame in answered(log):
        assert frame["status"] == "unknown" and "could not bypass Xwayland" in frame["reason"]
        assert "dequeued_ns" in frame and "latency_ns" not in frame
