"""The report of several runs, against `presentscope compare`."""
import json
import re

from cli.command import presentscope, window, words
from cli.synthetic import NO_DISPLAY, Model, write

WORDS = {"same": "no clear difference"}


def runs(folder, name, **model):
    return [write(folder / f"{name}{seed}.jsonl",
                  Model(frames=600, mailbox=True, seed=seed, **model).lines()) for seed in range(3)]


def check_tables(page, compared, printed):
    groups = compared["groups"]
    assert page.each(".answer", "node.innerText") == [group["answer"] for group in groups[1:]]
    for i, group in enumerate(groups[1:], 1):
        rows = page.rows(f".pair:nth-child({i}) tbody")
        assert len(rows) == len(group["figures"]) > 5
        for row, figure in zip(rows, group["figures"].values()):
            assert [float(word) for word in row[1:4]] == [
                round(figure[key], 2) for key in ("a", "b", "difference")]
            interval = (r"\S+% to \S+%|\S+ to \S+ [a-z ]+" if figure["low"] or figure["high"]
                        else "none on either side")
            assert row[5] in printed and re.fullmatch(interval, row[5])
            if "low_percent" in figure:
                assert row[5] == f"{figure['low_percent']:+.1f}% to {figure['high_percent']:+.1f}%"
            assert row[4] == "" or float(row[4][:-1]) == round(figure["percent"], 1)
            assert row[6].startswith(WORDS.get(figure["verdict"], figure["verdict"]))


def test_groups_are_compared_on_top_and_in_every_range(show, tmp_path):
    before, after = runs(tmp_path, "a", cpu=8), runs(tmp_path, "b", cpu=12)
    operands = [*before, "--vs", *after, "--vs", *runs(tmp_path, "c", cpu=8, gpu=3),
                "--label", "Old", "--label", "New", "--label", "Other", "--tolerance", "2"]
    page = show(*operands)
    assert page.is_on_screen(".answer") and page.text(".answer").startswith("Worse")
    assert page.each(".pair h2", "node.innerText") == ["New against Old", "Other against Old"]
    assert len(set(page.each("#latency-plot .line", "node.getAttribute('stroke')"))) == 3

    for flags, fragment in [((), ""), (("--from", 1, "--to", 3.5), "from=1&to=3.5")]:
        if fragment:
            page.go_to(fragment)
        check_tables(page, json.loads(presentscope("compare", "--json", *operands, *flags).stdout),
                     words("compare", *operands, *flags))
        for series in ("presented", "displayed"):
            each = [(found["fps"][series], *found["lows_fps"][series].values())
                    for found in (window(log, *flags) for log in after)]
            bars = page.each(f"#{series}-rates .rate", "node.lastChild.textContent")
            assert len(bars) == 9
            assert bars[3:6] == [f"{sum(values) / 3:.1f}" for values in zip(*each)]

    page.go_to("from=6&to=7")
    assert "cannot be compared" in page.text("#differences")
    assert "No frame lies in this range" in page.text("#run-table")


def test_runs_are_named_by_what_differs(show, tmp_path):
    def log(second, **settings):
        first, *rest = Model().lines()
        return write(tmp_path / f"game-20260101-12000{second}-42.jsonl",
                     [first | {"settings": settings}, *rest])

    page = show(log(1), log(2, max_queued=1))
    assert page.text(".pair h2") == "max_queued=1 against default"
    assert page.text("#latency-plot .legend").split() == ["default", "max_queued=1"]


def test_what_one_run_lacks_is_not_compared(show):
    page = show(Model().lines(), Model(without=NO_DISPLAY).lines())
    assert "Only one side measured these: Displayed rate, Mean latency" in page.text(".pair")
    assert "not comparable" in [row[-1] for row in page.rows(".pair tbody")]
    assert [row[3].endswith("fps (presented)") for row in page.rows("#run-table tbody")[::2]] == [
        False, True]
    assert page.text("#notes li").startswith("run1: None of the 300 frames")
    assert [len(page.each(f"#{plot}-plot .line", "0"))
            for plot in ("latency", "frame-time", "display-interval")] == [1, 2, 1]


def test_there_are_as_many_groups_as_colours(tmp_path):
    log = write(tmp_path / "run.jsonl", Model(frames=20).lines())
    assert "--vs" in presentscope("report", "-o", "-", *[log] * 9, status=2).stderr
    presentscope("report", "-o", "-", *[log] * 5, "--vs", *[log] * 5)
