"""An X11 app whose frames the stand-in for gamescope's layer, above ours, sends to Weston."""
from harness.neighbours import GAMESCOPE, place


def test_input_is_heard_and_the_mode_is_not_guessed(x11, weston, tmp_path):
    env = place(tmp_path, above=GAMESCOPE) | weston.variables | {
        "GAMESCOPE_WAYLAND_DISPLAY": weston.variables["WAYLAND_DISPLAY"],
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    settings = {"input": 1, "hotkeys": 1, "present_mode": "fifo"}
    with x11.play(tmp_path, "mode=fifo", settings, env) as player:
        player.press(4)
        player.injector.tap("shift", "f8")
        player.await_marks(1)
    [swapchain] = player.log.swapchains
    assert (swapchain["window_system"], swapchain["present_mode"]) == ("wayland", "unknown")
    assert not [frame for frame in player.log.frames if "present_mode" in frame]
    assert sum("press_ns" in frame for frame in player.log.frames) >= 4
    assert "gamescope" in player.log.of("no_effect", setting="present_mode")[0]["reason"]
