"""What the summary says of the cap and of settings without effect, on the simulated display."""
import pytest

from harness import run

from .command import window, words
from .synthetic import MS, START, frame, from_frame_times, write


def capture(folder, app, display="", **settings):
    return run(folder, app, display, settings, warnings=None).log.path


@pytest.mark.parametrize("pacing", ["absolute", "relative", "sleep", "late_sleep"])
def test_a_long_frame_misses_one_target(tmp_path, pacing):
    log = capture(tmp_path, "cpu=5 jitter=5 frames=60 at=30:cpu:500", fps=30, pacing=pacing)
    assert window(log)["pacing"]["missed_targets"] == 1


@pytest.mark.parametrize("pacing", ["sleep", "late_sleep"])
def test_an_app_that_is_too_slow_misses_every_target(tmp_path, pacing):
    log = capture(tmp_path, "cpu=45 frames=60", fps=30, pacing=pacing)
    assert window(log)["pacing"]["missed_targets"] == 59


def test_uneven_presents_are_pointed_to_the_late_sleep(tmp_path):
    app = "cpu=2 jitter=10 mode=immediate frames=100"
    early = capture(tmp_path, app, fps=60)
    assert "'PRESENTSCOPE_PACING=late_sleep' evens them out" in words("summary", "-v", early)
    late = capture(tmp_path, app, fps=60, pacing="late_sleep")
    assert "uneven" not in words("summary", "-v", late)
    assert window(late)["cpu_time_ms"]["max"] < 12.1


def test_the_time_that_a_finished_frame_was_held_is_latency(tmp_path):
    late = capture(tmp_path, "cpu=5 mode=immediate frames=100", fps=40, pacing="late_sleep")
    assert "Latency takes in the mean 20.0 ms" in words("summary", "--from", 0.1, late)
    early = capture(tmp_path, "cpu=5 mode=immediate frames=100", fps=40, pacing="sleep")
    assert window(late)["latency_ms"]["p50"] == pytest.approx(
        window(early)["latency_ms"]["p50"] + 20, abs=0.1)


def test_late_wake_ups_are_not_blamed_on_the_apps_work(tmp_path):
    times = [25, 7] * 50
    lines = [*from_frame_times([])[:2],
             {"type": "pacing", "swapchain": 1, "method": "sleep", "period_ns": 16 * MS},
             *(frame(i, sum(times[:i]), held_ns=(times[i - 1] - 1) * MS,
                     target_ns=START + 16 * MS * (i + 1)) for i in range(100))]
    assert "work varies" not in words("summary", write(tmp_path / "log", lines))


def test_settings_without_effect_are_named(tmp_path):
    log = capture(tmp_path, "", "bare no_mailbox", max_queued=1, present_mode="mailbox")
    assert "PRESENTSCOPE_PRESENT_MODE has no effect: the surface does not" in words(
        "summary", "-v", log)
    log.write_text(log.read_text().replace('"type":"header"', '"type":"header","run_id":"a"'))
    assert "--present-mode has no effect: the surface does not offer it" in words(
        "summary", "-v", log)
    assert window(log)["no_effect"].keys() == {"max_queued", "present_mode"}


def test_a_setting_that_acts_again_is_no_longer_named(tmp_path):
    log = capture(tmp_path, "list_modes at=10:mode:1", fps=120)
    assert "no_effect" not in window(log) and log.read_text().count("no_effect") == 2
