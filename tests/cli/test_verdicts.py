"""Sentences that must not mislead."""
import random

import pytest
from pytest import approx

from cli.command import presentscope, summary, window, words
from cli.synthetic import (HZ_60, MS, NO_DISPLAY, NO_READY, Model, frame, from_frame_times, header,
                           swapchain, write)


@pytest.fixture
def log(tmp_path):
    return lambda lines: write(tmp_path / "game.jsonl", lines)


@pytest.mark.parametrize("fps, has_deadlines, bound", [
    (30, True, "app_limit"), (23.976, True, "app_limit"), (37, True, "app_limit"),
    (30, False, "cpu"), (37, False, "cpu")])
def test_an_app_that_keeps_time_is_not_cpu_bound(log, fps, has_deadlines, bound):
    chance = random.Random(1)
    errors = [chance.gauss(0, 2) for _ in range(601)]
    times = [1000 / fps + now - before * has_deadlines for before, now in zip(errors, errors[1:])]
    assert window(log(from_frame_times(times)))["bound"] == bound


def test_nor_is_every_second_refresh_its_own_limit(log):
    assert window(log(Model(images=2, cpu=22).lines()))["bound"] == "cpu"


def test_the_display_is_not_named_without_display_times(log):
    found = window(log(Model(without=NO_DISPLAY, planted={100: ("display", 90)}).lines()))
    assert (found["bound"], found["hitches"]["list"][0]["cause"]) == ("unknown", "unknown")


def test_every_frame_discarded(log):
    path = log(line | {"status": "discarded"} for line in Model().lines())
    assert window(path)["verdict"] == "No frame reached the screen: 300 of 300 were discarded."
    assert window(path)["bound"] == "unknown" and "hidden" in window(path)["notes"][0]
    for budget in ("--max-hitches=0", "--min-low-1=1"):
        presentscope("check", budget, path, status=1)


@pytest.mark.parametrize("stage, expected", [({}, "never answered"),
                                             ({"display_stage": None}, "no protocol")])
def test_the_logs_own_reason_for_having_no_display_times_is_given(log, stage, expected):
    text = words("summary", "-v", log([header(), swapchain(reason="no protocol", **stage), *(
        frame(i, 10 * i, None, reason="never answered") for i in range(50))]))
    assert f"There are no display times: {expected}." in text
    assert "0 displayed" not in text and "not known how many were displayed" in text


def test_each_sources_fault_is_listed_only_on_request(log):
    reason = "present_timing: the driver lacks it; x11: the X server lacks DRI3"
    path = log([header(), swapchain(reason=reason, display_stage=None),
                *(frame(i, 10 * i, None) for i in range(50))])
    brief = words("summary", path)
    assert "DRI3" not in brief and "no display times: 'presentscope summary -v' says why" in brief
    assert reason in words("summary", "-v", path) and reason in str(window(path)["notes"])


def test_a_step_too_small_for_its_hitch_is_not_the_cause(log):
    def evidence(more_gpu):
        lines = from_frame_times([6] * 100)
        for line in lines[2:-1]:
            busy = MS + round(more_gpu * MS) * (line["frame"] == 50)
            line.update(gpu_busy_ns=busy, gpu_end_ns=line["present_begin_ns"] + busy,
                        latency_ns=MS + round(6.5 * MS) * (line["frame"] >= 50))
        return [h["cause"] for h in window(log(lines))["hitches"]["list"]]

    assert evidence(6.5) == ["gpu"] and "gpu" not in evidence(2.4)


@pytest.mark.parametrize("model, ending", [
    ({"images": 2, "planted": {100: ("gpu", 8)}}, ", enough to miss a refresh"),
    ({"images": 4, "planted": {100: ("gpu", 945)}}, "; that began before the hitch did")])
def test_evidence_of_another_size_than_its_hitch_says_why(log, model, ending):
    hitch, = window(log(Model(**model).lines()))["hitches"]["list"]
    assert hitch["cause"] == "gpu" and hitch["evidence"].endswith(ending)


def test_a_slow_first_frame_is_start_up(log):
    lines = from_frame_times([750] + [1000 / 30] * 299)
    lines.insert(2, {"type": "pacing", "swapchain": 1, "method": "sleep", "period_ns": 2 * HZ_60})
    found = window(log(lines))
    assert found["startup"] == approx({"frames": 2, "duration_ms": 770, "fps_after": 30})
    assert "limiter at 30.0 fps after start-up, 28.0 in all" in found["verdict"]
    assert "No hitches after start-up. Start-up took 770 ms." in found["verdict"]

    # A capture that begins in mid-game has no start-up.
    later = window(log(line | {"frame": line.get("frame", 0) + 500} for line in lines))
    assert later["hitches"]["count"] == 1 and "startup" not in later


def test_so_is_one_that_is_slow_to_appear(log):
    lines = from_frame_times([10] * 99)
    for line, latency in zip(lines[2:], (122, 113, 104)):
        line["latency_ns"] = latency * MS
    for line in lines[5:12]:
        line["status"] = "discarded"
    assert "Start-up took 124 ms" in window(log(lines))["verdict"]


def test_no_more_is_displayed_than_was_presented(log):
    lines = from_frame_times([300] + [10] * 99)
    lines[2]["latency_ns"] = 310 * MS
    rates = window(log(lines))["fps"]
    assert rates["displayed"] == rates["presented"]


def test_a_freeze_does_not_pass_for_the_displays_rate(log):
    found = window(log(Model(frames=600, images=2, planted={300: ("cpu", 3000)}).lines()))
    assert found["verdict"].startswith("Display-bound at 60.0 fps between hitches, 46.")


@pytest.mark.parametrize("latency", [20, None])
def test_frame_generations_cadence_is_no_stutter(log, latency):
    times = [2, 2, 2, 2, 2, 23] * 100
    times[303] = 90
    found = window(log(from_frame_times(times, latency)))
    assert [hitch["duration_ms"] for hitch in found["hitches"]["list"]] == [90]
    assert "as with frame generation: one frame in 6 takes 23 ms" in found["verdict"]
    assert found["bound"] == "unknown"


@pytest.mark.parametrize("times, count", [([10] * 100 + ([10] * 5 + [40]) * 4 + [10] * 100, 4),
                                          (([10] * 5 + [200]) * 30, 30),
                                          (([10] * 29 + [40]) * 20, 20)])
def test_stutter_that_merely_repeats_still_is(log, times, count):
    assert window(log(from_frame_times(times)))["hitches"]["count"] == count


@pytest.mark.parametrize("frames, caution", [(50, "either"), (300, "the 0.1%"), (1000, None)])
def test_a_low_from_few_frames_says_so(log, frames, caution):
    path = log(from_frame_times([10] * frames))
    text = words("summary", "-v", path)
    assert f"too few frames to trust {caution}" in text if caution else "too few" not in text
    presentscope("check", "--min-low-0.1", 1, path, status=3 if caution else 0)


def test_frames_out_of_step_with_the_refresh_are_not_counted_in_refreshes(log):
    lines = from_frame_times([27.5] * 100)
    lines.insert(2, {"type": "refresh", "swapchain": 1, "duration_ns": HZ_60, "mode": "fixed"})
    text = words("summary", "-v", log(lines))
    assert "do not come in step" in text and "refreshes per frame" not in text


def test_a_gpu_time_with_untimed_batches_names_neither_bound_nor_cause(log):
    def partly_timed(line):
        if line["type"] != "frame":
            return line
        return line | {"gpu_untimed": 2, "gpu_busy_ns": MS,
                       "gpu_end_ns": line["gpu_begin_ns"] + MS}

    model = Model(gpu=25, without=("queue_end_ns",), planted={100: ("gpu", 200)})
    found = window(log(map(partly_timed, model.lines())))
    assert (found["bound"], found["gpu_time_is_lower_bound"]) == ("unknown", True)
    assert [hitch["cause"] for hitch in found["hitches"]["list"]] == ["unknown"]
    assert "lower bounds" in str(found["notes"]) and "_GPU=1" not in str(found)


def test_a_present_wait_is_not_cpu_time(log):
    found = window(log(line | {"present_wait_ns": 13 * MS} for line in from_frame_times([17] * 99)))
    assert found["cpu_time_ms"]["p50"] == approx(3.9) and found["bound"] != "cpu"


def mangohud(path, frames_a_row):
    rows = [f"100,10,0,0,{(i + 1) * 10 * frames_a_row * MS}" for i in range(200)]
    path.write_text("\n".join(["os,cpu,gpu,ram,kernel,driver,cpuscheduler", "Linux,c,g,1,6,d,s",
                               "fps,frametime,cpu_load,gpu_load,elapsed", *rows, ""]))
    return path


def test_a_sampled_log_is_no_list_of_frames_in_any_command(tmp_path):
    path = mangohud(tmp_path / "sampled.csv", 10)
    for command in (["summary"], ["summary", "--json"], ["top", "--once"], ["compare", path],
                    ["compare", "--json", path], ["compare", "--markdown", path],
                    ["check", "--min-fps", 90]):
        text = words(*command, path)
        assert "not a list of frames" in text and "p99" not in text
    assert summary(path)["samples"]["mean_fps"] == 100
    assert "not a list of frames" in words("check", "--min-low-1", 1, path, status=1)
    assert "--from" in presentscope("summary", "--from", 1, path, status=2).stderr


def test_what_a_capture_does_not_hold_is_absent(tmp_path):
    path = mangohud(tmp_path / "frames.csv", 1)
    found = window(path)
    assert (found["fps"], found["bound"]) == ({"presented": 100}, "unknown")
    assert not {"latency_ms", "cpu_time_ms", "startup"} & set(found)
    text = words("summary", "-v", path)
    assert "captured by MangoHud" in text and "_GPU=1" not in text and "doctor" not in text


def test_rows_that_a_capture_lacks_are_not_the_layers(tmp_path):
    rows = [f"game,1,0x1,{i / 100},10" for i in range(200) if not 50 <= i < 70]
    path = tmp_path / "frames.csv"
    path.write_text("\n".join(
        ["Application,ProcessID,SwapChainAddress,TimeInSeconds,MsBetweenPresents", *rows, ""]))
    text = words("summary", "-v", path)
    assert "Rows are missing from the capture, in 1 place." in text and "layer" not in text


def test_a_discarded_frame_does_not_tell_how_many_were_displayed(log):
    lines = from_frame_times([10] * 99, None)
    lines[50]["status"] = "discarded"
    assert ("100 presented, of which it is not known how many were displayed; 1 discarded, 0 lost"
            in words("summary", "-v", log(lines)))


def test_a_few_repeated_frames_are_not_rounded_away(log):
    lines = from_frame_times([10] * 1500 + [20] + [10] * 1500)
    lines.insert(2, {"type": "refresh", "swapchain": 1, "duration_ns": 10 * MS, "mode": "fixed"})
    assert "(1: 99.9%, 2: 0.1%)" in words("summary", "-v", log(lines))


@pytest.mark.parametrize("facts", [{}, {"gpu_reason": "no queue has timestamps"}])
def test_gpu_times_are_advised_only_if_they_were_not_tried(log, facts):
    lines = [line | facts if line["type"] == "swapchain" else line
             for line in Model(planted={100: ("gpu", 80)}, without=NO_READY).lines()]
    [hitch] = window(log(lines))["hitches"]["list"]
    assert hitch["cause"] == "unknown" and ("_GPU=1 would" in hitch["evidence"]) == (not facts)


def test_a_long_name_of_a_setting_is_not_cut_inside_a_character(log):
    lines = from_frame_times([10] * 20)
    lines.insert(2, {"type": "no_effect", "swapchain": 1, "setting": "é" * 40, "reason": "none"})
    assert f"PRESENTSCOPE_{'é' * 40} has no effect: none." in window(log(lines))["notes"]


def test_a_comparison_does_not_speak_for_what_one_side_lacks(tmp_path):
    lines = from_frame_times([10] * 300)
    plain = write(tmp_path / "plain.jsonl", lines)
    with_gpu = write(tmp_path / "gpu.jsonl", (line | {"gpu_busy_ns": MS} for line in lines))
    untimed = write(tmp_path / "untimed.jsonl", from_frame_times([10] * 300, None))
    assert "no clear difference in what can be compared." in words("compare", with_gpu, plain)

    sampled = mangohud(tmp_path / "sampled.csv", 10)
    assert "are of presents in all" not in words("compare", sampled, plain)
    assert "are of presents in all" in words("compare", sampled, "--vs", plain, "--vs", untimed)


def test_a_comparison_calls_an_estimate_one(tmp_path):
    lines = from_frame_times([10] * 300)
    exact = write(tmp_path / "exact.jsonl", lines)
    copied = write(tmp_path / "copied.jsonl", (line | {"estimate": "copy"} for line in lines))
    assert "an estimate in 1 of the 2 runs" in words("compare", exact, copied)
    assert "estimate" not in words("compare", exact, exact).split("Latency runs")[1]


def test_a_late_frame_with_the_usual_latency_was_not_presented_in_time(log):
    lines = from_frame_times([10] * 150 + [20] + [10] * 150)
    lines.insert(2, {"type": "refresh", "swapchain": 1, "duration_ns": 10 * MS, "mode": "fixed"})
    [hitch] = window(log(lines))["hitches"]["list"]
    assert hitch["evidence"].startswith("the app took 19.9 ms, usually 9.9")


def test_one_known_discard_among_unknown_frames_is_no_share(log):
    lines = from_frame_times([10] * 300, None)
    lines[100]["status"] = "discarded"
    assert "100.0" not in presentscope("check", "--max-discarded", 5, log(lines), status=1).stdout


def test_no_rate_is_infinite(log):
    assert "inf fps" not in words(
        "summary", "-v", log(from_frame_times(([0] * 59 + [500]) * 5, None)))


def test_a_capture_cannot_tell_work_from_sleep(log, tmp_path):
    path = log(Model(cpu=25, gpu=2, mailbox=True).lines())
    presentscope("export", "-f", "presentmon", "-o", tmp_path / "out.csv", path)
    assert (window(path)["bound"], window(tmp_path / "out.csv")["bound"]) == ("cpu", "unknown")
