"""Latency markers. The driver's side of the two extensions is the stand-in of provider.c."""
import subprocess

import pytest

import harness
from harness.launch import ROOT

from .rig import TOOLS
from .test_listening import SLACK_NS, pressed

PROVIDER = {"VK_INSTANCE_LAYERS": "VK_LAYER_PRESENTSCOPE_latency_provider",
            "VK_LAYER_PATH": str(TOOLS)}
FIELDS = ["simulation_begin_ns", "input_sample_ns", "simulation_end_ns", "submit_begin_ns",
          "submit_end_ns"]
EXAMPLE = harness.BUILD / "examples/markers"


@pytest.mark.parametrize("way, delay", [
    ("header", 4), ("low_latency", 2), ("vkd3d", 3), ("anti_lag", 1), ("anti_lag_unnumbered", 0),
    ("low_latency stand_in_swapchain", 1)])
def test_markers_and_presses_reach_the_frame_that_shows_them(weston, tmp_path, way, delay):
    with weston.play(tmp_path, f"markers={way} delay={delay} mode=mailbox", {"input": 1},
                     PROVIDER if way != "header" else {}) as player:
        player.press(6, rest_frames=delay + 2)
    frames, markers = player.log.frames, player.app.of("marker")
    for marker in markers:
        if marker["frame"] < len(frames):
            logged_ns = frames[marker["frame"]][marker["field"]]
            assert marker["before_ns"] <= logged_ns <= marker["after_ns"]
    assert sum(field in frame for frame in frames for field in FIELDS) == sum(
        marker["frame"] < len(frames) for marker in markers) >= len(frames) - delay
    if way != "header":
        assert len(player.app.of("provided")) == len(markers) + len(frames) * (
            way in ("vkd3d", "anti_lag"))
    if way == "anti_lag_unnumbered":
        for frame, call in zip(frames, player.app.of("provided")):
            assert frame["input_sample_ns"] >= call["end_ns"]

    # A press can fall between the marker and the read, or be on its way during both.
    offsets = []
    for frame, (injection, seen) in zip(pressed(player.log), player.presses(), strict=True):
        assert injection.before_ns - SLACK_NS <= frame["press_ns"] <= frame["input_sample_ns"]
        offsets.append(frame["frame"] - seen["answer"])
    assert 0 in offsets and max(offsets) <= 1


@pytest.mark.parametrize("presents, expected", [
    (1, [False]), (2, [True, False]), (4, [True, True, True, False])])
def test_the_last_present_of_a_reflex_id_is_the_rendered_one(weston, tmp_path, presents, expected):
    with weston.play(tmp_path, f"markers=vkd3d presents={presents} mode=mailbox", {},
                     PROVIDER) as player:
        player.pass_frames(10)
    generated = ["generated" in frame for frame in player.log.frames]
    assert generated == expected * (len(generated) // presents)


def test_the_example(tmp_path):
    log = harness.run(tmp_path, [EXAMPLE]).log
    assert len(log.frames) == 60
    for frame in log.frames:
        times = [frame[field] for field in [*FIELDS, "present_begin_ns"]]
        assert times == sorted(times)
    [mark] = log.of("mark", text="level 2")
    assert log.frames[29]["present_end_ns"] <= mark["time_ns"] <= log.frames[30][FIELDS[0]]


def test_the_example_without_the_layer(tmp_path):
    result = harness.run(tmp_path, [EXAMPLE], layer=False)
    assert len(result.truth.of("present")) == 60 and not result.logs
    assert "presentscope" not in subprocess.check_output(["readelf", "-d", EXAMPLE], text=True)


def test_the_header_is_c_plus_plus_too():
    subprocess.run(["clang", "-x", "c++", "-std=c++11", "-fsyntax-only", "-Wall", "-Wextra",
                    "-pedantic", "-Werror", "-include", ROOT / "include/presentscope/markers.h",
                    "-"], input=b"", check=True, timeout=60)
