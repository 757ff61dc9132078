"""What the report of one run says and draws, and the command that writes it."""
import base64
import itertools
import math
import re
import resource
import signal
import subprocess

import pytest
from PIL import Image

from cli.command import presentscope, window, words
from cli.synthetic import (HZ_60, MS, NO_DISPLAY, NO_GPU, NO_READY, START, Model, forget, frame,
                           from_frame_times, header, swapchain, write)

PLANTED = {100: ("cpu", 60), 250: ("compile", 120), 400: ("display", 40)}


def tiles(page):
    return dict(page.each(".tile", "[node.children[0].innerText, node.children[1].innerText]"))


def strokes(page, plot):
    """The x of each point in each unbroken stretch of the plot's first line."""
    return [[float(x) for x in re.findall(r"(?:^|H)([\d.]+)", stretch)]
            for stretch in page.each(f"{plot} .line", "node.getAttribute('d')")[0].split("M")[1:]]


def test_it_agrees_with_the_summary_and_with_itself(show, tmp_path):
    page = show(Model(frames=500, planted=PLANTED | {499: ("display", 100)}).lines())
    figures = window(tmp_path / "run0.jsonl")
    shown = tiles(page)
    assert page.text(".verdict") == figures["verdict"]
    assert shown["Presented rate"] != shown["Displayed rate"]
    assert f"at {shown['Presented rate']} fps" in page.text(".verdict")
    assert shown["p99 latency"] == f"{figures['latency_ms']['p99']:.1f}"
    assert f"Present queue {figures['budget_ms']['queue']:.2f} ms" in page.text("#budget")
    assert f"then {figures['latency_ms']['mean']:.2f} ms of latency" in page.text("#budget")
    assert "Simulated display" in page.text() and "Model GPU" in page.text("#system")


def test_an_exact_half_is_rounded_as_in_the_sentence(show):
    page = show(from_frame_times([32] * 50))
    assert tiles(page)["Presented rate"] == "31.2" and "31.2 fps" in page.text(".verdict")


@pytest.mark.parametrize("without", [(), NO_GPU, NO_READY])
def test_the_evidence_for_a_hitch_is_in_its_table_of_steps(show, without):
    causes = ("cpu", "compile", "gpu", "display", "limiter", "recreation")
    planted = {100 * i: (cause, 70 + i) for i, cause in enumerate(causes, 1)}
    page = show(Model(frames=700, planted=planted, without=without, fenced=True).lines())
    seen = set()
    for _ in causes:
        title = page.click("#next-hitch").text("#pipeline h3")
        measured, = re.findall(r"([\d.]+) ms", title.split(";")[0])
        assert measured in page.each("#step-table b", "node.innerText"), title
        seen.add(title)
    assert len(seen) == len(causes)


def test_refreshes_line_up_with_the_screen_for_a_hitch_between_presents(show):
    page = show(forget(Model(planted={100: ("recreation", 95)}).lines(), (98, 99)))
    lines = page.each("#pipeline line", "Number(node.getAttribute('x1'))")
    screens = page.each('#pipeline [fill="var(--screen)"]', "Number(node.getAttribute('x'))")
    assert screens and all(min(abs(x - line) for line in lines) < 0.02 for x in screens)


def test_one_spike_among_many_frames_is_drawn(show):
    lines = from_frame_times([2] * 13011 + [9] + [2] * 7000)
    lines[7777]["latency_ns"] = 21_500_000
    page = show(lines)
    drawn = page.value("PLOTS.slice(0, 2).map((plot) => plot.series[0].points)")
    assert [max(value or 0 for _, value in points) for points in drawn] == [21.5, 9]
    assert len(drawn[0]) <= 2002


def test_unknown_frames_leave_a_gap_and_are_explained_once(show):
    page = show(line | {"reason": "the driver's queue was full"}
                if line.get("status") == "unknown" else line
                for line in forget(Model(frames=400).lines(), range(200, 300)))
    (*_, before), (after, *_) = strokes(page, "#latency-plot")
    assert 0.22 < (after - before) / page.find("#latency-plot").size["width"] < 0.26
    assert len(strokes(page, "#frame-time-plot")) == 1
    assert "100 of 400 frames (25.0%) have no display time. For the first," in page.text("#notes")
    assert page.text("#notes").count("the driver's queue was full") == 1


def test_a_note_with_the_same_reason_as_the_unknown_frames_stays(show):
    lines = [line | {"reason": "out of memory"} if line.get("status") == "unknown" else line
             for line in forget(from_frame_times([10] * 200), range(50, 100))]
    lines[150] = {"type": "lost", "swapchain": 1, "count": 1, "reason": "out of memory"}
    assert "lost from the log: out of memory" in show(lines).text("#notes")


def test_the_lows_are_the_summary_s_with_its_doubts(show, tmp_path):
    page = show(Model(frames=2000, mailbox=True).lines())
    for end, doubt in [(0.05, "either"), (3, "the 0.1%")]:
        lows = dict(page.go_to(f"to={end}").rows("#system"))["Lows"]
        assert lows.endswith(f"too few frames to trust {doubt}")
        assert lows in words("summary", "-v", "--to", end, tmp_path / "run0.jsonl")
        assert ("too few frames" in page.text(".tiles")) == (doubt == "either")
    # So many frames take no time that the 1% low is infinite.
    assert "undefined" not in show(from_frame_times([0] * 200 + [5])).text()


def test_a_run_that_showed_nothing_has_no_lows_and_no_word_on_smoothness(show):
    page = show(line | {"status": "discarded"} if line["type"] == "frame" else line
                for line in from_frame_times([10] * 200, None))
    assert list(tiles(page)) == ["Presented rate", "Discarded"]
    assert "Lows" not in page.text("#system")
    assert page.text("#hitch-count") == "No frame reached the screen."


def test_a_slow_start_and_a_display_out_of_step_are_told_as_in_the_summary(show):
    lines = from_frame_times([300, 200, 250, 100] + [26] * 200)
    lines.insert(2, {"type": "refresh", "swapchain": 1, "duration_ns": HZ_60})
    page = show(lines)
    assert page.text("#hitch-count") == "None were found after start-up."
    assert dict(page.rows("#system"))["Refresh"] == (
        "60.00 Hz is reported, but most frames do not come in step with it")


def test_an_estimate_is_called_one_in_the_table_and_in_pictures(show):
    page = show(line | {"estimate": "copy"} if line["type"] == "frame" else line
                for line in Model(frames=50).lines())
    assert page.rows("#figure-table tbody")[0][0] == "Latency (estimate)"
    assert page.each("figure:not([hidden])",
                     "compose(node, charts.get(node)).textContent.includes('times are estimates')"
                     " && node.id") == [
        "latency-plot", "frame-time-plot", "pipeline", "budget-bars", "latency-histogram",
        "latency-percentiles", False, False]


def test_a_label_is_shown_without_an_app_too(show):
    lines = [header(app=None), *from_frame_times([10] * 20)[1:]]
    assert show(lines, "--label", "Mine").text("#length").startswith("Mine · 21 frames")
    assert show(lines).text("#length").startswith("21 frames")


def test_a_part_between_settings_keeps_its_frames_and_a_cut_list_says_so(show):
    lines = from_frame_times([10.007] * 299)
    lines[2:2] = [{"type": "setting", "time_ns": START + at * MS, "name": "fps", "value": at}
                  for at in (795, 2005)]
    lines[2:2] = [{"type": "mark", "time_ns": START + at * MS, "text": "lap"} for at in range(201)]
    page = show(lines)
    frames = page.rows("#segment-table tbody")[1][2]
    assert page.click("#segment-table tr:nth-child(2) button").text("#length").count(
        f"{frames} frames")
    assert "The first 200 of 201 marks" in page.text("#marks")


def test_discarded_frames_leave_no_gap(show):
    page = show(Model(mailbox=True).lines())
    assert float(tiles(page)["Discarded"]) > 50 and len(strokes(page, "#latency-plot")) == 1


def test_what_no_run_measured_is_said_once(show):
    runs = [[header(), swapchain(source="none", display_stage=None, reason="no extension")]
            + from_frame_times([10] * (99 + i), None)[2:] for i in range(6)]
    page = show(*runs[:3], "--vs", *runs[3:])
    assert page.each("#notes li", "node.innerText.includes('display time')").count(True) == 1
    assert "None of the 615 frames" in page.text("#notes") and "no extension" in page.text("#notes")
    assert page.rows("#run-table")[0] == ["Run", "Presented rate", "1% low", "Hitches"]
    assert "not measured" not in page.text("#comparison")
    assert list(tiles(show(runs[0]))) == ["Presented rate", "1% low", "Hitches"]


def test_a_sampled_log_has_only_its_mean(show, tmp_path):
    sampled = tmp_path / "sampled.csv"
    sampled.write_text("fps,frametime,elapsed\n" + "".join(
        f"50,20,{i * 100_000_000}\n" for i in range(1, 40)))
    page = show(sampled)
    assert tiles(page) == {"Presented rate": "50.0"} and "sampled" in page.text(".verdict")
    page = show(Model().lines(), sampled, fragment="#from=1&to=2")
    assert page.each("#presented-rates .rate", "node.textContent")[3:] == ["Average50.0"]
    assert "does not follow the range" in page.text("#notes")


def test_every_chart_saves_as_a_picture(show):
    page = show(Model(planted=PLANTED).lines(), Model(images=2).lines())
    charts = page.each("figure:not([hidden])", "node.id")
    assert len(charts) == 11 == len(page.each("svg", "0"))
    for chart in charts:
        file = page.downloads / f"presentscope-{chart}.png"
        page.click(f"#{chart} .save")
        page.wait(lambda: file.exists() and file.read_bytes()[-8:-4] == b"IEND")
        with Image.open(file) as picture:
            width, height = picture.size
            below_legend = picture.convert("RGB").crop((0, 200, width, height))
            colours = {colour for _, colour in below_legend.getcolors(1 << 24)}
        stage_or_run = (0xbb, 0xa6, 0xe8) if chart in ("pipeline", "budget-bars") else (0, 114, 178)
        assert width == 2096 and (255, 255, 255) in colours
        assert min(math.dist(stage_or_run, colour) for colour in colours) < 70, chart


def test_printing_cuts_nothing(show, tmp_path):
    page = show(Model(frames=600, planted=PLANTED).lines())
    page.click("#theme")
    (tmp_path / "report.pdf").write_bytes(base64.b64decode(page.driver.print_page()))
    printed = subprocess.run(["pdftotext", "-layout", tmp_path / "report.pdf", "-"], text=True,
                             capture_output=True, check=True).stdout
    assert len(re.findall(r"(?m)^ *0 ?s .* 10 ?s$", printed)) == 2
    assert "On screen" in printed and "Save PNG" not in printed


def test_dark_and_light(show):
    page = show(Model().lines())
    background = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/))"
    assert page.value(background) > 220
    assert page.click("#theme").value(background) < 40


def test_no_run_has_a_colour_like_a_stage_s(show):
    page = show(Model().lines())
    for _ in ("light", "dark"):
        runs, stages = (
            [bytes.fromhex(colour.strip()[1:]) for colour in page.value(f"{names}.map((name) => "
             "getComputedStyle(document.documentElement).getPropertyValue(`--${name}`))")]
            for names in ([f"run{i}" for i in range(8)],
                          "Object.keys({...STEPS, ...data.budget_parts})"))
        assert min(math.dist(*pair) for pair in itertools.product(runs, stages)) > 60
        page.click("#theme")


def test_names_stay_text(show):
    name = "</script><!--<img src=x onerror=alert(1)>&amp;\u2028@DATA@"
    page = show([header(app=name, cpu=name), swapchain(gpu=name, reason=name), frame(0, 0),
                 frame(1, 9)], from_frame_times([10]), "--label", "<img>", "--label", "é")
    assert page.text("h1").startswith("</script><!--<img src=x onerror=alert(1)>&amp;")
    assert page.text(".pair h2") == "é against <img>" and not page.each("img", "0")


def test_short_logs(show):
    for lines, latency in [(1, 20), (2, 20), (3, 20), (4, 20), (101, 20), (3, None), (101, None)]:
        log = from_frame_times([10] * 99, latency)[:lines]
        for logs in ([log], [from_frame_times([10] * 20), log]):
            markup = show(*logs).value("document.querySelector('main').innerHTML")
            assert not re.findall("NaN|undefined|Infinity|null|>false", markup), (lines, latency)


def test_a_part_says_that_it_is_one(show):
    assert "a part" not in show(Model().lines()).text()
    assert show(Model().lines(), "--from", "1", "--to", "-0.5").text("#part") == (
        "This report is a part of the log: from 1 s to 0.5 s before the end.")


@pytest.mark.parametrize("flags, cause", [(("--from", 9), "past its end"),
                                          (("--from", 0.2, "--to", 0.3), "no frames in that")])
def test_a_range_without_frames_is_an_error(tmp_path, flags, cause):
    log = write(tmp_path / "run.jsonl", from_frame_times([1000] * 3))
    assert cause in presentscope("report", *flags, log, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == [log]


def test_a_failed_write_leaves_the_old_report_whole(tmp_path):
    def allow_only_small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    log, report = write(tmp_path / "run.jsonl", Model().lines()), tmp_path / "run.html"
    presentscope("report", log, cwd=tmp_path)
    old = report.read_bytes()
    done = presentscope("report", "-o", report, log, status=2, preexec_fn=allow_only_small_files)
    assert "too large" in done.stderr
    presentscope("report", "-o", report, log, tmp_path / "missing.jsonl", status=2)
    assert report.read_bytes() == old and sorted(tmp_path.iterdir()) == [report, log]


def test_it_carries_its_licences_and_no_folder(tmp_path):
    logs = [write(tmp_path / f"{i}.jsonl", Model(without=NO_DISPLAY).lines()) for i in range(2)]
    source = presentscope("report", "-o", "-", *logs).stdout
    assert "Permission is hereby granted" in source and tmp_path.name not in source
