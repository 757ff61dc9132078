"""The HUD and WATCH put work of their own on the app's queue, which the app must never notice."""
import pytest

from harness import ALLOW_WAIT2, check_measured, check_same_view, fail_each_allocation

# WATCH brings one warning: these windows have no input to listen to.
BOTH = {"hud": "full", "watch": "center", "hotkeys": 0, "system": 0}
FAST = "gpu=real hz=500 latch=0 panel=0"


@pytest.mark.parametrize("app", [
    "at=20:recreate at=40:recreate-apart at=50:new-surface",
    "windows=3 present_fences list_modes",
    "threads=2 mode=mailbox in_flight=3 sealed",
    "vkd3d at=30:recreate",
], ids=["replaced", "windows", "threads", "vkd3d"])
def test_clean_under_synchronization_validation(run, app):
    run(f"grow=64 frames=70 cpu=4 {app}", FAST, BOTH, virtual=False, validate=True, warnings=1,
        env=ALLOW_WAIT2 if "vkd3d" in app else {})


@pytest.mark.parametrize("event", ["out-of-date", "surface-lost", "queue-full"])
def test_failed_present(run, event):
    """Validation cannot follow the last two, with or without our copies."""
    run("grow=64 frames=60", f"at=30:{event} event_surface=1", BOTH, warnings=1,
        validate=event == "out-of-date")


def test_no_frame_is_shown_later(run):
    def latencies(settings):
        result = run("grow=64 frames=120 cpu=4 gpu=8 pause=100", settings=settings,
                     warnings=1 if settings else 0)
        check_measured(result)
        return [round(frame["latency_ns"] / 1e6) for frame in result.log.frames[10:]]

    assert latencies(BOTH) == latencies({})


def test_app_sees_the_same(run):
    app = "grow=64 dxvk frames=60"
    check_same_view(run(app, settings=BOTH, warnings=1), run(app, layer=False))


@pytest.mark.parametrize("app, status", [
    ("churn=swapchain", 0), ("threads=3 end=exit-racing", 7), ("at=40:fork", 0),
    ("destroy_at_exit end=exit", 7)])
def test_ends(run, app, status):
    run(f"grow=64 frames=60 cpu=3 {app}", FAST, BOTH, virtual=False, status=status,
        accounted=False, warnings=1)


@pytest.mark.slow
def test_each_allocation_fails_in_turn(run):
    results = list(fail_each_allocation(run, "grow=64 frames=12", settings=BOTH))
    for result in results:
        assert [call["result"] for call in result.app.of("present")] == ["VK_SUCCESS"] * 12
    assert len(results) > 8


def test_bad_region_is_refused_like_any_bad_setting(run):
    result = run(settings={"watch": "10,10,2000,5"}, warnings=1)
    assert all(word in result.messages[0] for word in ("PRESENTSCOPE_WATCH", "10,10,2000,5", "512"))


def test_region_outside_the_image(run):
    result = run(settings={"watch": "1000,0,8,8"}, warnings=None)
    reason = "the region lies outside the image"
    assert f"presentscope: cannot watch the pixels: {reason}" in result.messages
    assert reason in result.log.path.read_text()
