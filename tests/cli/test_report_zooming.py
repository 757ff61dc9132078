"""Looking closely at a stutter in the report, and finding the way back."""
import re

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select

from cli.synthetic import MS, START, Model, from_frame_times

# A frame of 625 ms from 5 s on, and shorter ones from 10.625 s and from 15.685 s on.
STUTTERS = [10] * 500 + [625] + [10] * 500 + [60] + [10] * 500 + [90] + [10] * 500


def steps(page, plot="#frame-time-plot"):
    """The left, right and y of each level stretch of the plot's first line."""
    path = page.each(f"{plot} .line", "node.getAttribute('d')")[0]
    assert "L" not in path
    x, found = 0, []
    for start, y, end in re.findall(r"M([\d.]+)|V([\d.]+)H([\d.]+)", path):
        if end:
            found.append((x, float(end), float(y)))
        x = float(start or end)
    return found


def point_at(page, seconds, beside=0):
    """Moves the pointer to that time in the plot of frame times."""
    plot = page.find("#frame-time-plot .drawing")
    width = plot.size["width"]
    x = page.value(f"scale(shownRange(), MARGIN.left, {width} - MARGIN.right)({seconds})")
    return page.actions().move_to_element_with_offset(plot, round(x - width / 2) + beside, 0)


def top_of(page, selector):
    return page.value(f"document.querySelector('{selector}').getBoundingClientRect().top")


def type_in(page, field, text):
    page.find(field).send_keys(Keys.CONTROL, "a")
    return page.press(text, Keys.ENTER)


def test_zooming_in_on_a_stutter_keeps_it(show):
    page = show(from_frame_times(STUTTERS))
    assert "Time lost 745 ms" in " ".join(page.text(".tiles").split())
    assert page.rows("#hitch-table tbody")[0][1:3] == ["625.0 ms", "615.0 ms"]
    point_at(page, 5.3).click_and_hold().move_by_offset(10, 0).move_by_offset(
        10, 0).release().perform()
    for _ in range(3):
        assert "1 hitch, of 625 ms" in page.settle().text(".verdict")
        assert "Not measured" not in page.text("#plots")
        assert len(page.each("#frame-time-plot .marker", "0")) == 1
        assert "625.0" in page.text("#step-table")
        page.click("#zoom-in")
    assert 5.3 < page.address()["from"] < page.address()["to"] < 5.625
    (left, right, y), = steps(page)
    assert right - left > 900 and y < 30


def test_a_freeze_at_the_end_is_drawn_and_can_be_zoomed_into(show):
    lines = from_frame_times([10] * 300)[:-1]
    page = show([*lines, {"type": "alive", "time_ns": START + 9000 * MS, "silent_ns": 6000 * MS}])
    left, right, y = steps(page)[-1]
    assert right - left > 600 and y < 30
    assert "There is 1 hitch" in page.go_to("from=5&to=6").text(".verdict")
    assert len(steps(page)) == 1


def test_a_long_frame_is_a_step_and_the_reading_is_its_own(show):
    page = show(from_frame_times([10] * 500 + [653, 56] + [10] * 20000))
    for beside in (-2, 0, 2):
        point_at(page, 5.653, beside).perform()
        assert page.text("#frame-time-plot .readings").split()[0] == "653.00"

    page.go_to("from=4.5&to=6.5")
    left, right, _ = min(steps(page), key=lambda step: step[2])
    assert (right - left) / (page.find("#plots").size["width"] - 74) == pytest.approx(
        0.653 / 2, abs=0.002)
    for seconds, reading in [(4.9, "10.00"), (5.05, "653.00"), (5.68, "56.00"), (6, "10.00")]:
        point_at(page, seconds).perform()
        assert page.text("#frame-time-plot .readings").split()[0] == reading


def test_the_scale_can_be_changed_so_that_a_spike_flattens_nothing(show, tmp_path):
    page = show(from_frame_times([10] * 500 + [2000] + [10] * 300 + [15] * 300))

    def rise():
        """In pixels, from the first frames to the last."""
        return steps(page)[0][2] - steps(page)[-1][2]

    assert rise() < 1
    Select(page.find("#scale")).select_by_visible_text("Cut spikes")
    assert rise() > 20 and "the highest is 2000.0 ms" in page.text("#frame-time-plot .legend")
    Select(page.find("#scale")).select_by_visible_text("Logarithmic")
    before = rise()
    assert before > 10 and "highest" not in page.text("#frame-time-plot .legend")
    page.open(tmp_path / "report.html", page.value("location.hash"))
    assert rise() == before


@pytest.mark.parametrize("scrolled", [False, True])
def test_the_buttons_stay_under_the_pointer(show, scrolled):
    lines = [line | {"reason": "no answer " * 30} if line.get("status") == "unknown" else line
             for line in from_frame_times(STUTTERS, None)[:300]]
    page = show(lines + from_frame_times(STUTTERS)[300:])
    # A driver may scroll as it moves to an element, so that comes first.
    page.actions().move_to_element(page.find("#zoom-in")).perform()
    pointed_at = top_of(page, "#zoom-in")
    page.value(f"scrollTo(0, {60 * scrolled})")
    top, heights = top_of(page, "#zoom-in"), set()
    page.actions().move_by_offset(0, round(top - pointed_at)).perform()
    for _ in range(4):
        page.actions().click().perform()
        heights.add(page.settle().value("byId('spacer').offsetTop"))
        assert top_of(page, "#zoom-in") == pytest.approx(top, abs=1.5)
    assert len(heights | {page.click("#reset").value("byId('spacer').offsetTop")}) > 1


def test_earlier_and_later_hitch_lead_out_of_a_zoom(show):
    page = show(from_frame_times(STUTTERS), fragment="#from=10&to=12")
    for button, time in [("next", 15.705), ("previous", 10.645), ("previous", 5.02)]:
        now = page.click(f"#{button}-hitch").address()
        assert now["hitch"] == time and now["from"] < time < now["to"]
        assert now["to"] - now["from"] == pytest.approx(2, abs=0.002)
        assert f"At {time:.1f}"[:-1] in page.text("#pipeline h3")
    assert page.go_to("from=7&to=8").click("#next-hitch").address()["hitch"] == 10.645
    assert page.go_to("from=7&to=8").click("#previous-hitch").address()["hitch"] == 5.02


def test_a_bad_range_leaves_the_good_one_and_says_why(show):
    page, good = show(from_frame_times(STUTTERS), fragment="#from=2&to=6"), {"from": 2, "to": 6}
    for nonsense, why in [("from=x&hitch=y&run=9", "numbers"), ("from=50&to=60", "to 20.775 s"),
                          ("from=3&to=1", "before its end")]:
        assert page.go_to(nonsense).address() == good and why in page.text("#status")
    assert type_in(page, "#from", "8").address() == good
    assert "before its end. Every figure is for 2 s to 6 s" in page.text("#status")
    assert type_in(page, "#to", "9").address() == {"from": 8, "to": 9}
    assert "not taken" not in page.text("#status")


def test_back_undoes_a_zoom_and_a_choice(show):
    page = show(from_frame_times(STUTTERS))
    first = page.click("#zoom-in").value("state.range")
    page.click("#zoom-out").click("#next-hitch").click("#next-hitch")
    for wanted in (None, first, None):
        before = page.value("location.hash")
        page.value("history.back()")
        page.wait(lambda: page.value("location.hash") != before
                  and page.value("state.range") == wanted and not page.value("state.choice"))
    assert "3 hitches" in page.settle().text(".verdict")


def test_a_shared_hitch_opens_in_sight(show):
    page = show(from_frame_times(STUTTERS), Model().lines(), fragment="#hitch=10.645&run=1")
    assert "at 10.6" in page.text("#pipeline h3") and page.is_on_screen("#pipeline")
    assert page.value("scrollY") > 1000


def test_a_mark_s_button_ends_at_the_next_row_of_its_own_table(show):
    lines = from_frame_times([10] * 600)
    lines[2:2] = [{"type": "mark", "time_ns": START + 1000 * MS, "text": "lap"},
                  {"type": "setting", "time_ns": START + 2000 * MS, "name": "fps", "value": 100},
                  {"type": "mark", "time_ns": START + 4000 * MS, "text": "boss"}]
    assert show(lines).click("#mark-table button").address() == {"from": 1, "to": 4}
