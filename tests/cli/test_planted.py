"""From the scripted app through the layer to the verdict, on the simulated display's own clock."""
import statistics
from collections import defaultdict

import pytest

from cli.command import window
from harness import CAUSES, Hitch, plant, run

SETTINGS = {"gpu": 1, "stalls": 1}
SPACING = 30


def analyse(tmp_path, app, display="", settings=SETTINGS):
    return window(run(tmp_path, app, display, settings).log.path)


def suspect(hitch):
    """In simulated time the kernel's counters mean nothing, so no cause is confirmed by them."""
    return hitch.get("suspect", hitch["cause"])


def long_gaps(result):
    """The presents that really ended a gap on screen of about twice the usual length, or more."""
    shown = [(i, line["pixel_out_ns"]) for i, line in enumerate(result.truth.of("present"))
             if line["shown"]]
    gaps = [(i, time - before) for (_, before), (i, time) in zip(shown, shown[1:])]
    usual = statistics.median(gap for _, gap in gaps)
    return [i for i, gap in gaps if gap > 1.9 * usual]


@pytest.mark.parametrize("count, sizes, app, display", [
    (200, (45, 60, 100, 250), "images=3", ""),
    (100, (12, 25, 40), "images=2", "mesa-wayland"),
    (100, (30, 80), "mode=mailbox images=4", ""),
    (100, (25, 80), "cpu=12 jitter=3", "vrr hz=144"),
])
def test_planted_hitches_are_traced_to_their_step(tmp_path, count, sizes, app, display):
    planted = [Hitch(40 + SPACING * i, CAUSES[i % 5], sizes[i // 5 % len(sizes)])
               for i in range(count)]
    app_events, display_events = plant(planted)
    result = run(tmp_path, f"frames={80 + SPACING * count} cpu=4 gpu=3 {app} {app_events}",
                 f"{display} {display_events}", SETTINGS)
    place = {(frame["swapchain"], frame["frame"]): i for i, frame in enumerate(result.log.frames)}
    named = defaultdict(list)
    for hitch in window(result.log.path)["hitches"]["list"]:
        named[(place[hitch["swapchain"], hitch["frame"]] - 40) // SPACING].append(suspect(hitch))

    # The queue hides a short delay, and a delay of a discarded frame is never seen.
    seen = {(i - 40) // SPACING for i in long_gaps(result)}
    # Where the driver leaves it open which frames were shown, the log cannot hold the gap.
    hidden = {(i - 40) // SPACING for i in long_gaps(result)
              if result.log.frames[i - 1]["status"] == "unknown"} - named.keys()
    wrong = [(planted[i], named.get(i)) for i in seen - hidden
             if named.get(i) != [planted[i].cause]]
    print(f"{len(seen)} of {count} showed, {len(hidden)} hidden, {len(wrong)} wrong, "
          f"{len(named.keys() - seen)} false")
    assert len(seen - hidden) >= (count if count == 200 else count // 2)
    assert len(wrong) <= 0.05 * len(seen), wrong
    assert named.keys() <= seen


@pytest.mark.parametrize("app, display, bound", [
    ("cpu=4 gpu=3 jitter=4", "", "display"),
    ("cpu=4 gpu=3 at=100:background-compile:300", "", "display"),
    ("cpu=25 gpu=3", "", "cpu"),
    ("cpu=2 gpu=25", "", "gpu"),
    ("cpu=2 gpu=25 dxvk", "", "gpu"),
    ("cpu=2 gpu=25 vkd3d", "", "gpu"),
    ("cpu=25 gpu=3 vkd3d", "", "unknown"),
    ("cpu=4 gpu=3 fps=30", "", "app_limit"),
    ("cpu=10 gpu=3 jitter=10", "vrr hz=144", "cpu"),
    ("cpu=4 gpu=3 mode=mailbox images=4", "", "cpu"),
    ("cpu=4 gpu=3", "bare", "unknown"),
])
def test_a_clean_run_has_none(tmp_path, app, display, bound):
    found = analyse(tmp_path, f"frames=600 {app}", display)
    assert (found["hitches"]["list"], found["bound"]) == ([], bound)


@pytest.mark.parametrize("method", ["absolute", "relative", "sleep"])
def test_a_paced_run_meets_its_targets_but_for_a_stall(tmp_path, method):
    found = analyse(tmp_path, "frames=300 cpu=5 jitter=15 gpu=2 at=150:cpu:200",
                    settings=SETTINGS | {"fps": 30, "pacing": method})
    assert (found["bound"], found["pacing"]["method"]) == ("limiter", method)
    assert found["pacing"]["missed_targets"] <= 2
    assert abs(found["pacing"]["target_error_ms"]["p50"]) < 1
    # Sleeping passes the app's jitter on to the screen; it is still the app's.
    assert {suspect(hitch) for hitch in found["hitches"]["list"]} == {"cpu"}
    assert (found["hitches"]["count"] == 1) == (method != "sleep")


def test_time_that_the_layer_holds_the_app_is_not_the_apps(tmp_path):
    found = analyse(tmp_path, "frames=200 cpu=4 gpu=3", settings=SETTINGS | {"max_queued": 1})
    assert found["cpu_time_ms"]["p50"] == pytest.approx(4, abs=0.5)
    assert (found["bound"], found["queue_depth"]["p50"]) == ("display", 1)
