"""Groups of runs, their names, and compare's tables."""
import csv
import io
import json
import math
import statistics

import pytest
from pytest import approx

from cli.command import presentscope, words
from cli.synthetic import steady, write


@pytest.fixture
def make(tmp_path):
    def log(name, fps=100, label=None, **facts):
        facts["settings"] = {"label": label, **facts.get("settings", {})}
        (tmp_path / name).parent.mkdir(exist_ok=True)
        return write(tmp_path / f"{name}.jsonl", steady(fps, seed=name, **facts))
    return log


@pytest.fixture
def three_groups(make, tmp_path):
    rates = {"old": (100, 101, 102), "new": (80, 81, 82), "newer": (150, 151, 152)}
    for group, values in rates.items():
        for fps in values:
            make(f"{group}/{fps}", fps)
    return [tmp_path / group for group in rates]


def groups(*arguments):
    return json.loads(presentscope("compare", "--json", *arguments).stdout)["groups"]


def names(*arguments):
    return [group["name"] for group in groups(*arguments)]


def test_each_group_stands_against_the_first(three_groups):
    old, new, newer = three_groups
    found = groups(old, "--vs", *sorted(new.iterdir()), "--vs", newer)
    assert found == groups(old, new, newer)
    assert [run["values"]["fps"] for run in found[1]["runs"]] == approx([80, 81, 82], rel=0.001)
    assert [group["means"]["fps"] for group in found] == approx([101, 81, 151], rel=0.001)
    assert [group["figures"]["fps"]["percent"] for group in found[1:]] == approx(
        [-19.8, 49.5], abs=0.1)
    assert [group.get("verdict") for group in found] == [None, "worse", "better"]
    presentscope("compare", "--fail-if-worse", old, newer, new, status=1)
    presentscope("compare", "--fail-if-worse", new, old, newer)


@pytest.mark.parametrize("count", [2, 3])
def test_the_interval_is_students_on_logarithms(three_groups, count):
    """Of the weights 8 + 4 + 8, the rate has 8; a third group halves its share of the 5%."""
    tail = 0.05 * 8 / 20 / (count - 1) / 2
    root = math.sqrt(4 * tail * (1 - tail))
    t = 2 * math.sqrt(math.cos(math.acos(root) / 3) / root - 1)  # exact for 4 degrees of freedom
    a, b = groups(*three_groups[:count])[:2]
    spread = statistics.mean(statistics.variance(math.log(r["values"]["fps"]) for r in g["runs"])
                             for g in (a, b))
    low = b["means"]["fps"] * math.exp(-t * math.sqrt(spread * 2 / 3)) - a["means"]["fps"]
    assert b["figures"]["fps"]["low"] == approx(low, abs=0.01)


def test_the_three_forms_hold_the_same_figures(three_groups):
    newer = groups(*three_groups)[2]
    mean, percent = newer["means"]["fps"], newer["figures"]["fps"]["percent"]
    text = words("compare", *three_groups)
    assert f"newer, mean {mean:.2f}" in text and f"{percent:+.1f}%" in text
    assert f"For newer against old: Better in presented rate ({percent:+.1f}%)" in text

    markdown = presentscope("compare", "--markdown", *three_groups).stdout
    assert f"\n| newer, mean | {mean:.2f} |" in markdown and f"| {percent:+.1f}% |" in markdown

    sheet = presentscope("compare", "--csv", *three_groups).stdout
    rows = [row for row in csv.DictReader(io.StringIO(sheet)) if row["group"] == "newer"]
    assert [row["row"] for row in rows] == [
        "run", "run", "run", "mean", "difference", "percent", "low_percent", "high_percent",
        "verdict"]
    assert [float(rows[i]["fps"]) for i in (3, 5)] == approx([mean, percent], abs=0.001)
    assert (rows[0]["log"], rows[8]["fps"]) == (newer["runs"][0]["path"], "better")


def test_logs_with_one_label_are_a_group(make, tmp_path):
    logs = [make(f"all/{i}", label=label) for i, label in enumerate(["on", "off", "on", "off"])]
    for operands in (logs, [tmp_path / "all"]):
        assert [[run["name"] for run in group["runs"]] for group in groups(*operands)] == [
            ["on #1", "on #2"], ["off #1", "off #2"]]
    assert names("--label", "x", "--label", "y", *logs) == ["x", "y"]
    assert "1 time for 2 groups" in presentscope("compare", "--label", "x", *logs, status=2).stderr


@pytest.mark.parametrize("facts, expected", [
    ([{"settings": {"gpu": True}}, {"settings": {"gpu": True, "max_queued": 1}}],
     ["default", "max_queued=1"]),
    ([{"settings": {"fps": 30}}, {"settings": {"fps": 60, "max_queued": 1}}, {}],
     ["fps=30", "fps=60, max_queued=1", "default"]),
    ([{"label": "mine", "settings": {"fps": 30}}, {"label": "yours"}], ["mine", "yours"]),
    ([{"app": "one", "kernel": "6.1"}, {"app": "two", "kernel": "6.2"}], ["one", "two"]),
    ([{"kernel": "6.1"}, {"kernel": "6.2"}], ["6.1", "6.2"]),
    ([{"cpu": "Zen", "settings": {"gpu": True}}, {"cpu": "Core"}], ["Zen", "Core"]),
    ([{"settings": {"gpu": True}}, {}], ["gpu", "default"]),
    ([{"settings": {"fps": "auto"}}, {"settings": {"present_mode": "mailbox"}}],
     ["fps=auto", "present_mode=mailbox"]),
    ([{}, {}], ["A", "B"]),
    ([{"label": "same"}, {"label": "same"}], ["same A", "same B"]),
])
def test_runs_are_named_by_what_differs(make, facts, expected):
    logs = [make(f"game-20260101-12000{i}-42", **f) for i, f in enumerate(facts)]
    assert names(*logs) == expected


def test_failing_that_by_their_files(make):
    assert names(make("before", cpu="Zen"), make("after", cpu="Core")) == ["before", "after"]


@pytest.mark.parametrize("ours, theirs, expected", [
    ("linux", "windows", ["linux", "windows"]),
    ("game-20260101-120000-42", "CapFrameX-game.exe-2026-01-01T120000",
     ["presentscope", "CapFrameX"])])
def test_another_tools_capture_is_not_named_by_our_settings(make, tmp_path, ours, theirs, expected):
    log = make(ours, cpu="AMD EPYC", settings={"gpu": True, "max_queued": 1})
    capture = tmp_path / f"{theirs}.json"
    capture.write_text(json.dumps({
        "Info": {"Comment": "Test", "Processor": "Core", "ProcessName": "game.exe"},
        "Runs": [{"CaptureData": {"TimeInSeconds": [i / 50 for i in range(300)],
                                  "MsBetweenPresents": [20] * 300}}]}))
    found = groups(log, capture)
    assert [group["name"] for group in found] == expected
    low = found[1]["figures"]["low_1_fps"]
    assert (low["verdict"], low["a"], low["b"]) == ("worse", approx(99, abs=0.2), approx(50))


def test_two_games_are_never_averaged(make, tmp_path):
    for i, app in enumerate(["one", "two"] * 2):
        make(f"all/{i}", label="high", app=app)
    assert names(tmp_path / "all") == ["high, one", "high, two"]
    for command in ("compare",), ("check", "--baseline"):
        assert "a mean of two games" in presentscope(*command, tmp_path / "all", make("other"),
                                                     status=2).stderr


def test_a_run_that_is_far_shorter_than_its_group_is_left_out(make, three_groups):
    old, new, _ = three_groups
    write(new / "cut.jsonl", [*steady(30, "cut")[:7], {"type": "end"}])
    make("new/slow", 8)
    done = presentscope("compare", "--json", old, new)
    assert "cut.jsonl: with 5 frames in 0.1 s, it is far shorter" in done.stderr
    assert len(json.loads(done.stdout)["groups"][1]["runs"]) == 4
    presentscope("report", "-o", "-", old, new)


def test_names_stay_text(make):
    hostile = ['=1+1;@A1,"x"', "<b>|[a](http://b) *c*\x1b[31m"]
    logs = [make(str(i), label=label) for i, label in enumerate(hostile)]
    rows = list(csv.reader(io.StringIO(presentscope("compare", "--csv", *logs).stdout)))
    assert rows[1][0] == "'=1+1;'@A1,\"x\"" and len(set(map(len, rows))) == 1
    assert r"| \<b\>\|\[a\](http\://b) \*c\*?\[31m |" in words("compare", "--markdown", *logs)
    assert "\x1b" not in words("compare", "--label", "\x1b[2J", "--label", "b", *logs)


def test_columns_line_up_in_any_script(make):
    lines = presentscope("compare", make("a", label="日本"), make("b", label="café")).stdout
    rows = [line for line in lines.splitlines() if line.startswith(("日本 ", "café "))]
    assert rows[0].index(".") + 2 == rows[1].index(".")


@pytest.mark.parametrize("line", ["--vs a a", "a a --vs", "a --vs --vs a", "--csv --json a a"])
def test_bad_usage(make, line):
    presentscope("compare", *(make("a") if word == "a" else word for word in line.split()),
                 status=2)
