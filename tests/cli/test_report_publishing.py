"""What the report's pictures and its layout on a phone must keep."""
import pytest

from cli.synthetic import MS, START, Model

LONG = "Ultra with ray-traced global illumination, frame generation and WWWWWWWWWWWW " * 2
CAUSES = {"cpu": "app CPU", "compile": "pipeline compile", "gpu": "GPU",
          "display": "compositor or display"}

# The texts that leave a drawing, or run into one another.
MISFITS = """window.misfits = (picture) => {
  const frame = picture.getBoundingClientRect(), texts = [...picture.querySelectorAll("text")];
  const boxes = texts.map((text) => text.getBoundingClientRect());
  const meet = (a, b) => a !== b && a.left < b.right - 1 && b.left < a.right - 1 &&
    a.top < b.bottom - 4 && b.top < a.bottom - 4;
  return texts.filter((text, i) => {
    const box = boxes[i], own = text.ownerSVGElement, left = own === picture ? 0 : 24;
    return box.left < frame.left + left - 1 || box.right > frame.right - left + 1 ||
      box.top < frame.top - 1 || box.bottom > frame.bottom + 1 ||
      boxes.some((other) => meet(box, other));
  }).map((text) => text.textContent);
}"""


def pictures(page):
    """Each chart's picture as its words, once it is known that they all fit."""
    page.value(MISFITS)
    found = page.each("figure:not([hidden])", """{
      const picture = compose(node, charts.get(node));
      window.easel ??= document.body.appendChild(html("div")).attachShadow({ mode: "open" });
      easel.replaceChildren(picture);
      return [node.id, misfits(picture),
        [...picture.querySelectorAll("text")].map((text) => text.textContent.trim()).join(" ")];
    }""")
    assert [(name, misfits) for name, misfits, _ in found if misfits] == []
    return {name: words for name, _, words in found}


def changed(lines, kind, **fields):
    return [line | fields if line["type"] == kind else line for line in lines]


def test_a_picture_s_text_fits_and_gives_the_cause_and_a_key(show):
    planted = {100 * i: (cause, 70 + i) for i, cause in enumerate(CAUSES, 1)}
    planted |= {i: ("cpu", 200) for i in range(500, 520)}
    lines = changed(Model(frames=600, planted=planted).lines(), "header", app=LONG)
    lines.insert(2, {"type": "mark", "time_ns": START + 12_000 * MS, "text": "W" * 40})
    page = show(lines, Model().lines(), "--label", LONG, "--label", "x" * 200)
    for cause in [*CAUSES.values(), "app CPU"]:
        title = " ".join(page.click("#next-hitch").text("#pipeline h3").split())
        saved = pictures(page)
        assert f" s, {cause}: " in title and title in saved["pipeline"]
        assert "On screen Hitch ┊ Refresh" in saved["pipeline"]
        assert title in saved["frame-time-plot"] and "▼ hitch ┊ mark" in saved["frame-time-plot"]
    assert "its longest frame" in saved["pipeline"]


@pytest.mark.parametrize("stage", ["pixel_visible", "dequeued"])
def test_latencies_that_cannot_be_compared_share_no_chart_and_keep_the_warning(show, stage):
    page = show(Model().lines(), changed(Model().lines(), "swapchain", display_stage=stage),
                Model(images=2).lines(), *(f"--label=run{i}" for i in range(3)))
    saved = pictures(page)
    for chart in ("latency-plot", "latency-histogram", "latency-percentiles", "budget-bars"):
        assert "to first pixel out" in saved[chart] and "run1" not in saved[chart]
        assert "run1" in saved[f"{chart}-2"] and "run0" not in saved[f"{chart}-2"]
        for name in (chart, f"{chart}-2"):
            assert "cannot be compared" in saved[name]
            assert "cannot be compared" in page.text(f"#{name}")
    assert [len(page.each(f"#{plot} .line", "0"))
            for plot in ("latency-plot", "latency-plot-2", "frame-time-plot")] == [2, 1, 3]
    assert "cannot be compared" not in saved["frame-time-plot"]


def test_a_phone_keeps_every_name_and_verdict_whole(show, tmp_path):
    names = ["Before the change", LONG.strip()]
    page = show(Model(frames=500, planted={100: ("cpu", 60)}).lines(), Model(cpu=20).lines(),
                "--label", names[0], "--label", names[1])
    with page.on_a_phone(tmp_path / "report.html"):
        assert 300 < page.value("document.documentElement.scrollWidth") <= 360
        for part in ("#comparison thead", "#run-table", "#figure-table"):
            assert all(name[:40] in page.text(part) for name in names), part
        assert "95% interval" in page.text("#comparison") and "% to " in page.text("#comparison")
        assert not any(page.each("#comparison .scroll, #run-table, #figure-table, #hitch-table",
                                 "node.scrollWidth > node.clientWidth"))
        page.value(MISFITS)
        assert sum(page.each("svg", "misfits(node)"), []) == []
