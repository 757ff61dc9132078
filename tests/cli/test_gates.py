"""Gates that fail when they should, and check's outputs."""
import json
import re
from xml.etree import ElementTree

import pytest

from cli.command import presentscope, window, words
from cli.synthetic import (MS, NO_DISPLAY, NO_READY, START, Model, forget, from_frame_times,
                           steady, thread, write)

GATES = [("check", "--baseline"), ("compare", "--fail-if-worse")]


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
                     words("check", "--baseline", fast, slow, status=3))
    assert checked("--baseline", fast, slow, status=3)["result"] == "inconclusive"
    for gate in GATES:
        for flags, status in (([], 3), (["--strict"], 1), (["--allow-inconclusive"], 0),
                              (["--strict", "--allow-inconclusive"], 2)):
            presentscope(*gate, fast, slow, *flags, status=status)
    rate = json.loads(presentscope("compare", "--json", fast, slow).stdout)["figures"]["fps"]
    assert (rate["outcome"], rate["verdict"], rate["more_runs_a"], rate["more_runs_b"]) == (
        "no_clear_difference", "inconclusive", 0, 2)


def test_both_gates_ask_for_the_same_runs_and_those_do_decide(runs):
    rates = (100, 110, 90)
    a, b = runs("a", *rates), runs("b", *rates)
    first = rate_check("--baseline", a, b, status=3)["baseline"]
    assert first == json.loads(presentscope("compare", "--json", a, b).stdout)["figures"]["fps"]
    more = (rates * 30)[:3 + first["more_runs_b"]]
    assert rate_check("--baseline", runs("c", *more), runs("d", *more))["result"] == "passed"


def test_a_pass_is_no_clear_difference_only_where_compare_says_so(runs):
    a, b = runs("a", 100, 104, 96), runs("b", 101, 105, 97)
    rate = rate_check("--baseline", a, b)
    assert rate["baseline"]["verdict"] == "inconclusive"
    assert rate["text"].endswith(": not clearly worse")
    steady_runs = runs("c", 100, 100.1, 100.2), runs("d", 100.2, 100, 100.1)
    assert rate_check("--baseline", *steady_runs)["text"].endswith(": no clear difference")


@pytest.mark.parametrize("gate", GATES)
def test_a_rate_that_is_far_lower_but_not_proved_so_is_not_green(runs, gate):
    presentscope(*gate, runs("a", 119, 99, 123), runs("b", 92, 76, 95), status=3)


@pytest.mark.parametrize("gate", GATES)
def test_a_clear_loss_within_the_tolerance_passes(runs, gate):
    a, b = runs("a", 100, 100.1, 100.2), runs("b", 98, 98.1, 98.2)
    presentscope(*gate, a, b)
    presentscope(*gate, a, b, "--tolerance", 1, status=1)


@pytest.mark.parametrize("gate", GATES)
def test_a_worse_run_does_not_excuse_the_others_by_varying(log, tmp_path, gate):
    for name, tails in {"a": (10, 10, 10), "b": (13, 13, 13), "c": (13, 13, 40)}.items():
        (tmp_path / name).mkdir()
        for i, tail in enumerate(tails):
            log(from_frame_times(([10] * 49 + [tail]) * 20), f"{name}/{i}")
    presentscope(*gate, tmp_path / "a", tmp_path / "b", status=1)
    presentscope(*gate, tmp_path / "a", tmp_path / "c", status=1)


@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("work", ["cpu", "gpu"])
def test_more_work_under_a_cap_fails(log, gate, work):
    light, heavy = (log(Model(**{"cpu": 2, "gpu": 2, work: ms}, images=4).lines(), f"{ms}ms")
                    for ms in (2, 12))
    assert window(heavy)["fps"]["presented"] == pytest.approx(60, abs=1)
    done = presentscope(*gate, light, heavy, status=1)
    assert re.search("(FAIL|failed:.*) +Mean " + ("app" if work == "cpu" else "GPU") + " time",
                     done.stdout + done.stderr)


def test_so_does_more_work_under_the_apps_own_cap(log):
    def run(work_ms):
        *lines, end = from_frame_times([20] * 200)
        tallies = [{"type": "system", "time_ns": START + second * 1000 * MS, "span_ns": 1000 * MS,
                    "presents": 50, "threads": [thread(running_ns=50 * work_ms * MS)]}
                   for second in range(1, 5)]
        return log([*lines, *tallies, end], f"{work_ms}ms")

    presentscope("check", "--baseline", run(2), run(2))
    assert "FAIL Busiest thread" in words("check", "--baseline", run(2), run(16), status=1)


@pytest.mark.parametrize("count", [1, 3])
def test_a_longer_storm_is_not_green(log, tmp_path, count):
    for storm in (4, 8):
        (tmp_path / str(storm)).mkdir()
        for i in range(count):
            log(from_frame_times([16.667] * 1800 + [100] * storm + [16.667] * 1800), f"{storm}/{i}")
    assert presentscope("check", "--baseline", tmp_path / "4", tmp_path / "8",
                        status=None).returncode in (1, 3)
    presentscope("check", "--baseline", tmp_path / "8", tmp_path / "4")


@pytest.mark.parametrize("ended, status", [("exit", 0), ("stopped", 0), ("crash", 1), ("hang", 1),
                                           ("killed", 3), ("limit", 3), ("unknown", 3)])
def test_how_a_run_ended_counts(log, ended, status):
    whole = log(steady(100, "a"), "whole")
    path = log([*steady(100, "b", version="0.2")[:-1], {"type": "end", "ended": ended}])
    presentscope("check", "--min-fps=50", path, status=status)
    presentscope("check", "--min-fps=200", "--allow-inconclusive", path, status=1)
    presentscope("check", "--complete", path, status=min(status, 1))
    for gate in GATES:
        presentscope(*gate, whole, path, status=status)
        presentscope(*gate, path, whole, status=3 if status else 0)


@pytest.mark.parametrize("gate", GATES)
def test_a_crash_does_not_get_away_by_being_early(runs, gate):
    base, new = runs("base", 100, 100, 100), runs("new", 100, 100, 100)
    write(new / "3.jsonl", [*steady(100, "x")[:30], {"type": "outcome", "ended": "crash"}])
    presentscope(*gate, base, new, status=1)


def test_no_interval_goes_below_nothing(log):
    wild = log(from_frame_times([10] * 150 + [400] * 3 + [10] * 150), "wild")
    calm = log(from_frame_times([10] * 300), "calm")
    for pair in (wild, calm), (calm, wild):
        found = json.loads(presentscope("compare", "--json", *pair).stdout)["figures"]
        assert min(figure.get("low_percent", 0) for figure in found.values()) == -100


@pytest.mark.parametrize("budget, enough", [
    ("--min-fps=50", 10), ("--max-latency-p95=30", 20), ("--max-latency-p99=30", 100),
    ("--max-frame-time-p99=20", 101), ("--min-low-1=50", 101), ("--min-low-0.1=50", 1001)])
def test_too_few_frames_can_break_a_budget_but_not_keep_it(log, budget, enough):
    presentscope("check", budget, log(from_frame_times([10] * (enough - 1))))
    assert "from only" in words("check", budget, log(from_frame_times([10] * (enough - 2))),
                                status=3)
    presentscope("check", budget, log(from_frame_times([50], 60)), status=1)


def test_so_can_a_latency_that_few_frames_have(log):
    whole = log(from_frame_times([10] * 599), "whole")
    thin = log(forget(from_frame_times([10] * 599), range(6, 600)))
    assert "20.000 ms, from only 6 of 600 frames" in words("check", "--max-latency-p99=30", thin,
                                                           status=3)
    presentscope("check", "--max-latency-p99=10", thin, status=1)
    thin = log(forget(from_frame_times([10] * 599), range(0, 600, 3)))
    for gate in GATES:
        done = presentscope(*gate, whole, thin, status=3)
        assert "from only 400 of 600 frames" in done.stdout + done.stderr


def test_a_latency_that_one_side_lacks_or_ends_elsewhere_is_not_green(log):
    def run(name, stage="pixel_out", **model):
        return log((line | {"display_stage": stage} if "display_stage" in line else line
                    for line in Model(**model).lines()), name)

    whole, blind = run("whole"), run("blind", without=NO_DISPLAY)
    for pair in (whole, blind), (blind, whole), (whole, run("early", "dequeued")):
        said = presentscope("compare", "--fail-if-worse", *pair, status=3).stderr
        assert re.search("inconclusive: .*: Mean latency", said)
    presentscope("compare", "--fail-if-worse", blind, blind)


def test_a_run_that_left_no_log_is_not_green(runs):
    folder = runs("logs", 100)
    presentscope("run", "--dir", folder, "true")
    assert "wrote no log" in presentscope("check", "--min-fps=50", folder, status=2).stderr


def test_a_log_without_its_end_is_not_green(log):
    whole, cut = log(steady(100, "a"), "whole"), log(steady(100, "b")[:-1])
    assert "The log has no end" in words("check", "--min-fps=50", cut, status=3)
    presentscope("check", "--min-fps=200", cut, status=1)
    presentscope("check", "--min-fps=50", "--to=2", cut)
    presentscope("check", "--min-fps=50", "--to=-1", cut, status=3)
    for gate in GATES:
        presentscope(*gate, whole, cut, status=3)
        presentscope(*gate, cut, whole, status=3)


def test_one_bad_run_cannot_hide_among_good_ones(runs):
    found = checked("--baseline", runs("a", 100, 100.5, 101), "--all", runs("b", 100, 101, 60),
                    status=1)
    assert {c["log"].split("/")[-1] for c in found["checks"] if c["result"] == "failed"} == {
        "2.jsonl"}


def test_several_logs_and_what_a_folder_leaves_out(runs):
    folder = runs("logs", 30, 100, 100)
    assert "leaving out 2 others; --all" in presentscope("summary", folder).stderr
    assert checked("--min-fps", 60, folder, status=1)["failed"] == 1
    for operands in (["--all", folder], sorted(folder.iterdir())):
        found = checked("--min-fps", 60, *operands, status=1)
        assert [c["result"] for c in found["checks"]] == ["failed", "passed", "passed"]
        lines = presentscope("summary", "--json", *operands).stdout.splitlines()
        assert [json.loads(line)["path"] for line in lines] == [c["log"] for c in found["checks"]]
        assert words("summary", "-v", *operands).count("game: 300 frames") == 3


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
    path = log(forget(Model(frames=1500).lines(), {*range(0, 1500, 7), 1498, 1499}))
    presentscope("check", "--min-low-0.1", 59, "--min-displayed-fps", 59.9, "--max-hitches", 0,
                 path)


@pytest.mark.parametrize("budget", ["--min-low-0.1=25", "--min-displayed-fps=55",
                                    "--max-hitches=0"])
def test_a_budget_must_hold_whatever_a_long_gap_hides(log, budget):
    path = log(forget(Model(frames=600).lines(), range(200, 380)))
    assert "but it may be" in words("check", budget, path, status=1)
    assert "No hitches were seen. For 3.0 s there is no display time." in window(path)["verdict"]
    presentscope("check", budget, "--to", 3, "--allow-inconclusive", path)


def test_a_stray_log_does_not_turn_a_figure_off(runs, log):
    base, slow = runs("base", 60, 60, 60), runs("slow", 20)
    write(base / "launcher.jsonl", from_frame_times([]))
    for gate in GATES:
        assert "launcher.jsonl: with 1 frame in 0.0 s, it is far shorter" in presentscope(
            *gate, base, slow, status=1).stderr
        presentscope(*gate, base, base / "0.jsonl")
        presentscope(*gate, base / "0.jsonl", base, status=3)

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
    *lines, end = from_frame_times([16.667] * 599)
    path = log([*lines, {"type": "lost", "swapchain": 1, "count": count}, end])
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
    found = checked("--baseline", whole, part, status=3)["checks"]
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


def test_short_hitches_can_be_left_out(log):
    path = log(from_frame_times([10] * 200 + [30] + [10] * 200 + [80] + [10] * 200))
    for length, count, lost in (0, 2, 90), (50, 1, 70), (81, 0, 0):
        found = checked("--hitch-length", length, "--max-hitches=9", "--max-hitch-time=99", path)
        assert [check["value"] for check in found["checks"]] == [count, lost]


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
    assert checked(f"--max-hitches-{cause}=0", path, status=3)["result"] == "inconclusive"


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
    found = checked("--baseline", whole, partial, status=3)["checks"]
    assert {c["name"]: c["result"] for c in found}["gpu_time_mean_ms"] == "inconclusive"
