"""Several swapchains, their replacement, and their failures."""
import pytest

from harness import (MS, SAME_COURSE_NS, STAGES, check_claims, check_measured, check_nothing_false,
                     check_same_view, sweep)

SOURCES = ["spec", "mesa-wayland", "gamescope", "wait1", "wait2"]


def replacement_delay(profile):
    """A swapchain cannot be replaced until the layer's own 2 ms wait on it has ended."""
    return SAME_COURSE_NS + (2_000_000 if profile.startswith("wait") else 0)


def test_several_in_one_present(run):
    result = run("windows=3 pause=100", validate=True)
    check_measured(result)
    assert len(result.log.swapchains) == 3


@pytest.mark.parametrize("plain", [1, 2])
def test_mixed_sources_in_one_present(run, plain):
    result = run("windows=2 pause=100", f"plain_surface={plain}")
    check_nothing_false(result)
    sources = {line["swapchain"]: line["source"] for line in result.log.swapchains}
    assert sources[plain] != "present_timing" and sources[3 - plain] == "present_timing"
    # A present may ask for timing only if all of its swapchains take it.
    assert not any(line["stages_asked"] for line in result.truth.of("present"))
    assert all(frame["status"] == "unknown" for frame in result.log.frames)


@pytest.mark.parametrize("plain", [1, 2])
def test_mixed_sources_presented_in_turn(run, plain):
    result = run("windows=2 in_turn pause=100", f"plain_surface={plain}")
    check_claims(result)
    assert all("wait_end_ns" in frame for frame in result.log.of("frame", swapchain=plain))
    assert all("pixel_out_ns" in frame for frame in result.log.of("frame", swapchain=3 - plain))


@pytest.mark.parametrize("profile", SOURCES)
def test_one_of_several_fails(run, profile):
    arguments = "windows=2 pause=100", f"{profile} event_surface=2 at=10:out-of-date"
    result = run(*arguments)
    check_same_view(result, run(*arguments, layer=False))
    check_claims(result)
    assert [(frame["swapchain"], frame["frame"]) for frame in result.log.frames
            if "result" in frame] == [(2, 10)]
    assert all("latency_ns" in frame for frame in result.log.of("frame", swapchain=1))


def test_several_devices_and_threads(run):
    result = run("devices=2 threads=3 cpu=2 jitter=20 frames=60 pause=100")
    check_measured(result)
    assert len(result.log.swapchains) == 6


@sweep(20, through=range(10, 30))
@pytest.mark.parametrize("how", ["recreate", "recreate-apart", "recreate-badly"])
@pytest.mark.parametrize("profile", SOURCES)
def test_recreation(run, profile, how, at):
    arguments = f"frames=60 pause=100 at={at}:{how} at=40:{how}", f"{profile} bad_width=13"
    result = run(*arguments)
    alone = run(*arguments, layer=False)
    if how == "recreate-apart":
        # That looks like the app's end, so the queued frames are waited for. None is shown later.
        assert all(ours["pixel_out_ns"] < theirs["pixel_out_ns"] + 20 * MS
                   for ours, theirs in zip(result.shown(), alone.shown(), strict=True))
    else:
        check_same_view(result, alone, replacement_delay(profile))
    check_claims(result)
    assert [line.get("replaces") for line in result.log.swapchains] == [None, 1, 2]
    assert sum("latency_ns" in frame for frame in result.log.frames) >= 60 - 2 * 3


def test_recreation_under_validation(run):
    check_measured(run("at=10:recreate at=20:recreate-badly", "bad_width=13", validate=True))


def test_new_surface_replaces_nothing(run):
    result = run("at=10:new-surface")
    check_measured(result)
    assert [line.get("replaces") for line in result.log.swapchains] == [None, None]


@pytest.mark.parametrize("event, code", [
    ("suboptimal", "VK_SUBOPTIMAL_KHR"), ("out-of-date", "VK_ERROR_OUT_OF_DATE_KHR"),
    ("surface-lost", "VK_ERROR_SURFACE_LOST_KHR"), ("device-lost", "VK_ERROR_DEVICE_LOST")])
@pytest.mark.parametrize("profile", SOURCES)
def test_failed_present(run, profile, event, code):
    arguments = "frames=35 pause=100", f"{profile} at=20:{event}"
    result = run(*arguments)
    check_same_view(result, run(*arguments, layer=False), replacement_delay(profile))
    check_claims(result)
    assert [frame["result"] for frame in result.log.frames if "result" in frame] == [code]
    assert ["latency_ns" in frame for frame in result.log.of("frame", swapchain=2)] == (
        [] if event == "device-lost" else [True] * 14)
    assert all("latency_ns" in frame for frame in result.log.of("frame", swapchain=1)[:12])


@pytest.mark.parametrize("app", ["", "timing=4 ids=2"])
def test_lost_surface_under_validation(run, app):
    """Validation reads the records of a query that has failed, so none may follow the loss."""
    result = run(f"frames=35 pause=100 {app}", "at=20:surface-lost", validate=True)
    assert ["latency_ns" in frame for frame in result.log.of("frame", swapchain=2)] == [True] * 14


def test_present_mode_switched_per_present(run):
    result = run("list_modes cpu=5 frames=60 pause=100 at=20:mode:1 at=40:mode:2", validate=True)
    check_measured(result)
    assert [frame.get("present_mode") for frame in result.log.frames] == (
        [None] * 20 + ["mailbox"] * 20 + [None] * 20)


def test_shared_swapchains(run):
    result = run("shared at=15:recreate pause=100")
    check_claims(result)
    assert [line.get("replaces") for line in result.log.swapchains] == [None, 1]


def test_second_acquire_call(run):
    result = run("acquire2 api=1.1")
    check_measured(result)
    assert all("acquire_end_ns" in frame for frame in result.log.frames)


@pytest.mark.parametrize("profile", ["spec", "mesa-wayland", "gamescope", "wait2", "wait1"])
@pytest.mark.long
def test_window_hidden_for_minutes(run, profile):
    arguments = "frames=1400 cpu=100 pause=100", f"{profile} at=20:hide:125000"
    result = run(*arguments)
    check_claims(result)
    assert result.app.of("present", result="VK_SUCCESS") == result.app.of("present")
    assert all("latency_ns" in frame for frame in result.log.frames[-100:])
    assert result.app.of("total")[0]["elapsed_ns"] < 1401 * 100_000_000


def test_faked_wait_is_not_logged_as_a_display_time(run):
    """The app's own waits end after 100 ms, in a window that is hidden for a second."""
    result = run("ids=1 wait frames=100 pause=100", "wait1 driver=mesa fake_wait at=20:hide:1000",
                 {"max_queued": 1})
    assert len(result.truth.of("faked_wait")) >= 5
    check_claims(result)
    hidden = [(frame, truth) for frame, truth in result.pairs() if not truth["shown"]]
    assert hidden[0][0]["wait_end_ns"] - hidden[0][0]["present_begin_ns"] > 900 * MS


@sweep(0, 10, through=range(20))
@pytest.mark.parametrize("app, display", [
    ("", "spec"), ("ids=2 wait latency=1 list_modes present_fences", "spec"),
    ("ids=1 wait latency=1", "nvidia"), ("ids=1 list_modes present_fences", "mesa-x11"),
    ("windows=2", "spec")])
def test_present_that_our_request_made_fail_is_repeated(run, app, display, at):
    result = run(f"cpu=3 pause=100 {app}", f"{display} event_surface=1 at={at}:queue-full")
    assert len(result.truth.of("refused")) == 1
    assert result.app.of("present", result="VK_SUCCESS", overall="VK_SUCCESS") == result.app.of(
        "present")
    assert result.app.of("wait", result="VK_SUCCESS") == result.app.of("wait")
    assert len(result.shown()) == len(result.app.of("present"))
    check_claims(result, 4500)
    assert [(frame["swapchain"], frame["frame"]) for frame in result.log.frames
            if frame["status"] != "displayed"] == [(1, at)]


def test_many_frames_in_flight_never_fill_the_queue_for_the_app(run):
    result = run("mode=immediate cpu=0.2 frames=3000 pause=2500", "late=1500")
    assert not [call for call in result.app.of("present") if call["result"] != "VK_SUCCESS"]
    check_claims(result)
    assert all(stage + "_ns" in result.log.frames[0] for stage in STAGES)


@pytest.mark.parametrize("what", ["instance", "device", "swapchain", "queue", "domains"])
def test_refused_additions_leave_the_apps_own_call(run, what):
    arguments = "api=1.0 at=15:recreate", f"reject={what}"
    result = run(*arguments, warnings=None)
    alone = run(*arguments, layer=False)
    assert result.app.of("swapchain") == alone.app.of("swapchain")
    assert len(result.app.of("present", result="VK_SUCCESS")) == 30
    for swapchain in result.log.swapchains:
        assert swapchain["source"] != "present_timing" and swapchain["reason"]
