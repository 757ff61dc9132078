"""What the summary says of --low-latency, held to the simulated display's own record."""
import statistics

import pytest

from harness import MS, REFRESH_NS, run

from .command import window, words

ON = {"low_latency": 1}


def true_latency_ms(result, since=250):
    return statistics.fmean(truth["pixel_out_ns"] - own["begin_ns"] for own, truth in list(zip(
        result.app.of("present"), result.truth.of("present")))[since:]) / MS


@pytest.mark.parametrize("app, display, deadline_ms", [
    ("cpu=2 gpu=2", "", 0), ("cpu=4 jitter=5 gpu=6", "", 0), ("cpu=4 gpu=20 mode=immediate", "", 0),
    ("dxvk cpu=5", "", 0), ("cpu=2 gpu=2", "latch=7 composited", 7)])
def test_the_gain_that_is_foretold_and_the_one_that_is_claimed_are_true(
        tmp_path, app, display, deadline_ms):
    plain, low = (run(tmp_path, f"{app} frames=400", f"mesa-wayland {display}", settings)
                  for settings in ({}, ON))
    gain_ms = true_latency_ms(plain) - true_latency_ms(low)
    foretold_ms = window(plain.log.path)["low_latency"]["would_save_ms"]
    assert gain_ms - 1 <= foretold_ms <= gain_ms + deadline_ms + 2
    assert f"LATENCY=1 would save up to {foretold_ms:.0f} ms" in words("summary", plain.log.path)
    claimed_ms = window("--from", 4, low.log.path)["low_latency"]["saved_ms"]
    assert claimed_ms == pytest.approx(gain_ms, abs=1.5)
    assert "saved an estimated" in words("summary", low.log.path)


@pytest.mark.parametrize("display", ["mesa-wayland", "wait1"])
def test_missed_refreshes_are_counted(tmp_path, display):
    result = run(tmp_path, "cpu=2 gpu=2 frames=400 at=150:cpu:5 at=300:gpu:30", display, ON)
    shown = [truth["pixel_out_ns"] for truth in result.truth.of("present")]
    missed = round((shown[-1] - shown[0]) / REFRESH_NS) - (len(shown) - 1)
    assert window(result.log.path)["low_latency"]["missed_refreshes"] == missed >= 3
    assert f"; {missed} of " in words("summary", result.log.path)


def test_lower_bounds_stay_lower_bounds(tmp_path):
    said = words("summary", run(tmp_path, "cpu=2 frames=200", "mesa-xwayland", ON).log.path)
    assert "ms: at least " in said and "against at least " in said


@pytest.mark.parametrize("app, settings", [
    ("cpu=25", {}), ("cpu=3 mode=immediate", {}), ("cpu=14", {"max_queued": 1}), ("cpu=25", ON)])
def test_no_gain_is_promised_or_claimed_where_there_is_none(tmp_path, app, settings):
    log = run(tmp_path, f"{app} frames=100", "", settings).log.path
    assert "low_latency" not in window(log)
    assert ("LOW_LATENCY has no effect: the app's own work" in words("summary", log)) == (
        settings == ON)
