"""The report, in Chromium."""
import os

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from cli.command import presentscope, window
from cli.synthetic import (NO_DISPLAY, Model, forget, frame, from_frame_times, header, swapchain,
                           write)

PLANTED = {100: ("cpu", 60), 250: ("compile", 120), 400: ("display", 40)}


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("--headless=new", "--disable-gpu", "--disable-dev-shm-usage",
                 "--disable-background-networking",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report of these logs; any error or blocked request in the page fails the test."""
    def open_report(*logs, width=1200, theme="light"):
        paths = [write(tmp_path / f"run{i}.jsonl", lines) for i, lines in enumerate(logs)]
        presentscope("report", "-o", tmp_path / "report.html", *paths)
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 2400, "deviceScaleFactor": 1, "mobile": False})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})
        browser.get((tmp_path / "report.html").as_uri())
        assert value(browser, "document.body.dataset.readyMs")
        return browser

    yield open_report
    assert browser.get_log("browser") == []


def value(page, expression):
    return page.execute_script(f"return {expression}")


def text(page, selector="body"):
    return value(page, f"document.querySelector('{selector}').innerText")


def views(page):
    return value(page, "timeline.plots.map((plot) => plot.graph.xAxisRange())")


def test_it_agrees_with_the_summary(show, tmp_path):
    page = show(Model(frames=500, planted=PLANTED).lines())
    figures = window(tmp_path / "run0.jsonl")
    assert text(page, ".verdict") == figures["verdict"]
    assert f"{figures['latency_ms']['p99']:.1f} ms" in text(page, ".tiles")
    assert f"Present queue {figures['budget_ms']['queue']:.2f} ms" in text(page, "#budget")
    assert "Simulated display" in text(page) and "Model GPU" in text(page, "#system")
    source = (tmp_path / "report.html").read_text()
    assert "Permission is hereby granted" in source and str(tmp_path) not in source


def test_one_spike_among_many_frames_is_drawn(show):
    lines = from_frame_times([2] * 30011 + [9] + [2] * 20000)
    lines[7777]["latency_ns"] = 31_000_000
    page = show(lines, width=400)
    drawn = value(page, "timeline.plots.map((plot) => plot.graph.rawData_.map((row) => row[1]))")
    assert [max(filter(None, values)) for values in drawn] == [31, 9]
    assert len(drawn[0]) < 2000
    assert value(page, "timeline.plots[1].graph.yAxisRange()[1]") > 9


def test_zoom_is_linked(show):
    page = show(Model(frames=600).lines())
    whole = views(page)
    plot = page.find_element(By.CLASS_NAME, "plot")
    ActionChains(page, duration=0).click_and_hold(plot).move_by_offset(100, 0).move_by_offset(
        100, 0).release().perform()
    first, second = views(page)
    assert first == second and 1.5 < first[1] - first[0] < 2.5
    page.find_element(By.ID, "zoom-out").click()
    assert views(page)[1][0] < first[0]
    page.find_element(By.ID, "reset").click()
    assert views(page) == whole


def test_a_click_on_a_hitch_shows_its_frames(show):
    page = show(Model(frames=500, planted=PLANTED).lines())
    rows = page.find_elements(By.CSS_SELECTOR, "#hitch-table tbody tr")
    assert len(rows) == 3 and "Pipeline compile: 120.00 ms" in value(
        page, "byId('pipeline').textContent")
    next(row for row in rows if "App CPU" in row.text).click()
    assert "the app worked" in text(page, "#pipeline-title")
    assert "100" in value(page, "[...document.querySelectorAll('#pipeline .strong')]"
                                ".map((node) => node.textContent)")
    assert len(page.find_elements(By.CSS_SELECTOR, "#pipeline line")) > 5
    assert 1 < views(page)[0][0] < 1.7 < views(page)[0][1] < 2.5


def test_refreshes_line_up_with_the_screen_for_a_hitch_between_presents(show):
    page = show(forget(Model(planted={100: ("recreation", 95)}).lines(), (98, 99)))
    lines, screens = (value(page, f"[...document.querySelectorAll(`#pipeline {selector}`)]"
                                  f".map((node) => Math.round(node.getAttribute('{edge}') * 100))")
                      for selector, edge in (("line", "x1"), ('[fill="var(--screen)"]', "x")))
    assert screens and all(min(abs(x - line) for line in lines) <= 1 for x in screens)


def test_several_logs_overlay(show):
    page = show(Model().lines(), Model(images=2).lines(), Model(without=NO_DISPLAY).lines())
    assert value(page, "timeline.plots.map((plot) => plot.graph.getColors().length)") == [2, 3, 2]
    assert len(page.find_elements(By.CLASS_NAME, "verdict")) == 3


def test_dark_and_light(show):
    def brightness():
        return value(page, "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))")

    page = show(Model().lines(), theme="dark")
    assert brightness() < 40
    page.find_element(By.ID, "theme").click()
    assert brightness() > 220


def test_phone_width(show):
    page = show(Model(frames=500, planted=PLANTED).lines(), Model().lines(), width=360)
    assert value(page, "document.documentElement.scrollWidth") <= 360


def test_names_stay_text(show):
    name = "</script><!--<img src=x onerror=alert(1)>&amp;\u2028@DATA@"
    page = show([header(app=name, cpu=name), swapchain(gpu=name, reason=name), frame(0, 0),
                 frame(1, 9)], from_frame_times([10]))
    assert text(page, "h1").startswith("</script><!--<img src=x onerror=alert(1)>&amp;")
    assert not page.find_elements(By.TAG_NAME, "img")


@pytest.mark.parametrize("lines", [1, 2, 3, 4, 101])
@pytest.mark.parametrize("latency", [20, None])
def test_short_logs(show, lines, latency):
    page = show(from_frame_times([10] * 99, latency)[:lines])
    assert not any(word in value(page, "document.querySelector('main').innerHTML")
                   for word in ("NaN", "undefined", "Infinity", "null"))


def test_without_the_plotting_library(show, browser):
    script = browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {
        "source": "Object.defineProperty(window, 'Dygraph', {set() {}})"})
    try:
        page = show(Model(frames=500, planted=PLANTED).lines())
    finally:
        browser.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", script)
    page.find_element(By.CSS_SELECTOR, "#hitch-table tbody tr").click()
    assert "built without dygraphs" in text(page, "#timeline")
    assert len(page.find_elements(By.TAG_NAME, "svg")) == 5
