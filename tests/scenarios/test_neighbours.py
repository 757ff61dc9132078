"""Other layers above and beneath ours. lsfg-vk is the stand-in of tests/neighbours."""
import shutil

import pytest

from harness import check_same_view
from harness.neighbours import FRAME_GENERATOR, GAMESCOPE, place

HZ = 120


@pytest.fixture
def generate(run, tmp_path):
    def with_generator(side, multiplier, app, settings={}, **options):
        env = place(tmp_path, **{side: FRAME_GENERATOR}) | {"STAND_IN_MULTIPLIER": str(multiplier)}
        return run(f"frames=200 pause=200 {app}", f"hz={HZ}", settings, env=env, accounted=False,
                   **options)

    return with_generator


def true_latencies(result, multiplier):
    """From each of the app's own calls to the display of its own image."""
    shown = sorted(result.truth.of("present"), key=lambda line: line["frame"])
    return [truth["pixel_visible_ns"] - call["begin_ns"] for call, truth in
            zip(result.app.of("present"), shown[multiplier - 1::multiplier], strict=True)]


@pytest.mark.parametrize("new_loader", [False, True])
def test_each_side_is_named_without_paths(run, tmp_path, new_loader):
    result = run(env=place(tmp_path, above=GAMESCOPE, beneath=FRAME_GENERATOR),
                 new_loader=new_loader)
    [swapchain] = result.log.swapchains
    assert swapchain["layers_above"] == "FROG_gamescope_wsi_stand_in"
    assert swapchain["layers_beneath"] == "lsfg-vk-layer, simulated_display"
    # Both are idle, so nothing follows from them.
    assert (swapchain["source"], swapchain["present_mode"]) == ("present_timing", "fifo")


def test_an_idle_generator_above_changes_nothing(run, tmp_path):
    result = run("early_acquire ahead", env=place(tmp_path, above=FRAME_GENERATOR))
    assert not result.log.of("frame", generated=True)


@pytest.mark.parametrize("multiplier, app", [
    (2, "cpu=20"), (3, "cpu=5"), (2, "cpu=2 gpu=25 in_flight=3"), (4, "dxvk cpu=5")])
def test_frames_generated_above_are_told_from_the_apps(generate, multiplier, app):
    result = generate("above", multiplier, app)
    frames = result.log.frames
    assert ["generated" in frame for frame in frames] == [*[True] * (multiplier - 1), False] * 200
    assert [frame["latency_ns"] for frame in frames[multiplier - 1::multiplier]] == pytest.approx(
        true_latencies(result, multiplier), abs=5000)


def test_no_generated_image_is_timed_in_place_of_the_apps(generate):
    result = generate("beneath", 2, "cpu=20", {"present_mode": "mailbox"}, warnings=1)
    [swapchain] = result.log.swapchains
    assert (swapchain["source"], swapchain["present_mode"]) == ("none", "unknown")
    assert "lsfg-vk" in swapchain["reason"] and swapchain["generates_unseen"]
    assert "lsfg-vk" in result.log.of("no_effect", setting="present_mode")[0]["reason"]
    assert len(result.log.frames) == 200 and len(result.shown()) == 400


def test_the_apps_own_timing_is_left_to_arms_layer(run, tmp_path):
    """A record could finish between our read and our resize of the queue."""
    namesake = shutil.copy(FRAME_GENERATOR, tmp_path / "libVkLayer_window_system_integration.so")
    env = place(tmp_path, beneath=namesake)
    arguments = "timing=4 ids=2 read_every=10 slots=6 pause=100", "arm"
    result = run(*arguments, env=env)
    check_same_view(result, run(*arguments, env=env, layer=False))
    assert "Arm's layer" in result.log.swapchains[0]["reason"]
    assert run("", "arm", env=env).log.swapchains[0]["source"] == "present_timing"


@pytest.mark.parametrize("side", ["above", "beneath"])
def test_low_latency_leaves_the_pace_to_a_generator(generate, side):
    log = generate(side, 2, "cpu=2", {"low_latency": 1}, warnings=None).log
    assert "generates frames" in log.of("no_effect", setting="low_latency")[-1]["reason"]
    assert not any("start_rule" in frame for frame in log.frames)
