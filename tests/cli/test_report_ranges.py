"""Choosing a range or a hitch in the report, by mouse, finger, keyboard and address."""
import re

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.actions import interaction
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

from cli.command import ROOT, presentscope, window
from cli.synthetic import (MS, NO_DISPLAY, NO_READY, Model, forget, frame, from_frame_times,
                           swapchain, write)

PLANTED = {100: ("cpu", 60), 250: ("compile", 120), 400: ("display", 40)}


def with_a_loading_screen():
    return Model(frames=600, planted=PLANTED | {i: ("cpu", 90) for i in range(5, 15)}).lines()


def with_everything_odd():
    """Lost and unknown frames, recreations, pacing, a long freeze, a second window and no end;
    estimates, scanout and tearing; and an engine whose vsync is overridden."""
    planted = {150: ("recreation", 80), 260: ("cpu", 2500), 320: ("limiter", 50), 380: ("gpu", 70)}
    lines = []
    for line in forget(Model(frames=500, planted=planted).lines(), range(60, 90)):
        if line["type"] == "header":
            line |= {"engine": "DXVK"}
        if line["type"] == "swapchain":
            line |= {"reason": "né pas", "create_begin_ns": 5, "create_end_ns": 5 + 3 * MS,
                     "present_mode": "mailbox", "app_present_mode": "fifo"}
        if line["type"] == "frame" and line["frame"] % 7 == 0:
            line |= {"estimate": "copy", "scanout": "copied", "torn": line["frame"] % 2 == 0}
        if line["type"] == "frame" and line["status"] == "unknown":
            line |= {"reason": "no answer"}
        if line["type"] == "frame" and line["frame"] in (120, 349):
            line = {"type": "lost", "swapchain": line["swapchain"], "count": 1, "reason": "full"}
        if "pixel_out_ns" in line:
            line |= {"target_ns": line["pixel_out_ns"] - line["frame"] % 12 * MS}
        lines.append(line)
    return lines[:-1] + [swapchain(9), frame(0, 5, swapchain=9), frame(1, 15, swapchain=9)]


def check_agreement(page, log, *flags):
    """Everything that `summary --json` says of the window, and how the page shows it."""
    expected = window(log, *flags)
    hitches = expected.get("hitches", {}).pop("list", [])
    run = page.value("state.view.runs[0]")
    assert run["window"] == expected
    assert run["hitch_times_s"] == [hitch["time_s"] for hitch in hitches]

    assert page.text(".verdict") == expected["verdict"]
    assert f"{expected['frames']:,} frames" in page.text("#length")
    assert ["Frame time", *(f"{expected['frame_time_ms'][key]:.2f}" for key in (
        "mean", "p50", "p95", "p99", "max"))] in page.rows("#figure-table")
    assert sorted(row[-1].lower() for row in page.rows("#hitch-table tbody")) == sorted(
        hitch["evidence"].lower() for hitch in hitches)
    for part in expected.get("budget_ms", {}).values():
        assert f"{part:.2f} ms" in page.text("#budget")
    assert page.value("state.view.frame_time_ms.runs[0].curve.at(-1).ms") == (
        expected["frame_time_ms"]["max"])


@pytest.mark.parametrize("lines, flags", [
    (with_a_loading_screen, ()),
    (with_everything_odd, ("--lows", "integral")),
    (lambda: Model(frames=600, planted={i: ("compile", 200) for i in range(70, 110)}).lines(), ()),
    (lambda: Model(frames=3000, mailbox=True, without=NO_READY, planted=PLANTED).lines(), ()),
    (lambda: Model(frames=600, without=NO_DISPLAY, planted=PLANTED).lines(),
     ("--lows", "capframex")),
], ids=["loading", "odd", "storm", "mailbox", "no-display"])
def test_every_figure_agrees_with_the_summary_of_the_range(show, tmp_path, lines, flags):
    page = show(lines(), *flags)
    for start, end in [(1.5, 9), (0, 1.2), (1.05, 1.6), (2.581, 8.3), (0.95, 1.02), (3, 99)]:
        page.go_to(f"from={start}&to={end}")
        check_agreement(page, tmp_path / "run0.jsonl", "--from", start, "--to", end, *flags)
    page.click("#show-all")
    check_agreement(page, tmp_path / "run0.jsonl", *flags)
    assert page.address() == {}


def test_a_real_log_and_a_range_within_a_part(show, tmp_path):
    log = ROOT / "tests/cli/vkcube-format-1.jsonl"
    check_agreement(show(log, fragment="#from=0.2&to=0.7"), log, "--from", 0.2, "--to", 0.7)
    page = show(with_everything_odd(), "--from", "1", "--to", "9", fragment="#from=2&to=50")
    check_agreement(page, tmp_path / "run0.jsonl", "--from", 2, "--to", 9)


@pytest.mark.parametrize("tool", ["presentmon", "mangohud"])
def test_other_tools_captures_agree_too(show, tmp_path, tool):
    capture = tmp_path / "capture.csv"
    presentscope("export", "--format", tool, "-o", capture,
                 write(tmp_path / "log.jsonl", with_a_loading_screen()))
    page = show(capture, fragment="#from=1.5&to=9")
    check_agreement(page, capture, "--from", 1.5, "--to", 9)
    assert ["Captured", f"by {tool}"] in [[row[0], row[1].lower()] for row in page.rows("#system")]


def axes(page):
    """The labels under each plot, with their places."""
    return page.each(".plot svg", "[...node.querySelectorAll('text')].filter((text) => "
                     "text.textContent.endsWith(' s')).map((text) => text.outerHTML).join()")


def test_a_drag_zooms_and_with_shift_pans_every_plot(show, tmp_path):
    page = show(with_a_loading_screen())
    plot = page.find("#latency-plot .drawing")
    page.actions().click_and_hold(plot).move_by_offset(100, 0).move_by_offset(
        100, 0).release().perform()
    zoomed, before = page.settle().address(), axes(page)
    assert 2 < zoomed["to"] - zoomed["from"] < 2.5 and before[0] == before[1]
    assert f"{zoomed['from']:g} s to {zoomed['to']:g} s" in page.text("#status")

    page.actions().key_down(Keys.SHIFT).click_and_hold(plot).move_by_offset(200, 0).perform()
    assert page.wait(lambda: axes(page)[0] != before[0]) and len(set(axes(page))) == 1
    page.actions().release().key_up(Keys.SHIFT).perform()
    panned = page.settle().address()
    assert 0.4 < zoomed["from"] - panned["from"] < 0.5
    assert zoomed["from"] - panned["from"] == pytest.approx(zoomed["to"] - panned["to"], abs=0.002)
    check_agreement(page, tmp_path / "run0.jsonl", "--from", panned["from"], "--to", panned["to"])

    assert page.click("#zoom-out").address()["from"] < panned["from"]
    assert page.click("#reset").address() == {}
    assert page.click("#zoom-in").address()
    page.actions().double_click(page.find("#latency-plot .drawing")).perform()
    assert page.settle().address() == {}


def test_a_finger_zooms(show):
    page = show(with_a_loading_screen())
    touch = ActionBuilder(page.driver, mouse=PointerInput(interaction.POINTER_TOUCH, "finger"),
                          duration=0)
    touch.pointer_action.move_to(page.find("#frame-time-plot .drawing")).pointer_down().move_by(
        100, 0).move_by(100, 0).pointer_up()
    touch.perform()
    chosen = page.wait(page.address)
    assert 2 < chosen["to"] - chosen["from"] < 2.5


def test_a_range_can_be_typed(show):
    page = show(with_a_loading_screen())
    for field, seconds in (("#to", "2.5"), ("#from", "1.5")):
        page.find(field).send_keys(Keys.CONTROL, "a")
        page.press(seconds, Keys.ENTER)
    assert page.settle().address() == {"from": 1.5, "to": 2.5}


def test_the_address_keeps_the_range_and_the_hitch(show, tmp_path):
    page = show(Model(frames=500).lines(), Model(frames=500, planted=PLANTED).lines())
    page.go_to("from=1&to=6").click("#hitch-table tbody tr:nth-child(2)")
    title, plots = page.text("#pipeline h3"), axes(page)
    assert "ran for" in title

    page.open(tmp_path / "report.html", page.value("location.hash"))
    assert (page.text("#pipeline h3"), axes(page)) == (title, plots)
    assert "App CPU" in page.text("#hitch-table .chosen")


def test_choosing_a_hitch_moves_no_plot_out_of_sight(show):
    page = show(Model(frames=500, planted=PLANTED).lines())
    plots = axes(page)
    page.click("#hitch-table tbody tr:nth-child(2)")
    assert axes(page) == plots and "ran for" in page.text("#pipeline h3")
    assert page.each("#latency-plot .chosen", "Number(node.dataset.time)") == [
        page.address()["hitch"]]

    chosen = page.click("#zoom-to-hitch").address()
    assert chosen["from"] < chosen["hitch"] < chosen["to"] < chosen["from"] + 2.1
    assert page.is_on_screen("#latency-plot") and page.is_on_screen("#frame-time-plot")


def test_every_hitch_has_a_marker_that_can_be_clicked(show):
    times = [time for i in range(300) for time in [10] * 19 + [30 + i / 10]]
    page = show(from_frame_times(times + [10] * 20))
    assert "The 200 longest of 300" in page.text("#hitch-count")
    assert min(page.each("#latency-plot .marker", "Number(node.dataset.time)")) < 1

    page.actions().move_to_element(page.find("#frame-time-plot .marker")).click().perform()
    time = page.settle().address()["hitch"]
    assert time < 1 and f"At {time:.2f} s" in page.text("#pipeline h3")
    assert page.is_on_screen("#pipeline") and not page.each("#hitch-table .chosen", "0")
    assert page.click("#next-hitch").address()["hitch"] == pytest.approx(time + 0.22, abs=0.001)
    assert len(page.go_to("from=0&to=11.2").each("#latency-plot .marker", "0")) == 50


def test_tab_reaches_everything_and_leaves_the_page(show):
    page = show(Model(frames=500, planted=PLANTED).lines(), Model().lines(),
                fragment="#from=1&to=8")
    page.value("window.controls = [...document.querySelectorAll('button, input, select, summary')]"
               ".filter((node) => node.tabIndex === 0 && node.checkVisibility())")
    page.value("document.body.append(html('button', {id: 'beyond'}, 'beyond the page'))")
    visited = []
    while page.value("document.activeElement.id") != "beyond":
        page.actions().send_keys(Keys.TAB).perform()
        visited.append(page.value("controls.indexOf(document.activeElement)"))
        assert len(visited) < 50, "the keyboard is trapped"
    assert [index for index in visited if index >= 0] == list(range(26))
    assert page.value("controls.length") == 26


def test_keys_choose_hitches_and_their_steps_are_text(show):
    page = show(Model(frames=500, planted=PLANTED).lines())
    page.value("byId('frame-time-plot').querySelector('.save').focus()")
    assert "120.0" in page.press(Keys.TAB, Keys.ENTER).text("#step-table")
    assert "ran for" in page.press(Keys.DOWN).text("#pipeline h3")
    assert "finished frame" in page.press(Keys.END).text("#pipeline h3")
    assert page.press(Keys.TAB).value("document.activeElement.id") == "previous-hitch"


def test_without_the_engine_it_says_what_the_figures_are_of(show, tmp_path):
    page, report = show(with_a_loading_screen()), tmp_path / "report.html"
    verdict, plots = page.text(".verdict"), axes(page)
    report.write_text(re.sub(r'<div hidden class="(engine|pack)".*', "", report.read_text()))
    page.open(report, "#from=2&to=9").click("#hitch-table tbody tr:nth-child(2)")
    assert "still for the whole report" in page.text("#status")
    assert page.text(".verdict") == verdict and axes(page) != plots
    assert page.each("#hitch-table tbody tr", "node.className")[1] == "chosen"
