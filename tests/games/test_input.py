"""Input times and hotkeys in a Direct3D game under Wine and DXVK."""
import statistics
from contextlib import closing

import pytest

from harness import MS
from input.injector import Injector


@pytest.mark.parametrize("chosen_wine", ["wine", "new_wine", "scaled_wine"], indirect=True)
def test_presses_and_a_hotkey(chosen_wine, display, tmp_path):
    with closing(Injector(display)) as injector, chosen_wine.start(
            tmp_path, "frames=100000 rest=10 answer=2", {"input": 1, "hotkeys": 1}) as playing:
        injector.move(20, 20)
        playing.wait_for_frames(20)
        injections = []
        for index in range(20):
            injections.append(injector.tap(["click", "a"][index % 2]))
            playing.wait_for_frames(5)
        hotkey = injector.tap("shift", "f8")
        playing.wait_for_frames(5)
        playing.xdotool("key", "Escape")
        played = playing.finish()

    between_ns = (injections[-1].after_ns + hotkey.before_ns) // 2
    frames = [frame for frame in played.log.frames if 0 < frame.get("press_ns", 0) < between_ns]
    assert [frame["input_kind"] for frame in frames] == ["button", "key"] * 10
    for frame, injection, seen in zip(frames, injections, played.game.of("press")):
        error = frame["input_error_ns"]
        assert injection.before_ns - error <= frame["press_ns"] <= injection.after_ns + error
        assert frame["frame"] <= seen["frame"]
    offsets = [abs(frame["press_ns"] - injection.before_ns) / MS
               for frame, injection in zip(frames, injections)]
    print(f"median {statistics.median(offsets):.3f} ms, largest {max(offsets):.3f} ms")
    assert len(played.log.of("mark")) == 1
