"""compare and check. test_statistics.c counts false alarms."""
import json
import random

import pytest

from cli.command import presentscope, words
from cli.synthetic import NO_DISPLAY, Model, frame, header, swapchain, write


@pytest.fixture
def make(tmp_path):
    def log(name, stage="pixel_out", **model):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        lines = Model(**{"frames": 600, **model}).lines()
        return write(tmp_path / f"{name}.jsonl", (
            line | {"display_stage": stage} if "display_stage" in line else line for line in lines))
    return log


def compared(*arguments):
    return json.loads(presentscope("compare", "--json", *arguments).stdout)


def test_equal_sides(make):
    assert "There is no clear difference." in words("compare", make("a"), make("b", seed=2))


def test_a_real_difference(make):
    deep, shallow = make("deep"), make("shallow", images=2)
    figures = compared(deep, shallow)["figures"]
    latency = figures["latency_mean_ms"]
    assert latency["outcome"] == "better" and latency["low"] < -16.667 < latency["high"] < -16
    assert figures["fps"]["outcome"] == "no_clear_difference"
    presentscope("compare", shallow, deep)
    presentscope("compare", "--fail-if-worse", shallow, deep, status=1)
    presentscope("compare", "--fail-if-worse", deep, deep)


def test_several_runs_take_in_what_varies_between_launches(make, tmp_path):
    a = [make(f"a/{gpu}", gpu=gpu) for gpu in (4, 5, 6)]
    b = [make(f"b/{gpu}", gpu=gpu) for gpu in (4.5, 5.5, 6.5)]
    found = compared(*a, "--vs", *b)
    assert found == compared(tmp_path / "a", tmp_path / "b") and found["runs_b"] == 3
    assert found["figures"]["gpu_time_mean_ms"]["outcome"] == "no_clear_difference"
    assert compared(a[0], b[0])["figures"]["gpu_time_mean_ms"]["outcome"] == "worse"
    assert "--vs" in presentscope("compare", a[0], status=2).stderr


def test_different_stages(make):
    a, b = make("a"), make("b", stage="dequeued")
    assert "different stages" in presentscope("compare", a, b).stderr
    assert "no clear difference in what can be compared" in words("compare", a, b)
    assert compared(a, b)["figures"]["latency_p99_ms"]["outcome"] == "not_comparable"
    assert "not comparable" in words("check", "--baseline", a, b, status=1)


@pytest.mark.parametrize("spiked", ["a", "b"])
def test_one_far_outlier_hides_no_change_in_the_p99(tmp_path, spiked):
    def run(name, latency):
        chance = random.Random(name)
        latencies = [latency + chance.gauss(0, 1) for _ in range(300)]
        latencies[0] += 250 * (name == spiked)
        return write(tmp_path / f"{name}.jsonl", [
            header(), swapchain(), *(frame(i, 20 * i, ms) for i, ms in enumerate(latencies))])

    # The run with the outlier may be worse than it seems, but hardly better.
    slow_a = compared(run("a", 70), run("b", 40))["figures"]["latency_p99_ms"]["outcome"]
    slow_b = compared(run("a", 40), run("b", 70))["figures"]["latency_p99_ms"]["outcome"]
    assert (slow_a, slow_b) == {"a": ("better", "no_clear_difference"),
                                "b": ("no_clear_difference", "worse")}[spiked]


def test_too_few_frames(make):
    assert "too few frames" in words("compare", make("a", frames=20), make("b", frames=20, gpu=9))


@pytest.mark.parametrize("flag, passing, failing", [
    ("--max-latency-p99", 31, 30), ("--max-latency", 40, 31), ("--min-fps", 59, 60),
    ("--min-displayed-fps", 59, 60), ("--min-low-1", 60, 61),
    ("--max-frame-time", 100, 50), ("--max-hitches", 1, 0), ("--max-hitch-rate", 6.1, 5.9)])
def test_budgets(make, flag, passing, failing):
    path = make("run", planted={300: ("cpu", 60)})
    assert "1 passed, 0 failed" in words("check", flag, passing, path)
    assert "FAIL" in words("check", flag, failing, path, status=1)


def test_the_discarded_share(make):
    path = make("run", mailbox=True, cpu=25 / 6, gpu=1)
    presentscope("check", "--max-discarded", 76, path)
    presentscope("check", "--max-discarded", 74, path, status=1)


@pytest.mark.parametrize("flag", ["--max-latency-p99", "--max-discarded", "--min-displayed-fps",
                                  "--max-missed-targets"])
def test_a_budget_on_what_was_not_measured_fails(make, flag):
    assert "not measured" in words("check", flag, 50, make("run", without=NO_DISPLAY), status=1)


def test_baseline(make):
    baseline, slower = make("baseline"), make("slower", gpu=5.5)
    presentscope("check", "--baseline", baseline, make("same", seed=2))
    presentscope("check", "--baseline", slower, baseline)
    assert "FAIL Mean GPU time" in words("check", "--baseline", baseline, slower, status=1)
    presentscope("check", "--baseline", baseline, "--tolerance", 15, slower)
    assert "not measured" in words("check", "--baseline", baseline,
                                   make("blind", without=NO_DISPLAY), status=1)


def test_check_needs_something_to_check(make):
    path = make("run")
    presentscope("check", path, status=2)
    presentscope("check", "--complete", path)
    path.write_text(path.read_text().replace('{"type":"end"}', ""))
    presentscope("check", "--complete", path, status=1)


def test_what_neither_side_had_gets_no_interval(make):
    text = words("compare", make("a"), make("b", seed=2))
    assert "none on either side" in text and "+0.00 to +0.00" not in text
