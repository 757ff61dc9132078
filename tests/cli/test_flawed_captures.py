"""Made-up files with the flaws that the tools' own captures have, and logs of samples."""
import json
import random
from pathlib import Path

import pytest

from cli import captures
from cli.command import presentscope, summary, window, words

FLAWED = Path(__file__).with_name("flawed")
WRAPPED = "1844674407370954.000"


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "capture").write_text(text)
        return tmp_path / "capture"
    return write


def warnings(path):
    return presentscope("summary", path).stderr.splitlines()


@pytest.mark.parametrize("name, frames, displayed, fps, longest, said", [
    ("wrapped-display-change.csv", 9, 9, 100, 10, [":6: MsBetweenDisplayChange"]),
    ("dropped-is-error.csv", 9, 8, 100, 10, [":6: Dropped holds an error"]),
    ("wrapped-frame-time.csv", 9, 7, 100, 10, [":7: MsBetweenPresents holds an error"]),
    ("presentmon-2.0-no-frametime.csv", 8, 8, 100, 10, []),
    ("capframex-uneven-columns.json", 4, 4, 100, 10, ["3 values for 4", "5 values for 4"]),
    ("frame-time-contradicts-clock.csv", 12, 12, 50, 20, [":8: the frame time is longer"]),
    ("capture-app-dropped-frames.csv", 25, 19, 200, 5, [":4: the display times go backward; 6"]),
])
def test_a_flaw_never_costs_the_file(name, frames, displayed, fps, longest, said):
    found, warned = window(FLAWED / name), warnings(FLAWED / name)
    assert (found["frames"], found["displayed"]) == (frames, displayed)
    assert found["fps"]["presented"] == pytest.approx(fps)
    assert found["frame_time_ms"]["max"] == pytest.approx(longest)
    assert len(warned) == len(said) and all(part in line for part, line in zip(said, warned))


def test_the_displayed_rate_when_display_times_go_backward():
    assert window(FLAWED / "capture-app-dropped-frames.csv")["fps"]["displayed"] == 150


def test_presentmon_2_0_has_latency_and_gpu_time():
    found = window(FLAWED / "presentmon-2.0-no-frametime.csv")
    assert (found["latency_ms"]["mean"], found["gpu_time_ms"]["mean"]) == (6, 5)


def with_cells(text, column, cell, rows):
    lines = [line.split(",") for line in text.splitlines()]
    names = next(i for i, line in enumerate(lines) if column in line)
    for row in rows:
        lines[names + 1 + row][lines[names].index(column)] = cell
    return "".join(",".join(line) + "\n" for line in lines)


@pytest.mark.parametrize("cell", [WRAPPED, "-12.25", "Error", "-nan(ind)", "1.#INF", "#VALUE!"])
@pytest.mark.parametrize("text, columns", [
    (captures.presentmon_2(), "MsBetweenPresents MsBetweenDisplayChange MsInPresentAPI "
                              "MsUntilDisplayed MsCPUBusy MsGPUBusy MsClickToPhotonLatency"),
    (captures.presentmon_from_start(), "CPUBusy CPUWait GPULatency DisplayLatency"),
    (captures.mangohud(), "frametime"),
], ids=["presentmon", "from start", "mangohud"])
def test_bad_cells_get_one_warning_and_spoil_no_frame_time(save, text, columns, cell):
    clean = window(save(text))
    for column in columns.split():
        path = save(with_cells(text, column, cell, (5, 22)))
        found, (warning,) = window(path), warnings(path)
        assert f"{column} holds an error" in warning and "2 such cells" in warning
        assert found["frame_time_ms"] == pytest.approx(clean["frame_time_ms"], abs=0.001), column
        assert found["discarded"] == clean["discarded"], column


@pytest.mark.parametrize("value", [float(WRAPPED), None, "NaN"])
def test_a_bad_frame_time_without_a_clock_is_left_out(save, value):
    run = captures.capframex_run()
    run["CaptureData"]["MsBetweenPresents"][5] = value
    path = save(captures.capframex_json(run))
    found = window(path)
    assert "MsBetweenPresents holds an error" in warnings(path)[0]
    assert (found["frames"], found["frame_time_ms"]["max"]) == (captures.FRAMES, 80.5)
    assert found["frame_time_ms"]["min"] == 10


def test_a_time_column_one_row_out_of_step_contradicts_nothing(save):
    times = [10] * 20 + [100, 200] + [10] * 20
    path = save("Application,TimeInMs,MsBetweenPresents\n" + "".join(
        f"game,{sum(times[:i]):.3f},{time:.3f}\n" for i, time in enumerate(times)))
    assert "longer than the time column" not in "".join(warnings(path))
    assert window(path)["frame_time_ms"]["max"] >= 200


@pytest.mark.parametrize("column, value, expected", [
    ("MsPCLatency", lambda p: p.latency + 30, 42.5),
    ("MsAllInputToPhotonLatency", lambda p: p.latency + 30, 42.5),
    ("MsClickToPhotonLatency", lambda p: p.latency + 30, 42.5),
    ("msSinceInput", lambda p: 30, 42.5),
    ("MsPCLatency", lambda p: 0, None),
])
def test_input_latency(save, column, value, expected):
    text = captures.table(f"{captures.FIRST}PresentMode,{captures.OLD},{column}", lambda p: (
        f"{captures.GAME},{captures.old_cells(p)},{captures.cell(p.latency and value(p))}"))
    found = window(save(text))
    assert found.get("input_latency_ms", {}).get("p50") == expected
    assert ("the capture's own figure" in words("summary", "-v", save(text))) == bool(expected)


def test_capframex_has_input_latency_too(save):
    run = captures.capframex_run()
    run["CaptureData"]["PcLatency"] = [40] * captures.FRAMES
    assert window(save(captures.capframex_json(run)))["input_latency_ms"]["mean"] == 40


@pytest.mark.parametrize("name, tool, seconds", [
    ("afterburner.hml", "Afterburner", 4),
    ("nvidia-app.csv", "NVIDIA app", 2),
    ("mesa-overlay.csv", "Mesa overlay", 2.5),
    ("mangohud-0.4-no-column-names.csv", "MangoHud", 0.4),
])
def test_sampled_logs_give_their_mean_rate_alone(name, tool, seconds):
    found = summary(FLAWED / name)
    assert (found["capture"], found["complete"]) == (tool, True)
    assert found["samples"].items() >= {"count": 5, "duration_s": seconds, "mean_fps": 100}.items()
    assert "p99" not in json.dumps(found)
    presentscope("check", "--min-fps", 99, FLAWED / name)
    presentscope("check", "--min-fps", 101, FLAWED / name, status=1)
    assert "MangoHud log" not in presentscope("compare", FLAWED / name, FLAWED / name).stdout


AFTERBURNER = ("00, 01-02-2030 23:59:50, Hardware monitoring log v1.6\n"
               "02, 01-02-2030 23:59:50, Power ,Framerate \n"
               "03, 01-02-2030 23:59:50, 0 ,W ,0.000 ,300.000 ,10 , , ,%.1f\n")
NVIDIA = "Timestamp (Elapsed time in seconds),PID,FPS,\n"


@pytest.mark.parametrize("text, count, seconds, fps", [
    (AFTERBURNER + "80, 01-02-2030 23:59:57, 9.0,N/A\n80, 01-02-2030 23:59:58, 9.0,0.000\n"
     "80, 01-02-2030 23:59:59, 9.0,50.0\n80, 02-02-2030 00:00:00, 9.0,70.0\n", 2, 1, 60),
    (NVIDIA + "1.0,7,60.0\n1.5,7,0.0\n2.0,7,60.0\n2.5,0,0.0\n", 3, 1, 40),
    ("fps, frame_timing(us)\n, 100.00, 500000\n, 1.00, 1000000\n", 2, 1.5, 34),
    ("frame, frame_timing(us)\n, 50, 500000\n, 1, 1000000\n", 2, 1.5, 34),
    ("device, format, fps\n0, 0, 40.00\n0, 0, 60.00\n", 2, None, 50),
    (AFTERBURNER + "80,1/2/2030 12:59:59 PM,9,50\n80,1/2/2030 1:00:01 PM,9,70\n", 2, 2, 60),
    (AFTERBURNER + "80,02/01/2030 10:00,9,50\n80,02/01/2030 10:00,9,70\n", 2, None, 60),
], ids=["no game, then midnight", "a freeze", "a long frame", "counted", "no times",
        "a spreadsheet's 12 hours", "a spreadsheet's minutes"])
def test_sampled_logs_in_their_other_shapes(save, text, count, seconds, fps):
    found = summary(save(text))["samples"]
    assert (found["count"], found.get("duration_s"), found["mean_fps"]) == (count, seconds, fps)


def test_two_games_in_one_log_are_two_runs(save):
    done = presentscope("summary", "--json", save(NVIDIA + "1.0,7,200.0\n1.5,8,60.0\n2.0,8,60.0\n"))
    assert [(run["pid"], run["samples"]["mean_fps"])
            for run in map(json.loads, done.stdout.splitlines())] == [(7, 200), (8, 60)]


def test_what_holds_no_rate_is_refused_by_name(save):
    assert "RTSS" in presentscope("summary", FLAWED / "rtss-benchmark.txt", status=2).stderr
    assert "Afterburner log has no Framerate" in presentscope(
        "summary", save(AFTERBURNER.replace("Framerate", "Fan")), status=2).stderr


def test_samples_of_uneven_frames_pass_no_budget():
    path, = FLAWED.glob("mangohud-sampled-uneven*")
    assert "mean_fps" not in summary(path)["samples"] and "too widely" in warnings(path)[0]
    assert presentscope("check", "--min-fps", 300, path, status=None).returncode in (1, 3)


PLAY = {
    "steady": lambda i: 7,
    "a menu, then play": lambda i: 1 if i < 10_000 else 14,
    "hitches": lambda i: 60 if i % 500 == 0 else 7,
    "a freeze": lambda i: 20_000 if i == 5000 else 7,
    "uneven": lambda i: (1, 19)[i % 2],
    "rather uneven": lambda i: (6, 14)[i % 2],
}


@pytest.mark.parametrize("name", PLAY)
def test_a_rate_from_samples_is_near_the_truth_or_absent(save, name):
    chance = random.Random(1)
    times = [PLAY[name](i) * chance.uniform(0.9, 1.1) for i in range(15_000)]
    found = summary(save(captures.mangohud_samples(100, times)))["samples"]
    assert found.get("mean_fps") == (
        None if "uneven" in name else pytest.approx(1000 * len(times) / sum(times), rel=0.03))
