"""Each desktop, kind of window and present mode against the kernel. README.md has the method."""
import re

import pytest
from pytest import approx

from harness.checks import MS

from .judging import (EXACT_MS, NEAR_MS, check_labels, check_statuses_are_known, check_summary,
                      check_times, errors_ms)
from .trials import Trial

# A test may have to boot the machine and start its desktop first.
pytestmark = pytest.mark.timeout(1800)

COMPOSITORS = ["weston", "sway", "kwin", "mutter"]
FAST = "cpu=4 jitter=4 frames=130"
SHAPES = {
    "fifo": "full",
    "windowed": "",
    "slow": "full cpu=14 jitter=16 frames=45",
    "uneven": "cpu=10 jitter=12 frames=100",
    "mailbox": f"full mode=mailbox {FAST}",
    "immediate": f"full mode=immediate {FAST}",
}
UNPRIVILEGED = "setpriv --bounding-set -all --inh-caps -all"
# Only a lost refresh tells the queue limit that a compositor works ahead. It tries again 16 frames
# later, and once more after another 64.
MOST_TRIES = 3
BENEATH_GAMESCOPE = "XDG_DATA_DIRS=/usr/share:/opt/build/share"


@pytest.mark.parametrize("name", ["kwin"])
def test_a_queue_limit_keeps_the_rate_while_kwin_works_ahead(desktop):
    """It comes first, because KWin does that after the slow frames of its own start."""
    limited = desktop.paint("window=x11 full", flags="--max-queued 1")
    if min(limited.latencies_ms[-5:]) > 20:
        assert "a refresh or more ahead" in limited.summary["no_effect"]["max_queued"]
    assert limited.refreshes_lost <= MOST_TRIES
    check_summary(limited, "near")


def cells(names, window, wanted, paths=("", "timing"), variables="", label=None):
    """`wanted` says for each shape how good its times must be."""
    return [pytest.param(name, f"window={window} {SHAPES[shape]}", path, variables, quality,
                         id="-".join(filter(None, [name, label or window, shape, path])))
            for name in names for shape, quality in wanted.items() for path in paths]


@pytest.mark.parametrize("name, switches, paths, variables, wanted", [
    *cells(COMPOSITORS, "wayland",
           {"fifo": "exact", "windowed": "exact", "mailbox": "exact", "immediate": "bound"}),
    *cells(COMPOSITORS, "x11",
           {"fifo": "near", "windowed": "bound", "mailbox": "bound", "immediate": "bound"}),
    *cells(COMPOSITORS, "x11", {"slow": "near", "uneven": "bound"}, paths=[""]),
    *cells(["xorg"], "x11",
           {"fifo": "exact", "windowed": "near", "mailbox": "exact", "immediate": "near"}),
    *cells(["picom"], "x11", {"windowed": "bound"}),
    *cells(["gamescope"], "x11", {"fifo": "near", "mailbox": "near", "immediate": "near"},
           label="above"),
    *cells(["gamescope"], "x11", {"fifo": "near", "mailbox": "near", "immediate": "near"},
           variables=BENEATH_GAMESCOPE, label="beneath"),
    *cells(["gamescope"], "x11", {"fifo": "bound"}, variables="ENABLE_GAMESCOPE_WSI=0",
           label="xwayland"),
    *cells(["bare"], "display", {"fifo": "near"}, paths=["wait"]),
    *cells(["bare"], "display", {"fifo": "exact"}, paths=["timing"]),
])
def test_cell(desktop, switches, paths, variables, wanted):
    trial = desktop.paint(switches, paths, variables=variables)
    check_labels(trial)
    check_times(trial, wanted)
    # Xwayland is not told of a frame that is replaced, which KWin does with vsync too.
    may_drop = "mode=" in switches or (desktop.name == "kwin" and "full" not in switches)
    is_unproven = paths == "wait" or (
        "window=x11" in switches and may_drop and desktop.name in COMPOSITORS)
    if not is_unproven:
        check_statuses_are_known(trial)
    check_summary(trial, wanted)


@pytest.mark.parametrize("name, window, shape, paths", [
    *[(name, window, "fifo", paths) for name in COMPOSITORS for window in ("wayland", "x11")
      for paths in ("", "timing")],
    *[(name, "x11", "fifo", paths) for name in ("xorg", "gamescope") for paths in ("", "timing")],
    *[("bare", "display", "fifo", paths) for paths in ("wait", "timing")],
    # Without vsync, no queue hides a cost.
    ("sway", "wayland", "immediate", ""), ("xorg", "x11", "immediate", "")])
def test_the_defaults_change_neither_rate_nor_latency(desktop, window, shape, paths):
    measured = desktop.paint(f"window={window} {SHAPES[shape]}", paths)
    alone = desktop.paint(f"window={window} {SHAPES[shape]}", paths, flags=None)
    assert measured.fps == approx(alone.fps, rel=0.01)
    assert measured.latency_ms == approx(alone.latency_ms, abs=NEAR_MS)


@pytest.mark.parametrize("name, window", [("sway", "wayland"), ("xorg", "x11")])
def test_present_timing_costs_what_it_would_cost_the_app_itself(desktop, window):
    """For the end of the queue's work, Mesa submits a timestamp, which the guest's one CPU runs."""
    switches = f"window={window} {SHAPES['immediate']}"
    measured = desktop.paint(switches, "timing")
    alone = desktop.paint(switches, "timing", flags=None)
    timed = desktop.paint(f"{switches} stages=15", "timing", flags=None)
    untimed_queue = desktop.paint(f"{switches} stages=14", "timing", flags=None)
    print(f"{desktop.name}: {alone.fps:.1f} fps; with the app's own timing {timed.fps:.1f}, or "
          f"{untimed_queue.fps:.1f} without the queue's end; with the layer {measured.fps:.1f}")
    assert measured.log.swapchains[-1]["source"] == "present_timing"
    assert timed.timed_count > 0.9 * len(timed.presents)
    assert measured.fps == approx(timed.fps, rel=0.01)
    assert measured.latency_ms == approx(alone.latency_ms, abs=NEAR_MS)


@pytest.mark.parametrize("name, window, paths", [
    *[(name, "x11", paths) for name in COMPOSITORS for paths in ("", "timing")],
    ("xorg", "x11", "timing")])
def test_one_queued_frame_saves_a_refresh(desktop, window, paths):
    free = desktop.paint(f"window={window} full", paths)
    if desktop.name == "kwin":
        # It takes some 20 s of frames to forget how slowly the guest composites. Few will do.
        desktop.guest.run("painter window=wayland full cpu=600 frames=50", f"calm-{paths}")
    limited = desktop.paint(f"window={window} full frames=150", paths, "--max-queued 1")
    assert limited.refreshes_lost <= MOST_TRIES
    # KWin works a refresh ahead for up to a second, until its own estimate has fallen.
    assert max(limited.latencies_ms[-30:]) < free.latency_ms - 15
    assert limited.intervals_ms[-30:] == approx([1000 / 60] * 30, abs=NEAR_MS)
    assert "max_queued" not in limited.summary.get("no_effect", {})
    check_labels(limited)
    check_summary(limited, "near")


@pytest.mark.parametrize("name", COMPOSITORS)
def test_a_queue_limit_cuts_latency_in_a_window_or_says_that_it_may_not(desktop):
    free = desktop.paint("window=x11 ")
    limited = desktop.paint("window=x11", flags="--max-queued 1")
    assert limited.latency_ms < free.latency_ms - 15 or "max_queued" in limited.summary["no_effect"]
    if desktop.name == "kwin":
        # Its compositing overruns a refresh in the guest, which so short a queue passes on.
        assert limited.fps > 0.8 * free.fps
    else:
        assert limited.refreshes_lost <= MOST_TRIES
    check_times(limited, "bound")


@pytest.mark.parametrize("name, window", [
    ("mutter", "wayland"), ("xorg", "x11"), ("gamescope", "x11"), ("bare", "display")])
def test_half_the_refresh_rate_shows_each_frame_twice(desktop, window):
    trial = desktop.paint(f"window={window} full cpu=5 jitter=20 frames=45", "timing", "--fps 30")
    assert trial.intervals_ms == approx([1000 / 30] * len(trial.intervals_ms), abs=NEAR_MS)


@pytest.mark.parametrize("name", ["gamescope"])
def test_a_cap_without_targets_is_even_and_one_that_sleeps_is_called_uneven(desktop):
    switches = "window=x11 full cpu=5 jitter=20 frames=45"
    held = desktop.paint(switches, "timing", "--fps 30", BENEATH_GAMESCOPE)
    assert held.intervals_ms == approx([1000 / 30] * len(held.intervals_ms), abs=NEAR_MS)
    check_times(held, "near")
    # The log's present begins when the hold ends.
    assert [(frame["late_held_ns"] + frame["latency_ns"]) / MS for frame, _ in held.pairs()] == \
        approx(held.latencies_ms, abs=NEAR_MS)
    assert held.summary["latency_ms"]["p50"] == approx(held.latency_ms, abs=NEAR_MS)
    slept = desktop.paint(switches, "timing", "--fps 30 --pacing sleep", BENEATH_GAMESCOPE)
    check_summary(slept, "near")
    longest_ms = slept.summary["display_interval_ms"]["max"]
    assert longest_ms == approx(max(slept.intervals_ms), abs=NEAR_MS)
    assert "late_sleep" in slept.ask("summary").stdout


@pytest.mark.parametrize("name", ["gamescope"])
def test_beneath_gamescope_the_mode_is_not_guessed(desktop):
    swapchain = desktop.paint("window=x11 full", variables=BENEATH_GAMESCOPE).log.swapchains[-1]
    assert "gamescope" in swapchain["layers_above"] and swapchain["present_mode"] == "unknown"


@pytest.mark.parametrize("name, window", [("xorg", "x11"), ("sway", "wayland")])
def test_the_hud_keeps_direct_scanout(desktop, window):
    trial = desktop.paint(f"window={window} full", flags="--hud compact")
    assert trial.summary["scanout"]["direct"] > 0.9 * trial.summary["displayed"]
    assert trial.fps > 55
    check_labels(trial)


@pytest.mark.parametrize("name", ["kwin", "sway"])
def test_vblanks_need_no_right_to_open_the_card(desktop):
    """Only whoever opens it can become its master."""
    trial = Trial(desktop.guest.run(f"""
        chmod 0 /dev/dri/card0
        trap 'chmod 660 /dev/dri/card0' EXIT
        {UNPRIVILEGED} test ! -r /dev/dri/card0
        traced {UNPRIVILEGED} presentscope run --dir /tmp/out -- painter window=x11 full
        """, f"{desktop.name}-unprivileged"))
    errors = errors_ms(trial)["near"]
    assert len(errors) >= 0.9 * len(trial.shown) and max(map(abs, errors)) <= EXACT_MS


@pytest.mark.parametrize("name", ["virtual_mutter"])
def test_a_monitor_that_does_not_exist_does_not_tear(desktop):
    frames = desktop.paint(f"window=wayland mode=mailbox {FAST}").log.frames
    assert any(frame["status"] == "displayed" for frame in frames)
    assert not any(frame.get("torn") for frame in frames)


@pytest.mark.parametrize("name", ["sway"])
def test_doctor_times_nearly_every_frame(desktop):
    said = (desktop.guest.run("presentscope doctor", "doctor") / "said").read_text()
    counts = [int(count) for count in re.findall(r"for (\d+) of 30 frames", said)]
    assert len(counts) == 2 and min(counts) >= 27, said
