"""Gates that fail when they should, and check's outputs."""
import json
import re
from xml.etree import ElementTree

import pytest

from cli.command import presentscope, window, words
from cli.synthetic import MS, NO_READY, START, Model, forget, from_frame_times, steady, write


@pytest.fixture
def log(tmp_path):
    return lambda lines, name="game": write(tmp_path / f"{name}.jsonl", lines)


@pytest.fixture
def runs(tmp_path):
    def folder(name, *rates):
        (tmp_path / name).mkdir()
        for i, fps in enumerate(rates):
            write(tmp_path / name / f"{i}.jsonl", steady(fps, seed=f"{name}{i}"))
        return tmp_path / name
    return folder


def checked(*arguments, status=0):
    return json.loads(presentscope("check", "--json", *arguments, status=status).stdout)


def rate_check(*arguments, status=0):
    return next(c for c in checked(*arguments, status=status)["checks"] if c["name"] == "fps")


def test_a_large_drop_is_found_with_three_noisy_runs_a_side(runs):
    fast, slow = runs("fast", 119, 99, 123), runs("slow", 71, 58, 74)
    assert "Worse in presented rate (-40.5%)" in words("compare", "--fail-if-worse", fast, slow,
                                                       status=1)
    assert rate_check("--baseline", fast, "--all", slow, status=1)["result"] == "failed"
    assert rate_check("--baseline", slow, "--all", fast)["result"] == "passed"


def test_what_cannot_be_decided_is_never_ok(runs):
    fast, slow = runs("fast", 119, 99, 123), runs("slow", 71)
    assert re.search(r"\? Presented rate: [^?]* inconclusive, needs about 2 more runs",
                     words("check", "--baseline", fast, slow))
    assert checked("--baseline", fast, slow)["result"] == "inconclusive"
    presentscope("check", "--strict", "--baseline", fast, slow, status=1)
    rate = json.loads(presentscope("compare", "--json", fast, slow).stdout)["figures"]["fps"]
    assert (rate["outcome"], rate["verdict"], rate["more_runs_a"], rate["more_runs_b"]) == (
        "no_clear_difference", "inconclusive", 0, 2)


def test_the_runs_that_are_asked_for_do_decide(runs):
    rates = (100, 104, 96)
    first = rate_check("--baseline", runs("a", *rates), "--all", runs("b", *rates))["baseline"]
    assert first["verdict"] == "inconclusive" and 3 <= first["more_runs_b"] <= 8
    more = (rates * 4)[:3 + first["more_runs_b"]]
    check = rate_check("--baseline", runs("c", *more), "--all", runs("d", *more))
    assert check["result"] == "passed"


def test_one_bad_run_cannot_hide_among_good_ones(runs):
    found = checked("--baseline", runs("a", 100, 100.5, 101), "--all", runs("b", 100, 101, 60),
                    status=1)
    assert {c["log"].split("/")[-1] for c in found["checks"] if c["result"] == "failed"} == {
        "2.jsonl"}


def test_several_logs_and_what_a_folder_leaves_out(runs):
    folder = runs("logs", 30, 100, 100)
    assert "leaving out 2 others; --all" in presentscope("check", "--min-fps", 60, folder).stderr
    for operands in (["--all", folder], sorted(folder.iterdir())):
        found = checked("--min-fps", 60, *operands, status=1)
        assert [c["result"] for c in found["checks"]] == ["failed", "passed", "passed"]
        lines = presentscope("summary", "--json", *operands).stdout.splitlines()
        assert [json.loads(line)["path"] for line in lines] == [c["log"] for c in found["checks"]]
        assert words("summary", *operands).count("game: 300 frames") == 3


@pytest.mark.parametrize("unknown", [(), (299, 300), (300, 301), (301,), range(290, 320)])
@pytest.mark.parametrize("cause", ["cpu", "display"])
def test_a_freeze_beside_unknown_frames_counts(log, cause, unknown):
    path = log(forget(Model(frames=600, planted={300: (cause, 3000)}).lines(), unknown))
    found = window(path)
    assert found["fps"]["displayed"] == pytest.approx(46, abs=0.7)
    assert found["lows_fps"]["displayed"]["low_0_1"] < 1
    presentscope("check", "--min-low-0.1", 25, path, status=1)


@pytest.mark.parametrize("unknown", [range(0, 3), range(595, 600)])
def test_so_does_one_at_either_end(log, unknown):
    path = log(forget(Model(frames=600, planted={unknown[2]: ("cpu", 3000)}).lines(), unknown))
    assert window(path)["lows_fps"]["displayed"]["low_0_1"] < 1


def test_so_does_one_beside_lost_frames(log):
    lines = from_frame_times([10] * 300 + [3000] + [10] * 300)
    lines[303] = {"type": "lost", "swapchain": 1, "count": 1}
    found = window(log(lines))
    assert found["fps"] == pytest.approx({"presented": 66.8, "displayed": 66.7}, abs=0.1)
    presentscope("check", "--max-frame-time", 100, log(lines), status=1)


def test_a_window_that_is_hidden_to_the_end_lowers_the_displayed_rate(log):
    lines = from_frame_times([10] * 600)
    for line in lines[302:-1]:
        line["status"] = "discarded"
    assert window(log(lines))["fps"]["displayed"] == pytest.approx(50, abs=0.2)


def test_a_few_unknown_frames_cost_nothing(log):
    path = log(forget(Model(frames=600).lines(), {*range(0, 600, 7), 598, 599}))
    presentscope("check", "--min-low-0.1", 59, "--min-displayed-fps", 59.9, "--max-hitches", 0,
                 path)


@pytest.mark.parametrize("budget", ["--min-low-0.1=25", "--min-displayed-fps=55",
                                    "--max-hitches=0"])
def test_a_budget_must_hold_whatever_a_long_gap_hides(log, budget):
    path = log(forget(Model(frames=600).lines(), range(200, 380)))
    assert "but it may be" in words("check", budget, path, status=1)
    assert "No hitches were seen. For 3.0 s there is no display time." in window(path)["verdict"]
    presentscope("check", budget, "--to", 3, path)


def test_a_stray_log_does_not_turn_a_figure_off(runs, log):
    base, slow = runs("base", 60, 60, 60), runs("slow", 20)
    write(base / "launcher.jsonl", from_frame_times([]))
    for command in ("check", "--baseline"), ("compare", "--fail-if-worse"):
        assert "only one frame" in presentscope(*command, base, slow, status=2).stderr

    write(base / "launcher.jsonl", from_frame_times([16.667] * 299, None))
    found = checked("--baseline", base, base / "0.jsonl", status=1)["checks"]
    assert {c["name"]: c["result"] for c in found}["latency_mean_ms"] == "inconclusive"
    assert "Mean latency is not compared" in presentscope("compare", base, slow).stderr


@pytest.mark.parametrize("unknown", [290, 310])
def test_more_unknown_frames_do_not_hide_a_measured_freeze(log, unknown):
    lines = from_frame_times([16.667] * 599)
    for line in lines[52:172]:
        line["status"] = "discarded"
        del line["latency_ns"], line["pixel_out_ns"]
    path = log(forget(lines, range(600 - unknown, 600)))
    for budget in "--max-hitches=0", "--min-low-0.1=50":
        presentscope("check", budget, path, status=1)


@pytest.mark.parametrize("budget", ["--min-low-1=50", "--max-frame-time-p99=20"])
def test_many_slow_lost_frames_do_not_count_as_one(log, budget):
    lines = from_frame_times([16.667] * 300 + [500] * 12 + [16.667] * 300)
    lines[303:314] = [{"type": "lost", "swapchain": 1, "count": 11}]
    presentscope("check", budget, log(lines), status=1)


@pytest.mark.parametrize("count, status", [(2, 0), (5000, 1)])
def test_frames_lost_at_the_end_are_a_gap(log, count, status):
    *lines, _ = from_frame_times([16.667] * 599)
    path = log([*lines, {"type": "lost", "swapchain": 1, "count": count}])
    for budget in ("--max-hitches=0", "--min-low-1=50", "--max-frame-time=20",
                   "--min-displayed-fps=55"):
        presentscope("check", budget, path, status=status)


@pytest.mark.parametrize("lost_by", ["the layer", "the file"])
def test_a_long_gap_in_a_capture_is_no_hitch_and_passes_no_budget(log, tmp_path, lost_by):
    lines = from_frame_times([16.667] * 599)
    if lost_by == "the layer":
        lines[202:402] = [{"type": "lost", "swapchain": 1, "count": 200}]
    rows = presentscope("export", "-f", "presentmon", log(lines)).stdout.splitlines(keepends=True)
    if lost_by == "the file":
        del rows[201:401]
    path = tmp_path / "capture.csv"
    path.write_text("".join(rows))
    assert window(path)["hitches"]["count"] == 0
    presentscope("check", "--max-frame-time=20", path, status=1)


def test_a_run_with_a_long_gap_is_not_passed_against_a_baseline(log):
    whole = log(from_frame_times([16.667] * 599), "whole")
    part = log(forget(from_frame_times([16.667] * 599), range(200, 450)))
    found = checked("--baseline", whole, part)["checks"]
    assert {c["name"]: c["result"] for c in found}["gaps"] == "inconclusive"


@pytest.mark.parametrize("mark_ms, status", [(3002, 1), (4998, 0)])
def test_a_freeze_counts_on_one_side_of_a_mark(log, mark_ms, status):
    lines = from_frame_times([10] * 300 + [2000] + [10] * 300)
    lines.insert(303, {"type": "mark", "time_ns": START + mark_ms * MS, "text": "boss"})
    presentscope("check", "--from", "boss", "--max-frame-time", 50, log(lines), status=status)
    presentscope("check", "--to", "boss", "--max-frame-time", 50, log(lines), status=1 - status)


def test_missing_lines_count_as_lost(log):
    lines = from_frame_times([10] * 299)
    path = log(lines[:102] + lines[202:-1])
    assert "Lost frames: 100, counting 100 missing" in words("check", "--max-lost", 0, path,
                                                             status=1)
    presentscope("check", "--max-frame-time", 50, path, status=1)
    presentscope("check", "--complete", log(lines[:102] + lines[202:]), status=1)


def test_every_cause_has_a_budget(log):
    planted = {100: ("compile", 80), 150: ("compile", 80), 200: ("gpu", 80)}
    path = log(Model(planted=planted).lines())
    causes = window(path)["hitches"]["causes"]
    assert (causes["compile"], causes["gpu"]) == (2, 1)
    found = checked(*(f"--max-hitches-{cause}=1" for cause in causes), path, status=1)
    assert {c["name"]: (c["value"], c["result"]) for c in found["checks"]} == {
        f"max-hitches-{cause}": (count, "failed" if count > 1 else "passed")
        for cause, count in causes.items()}


@pytest.mark.parametrize("cause, without", [("gpu", NO_READY), ("compile", ("compile_ns",))])
def test_a_cause_that_could_not_be_seen_does_not_pass(log, cause, without):
    path = log(Model(planted={100: (cause, 80)}, without=without).lines())
    assert checked(f"--max-hitches-{cause}=0", path)["result"] == "inconclusive"


def test_junit(log, tmp_path):
    path = log(Model(planted={100: ("gpu", 80)}, without=NO_READY).lines(), '<a & "b">')
    budgets = ["--min-fps=1", "--max-latency=1", "--max-hitches-gpu=0", path]
    assert "1 passed, 1 failed, 1 inconclusive" in words(
        "check", "--junit", tmp_path / "out.xml", *budgets, status=1)
    text = presentscope("check", "--junit", "-", *budgets, status=1).stdout
    assert text == (tmp_path / "out.xml").read_text()
    suite, = ElementTree.fromstring(text)
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert {case.get("name"): (case.get("classname"), case[0].tag) for case in suite} == {
        "min-fps": (str(path), "system-out"), "max-latency": (str(path), "failure"),
        "max-hitches-gpu": (str(path), "skipped")}
    assert "would overwrite" in presentscope("check", "--junit", path, *budgets, status=2).stderr


def test_a_gpu_time_that_leaves_out_batches_passes_no_gate(log):
    whole = log(Model().lines(), "whole")
    partial = log(line | {"gpu_untimed": 1} for line in Model(gpu=2).lines())
    assert "leaves out untimed" in words("check", "--max-gpu-time-mean", 4, partial, status=1)
    assert {c["name"]: c["result"] for c in checked("--baseline", whole, partial)["checks"]}[
        "gpu_time_mean_ms"] == "inconclusive"
