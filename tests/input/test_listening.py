"""Input that is inferred, against real events sent to a real X server and a real compositor."""
import statistics

import pytest

from harness import MS

INPUT = {"input": 1}
# Two clocks are compared by reading one after the other.
SLACK_NS = MS // 10


def pressed(log):
    return [frame for frame in log.frames if "press_ns" in frame]


def check_presses(player):
    """Each press is in the log once, with its kind and time, no later than the frame that read it."""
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
        assert max(errors) <= MS
        for frame, (injection, _) in zip(frames, player.presses()):
            assert frame["press_ns"] - frame["input_error_ns"] <= injection.after_ns


@pytest.mark.slow
@pytest.mark.parametrize("delay", range(5))
def test_the_median_time_is_within_2_ms_of_the_injection(either, tmp_path, delay):
    with either.play(tmp_path, f"delay={delay}", INPUT) as player:
        player.press(40, rest_frames=2)
    offsets = [abs(frame["press_ns"] - injection.before_ns) / MS
               for frame, injection in zip(check_presses(player), player.injections)]
    print(f"median {statistics.median(offsets):.3f} ms, largest {max(offsets):.3f} ms")
    assert statistics.median(offsets) <= 2
