"""Other tools' captures, as they write them and as people keep them."""
import csv
import gzip
import io
import os
import re
import statistics
from pathlib import Path

import pytest

from cli import captures
from cli.command import presentscope, summary, words
from cli.synthetic import zstd

# Files that the tools themselves wrote, which are not part of this project.
REAL = os.environ.get("PRESENTSCOPE_CAPTURES", "")

TABLES = {
    "presentmon 1": captures.presentmon_1(),
    "presentmon 2": captures.presentmon_2(),
    "presentmon 2.0": captures.presentmon_from_start(),
    "ocat": captures.ocat(),
    "frameview": captures.frameview(),
    "capframex": captures.capframex_csv(),
    "mangohud": captures.mangohud(),
    "mangohud 0.6": captures.mangohud(per_ms=1000),
}
ALL = TABLES | {
    "ticks": captures.presentmon_2("TimeInQPC", lambda ms: str(round(ms * 1e4) + 10**12)),
    "slow ticks": captures.presentmon_2("TimeInQPC", lambda ms: str(round(ms * 3579.545))),
    "ticks in a spreadsheet": captures.presentmon_2("TimeInQPC", lambda ms: "2.46696E+12"),
    "milliseconds as seconds": captures.presentmon_2("TimeInSeconds"),
    "rounded times": captures.presentmon_2("TimeInSeconds", lambda ms: f"{ms / 1000:.1f}"),
    "dates": captures.presentmon_2("TimeInSeconds", lambda ms: f"2024-3-1 9:05:{ms / 1000:012.9f}"),
    "capframex json": captures.capframex_json(),
    "capframex json, indented": "\ufeff" + captures.capframex_json(indent=2).replace("\n", "\r\n"),
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="capture"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name
    return write


def main_window(found):
    return found["windows"][found["main_window"] - 1]


@pytest.mark.parametrize("name", ALL)
def test_every_tool_gives_the_figures_of_the_run(save, name):
    path = save(ALL[name])
    found, rows = summary(path), list(captures.presents())
    window, times = main_window(found), [row.interval for row in rows]
    assert found["complete"] and not presentscope("summary", path).stderr
    assert window["frames"] == captures.FRAMES
    assert window["fps"]["presented"] == pytest.approx(1000 / statistics.mean(times))
    assert window["frame_time_ms"]["max"] == 80.5
    if name.startswith("mangohud"):
        assert not {"latency_ms", "cpu_time_ms", "gpu_time_ms"} & set(window)
        assert "displayed" not in window["fps"] and window["unknown"] == captures.FRAMES
    else:
        assert (found["app"], window["discarded"], window["unknown"]) == ("game.exe", 3, 0)
        assert window["latency_ms"]["mean"] == pytest.approx(
            statistics.mean(row.latency for row in rows if row.latency))
        assert window["display_interval_ms"]["max"] == max(row.change or 0 for row in rows)
        assert ("gpu_time_ms" in window) == ("GPUBusy" in ALL[name])
        assert window.get("gpu_time_ms", {"mean": 4.5})["mean"] == 4.5


@pytest.mark.parametrize("name, tool, facts, chain", [
    ("ocat", "OCAT", {"os": "Windows 10", "ram_kib": 16 << 20}, {"gpu": "Some GPU", "width": 1920}),
    ("frameview", "FrameView", {"cpu": "Some CPU", "pid": 77}, {"gpu": "Some GPU", "height": 1080}),
    ("capframex", "CapFrameX", {"app_title": "The Game", "label": "high, no RT"}, {}),
    ("capframex json", "CapFrameX", {"os": "Windows 10"}, {"gpu": "Some GPU"}),
    ("mangohud", "MangoHud", {"app": "my_game", "ram_kib": 1024, "kernel": "6.1"},
     {"gpu": "llvmpipe (LLVM 15, 256 bits)", "driver": "Mesa"}),
])
def test_what_a_capture_says_of_the_system(save, name, tool, facts, chain):
    path = save(ALL[name], "my_game_2025-01-31_12-00-00.csv")
    found = summary(path)
    assert facts.items() <= found.items() and chain.items() <= found["swapchains"][0].items()
    assert tool in words("summary", "-v", path)


def by_a_spreadsheet(separator=",", number=lambda text: text, **dialect):
    """It pads every row, and writes each number again without its last zeros."""
    def change(text):
        rows = list(csv.reader(io.StringIO(text.lstrip("\ufeff"))))
        width, out = max(map(len, rows)), io.StringIO()
        csv.writer(out, delimiter=separator, **dialect).writerows(
            [number(f"{float(cell):.15g}") if re.fullmatch(r"-?[\d.]+", cell) and cell != "6.1"
             else cell for cell in row] + [""] * (width - len(row)) for row in rows)
        return "\ufeff" + out.getvalue()
    return change


def decimal_comma(text):
    return text.replace(".", ",")


SAME = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text.lstrip("\ufeff"),
    "no last newline": lambda text: text.rstrip(),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,, ,\n"),
    "a title": lambda text: "Run 3, frametime and fps\n\n" + text,
    "spreadsheet": by_a_spreadsheet(),
    "semicolons": by_a_spreadsheet(";", decimal_comma),
    "tabs": by_a_spreadsheet("\t"),
    "quoted commas": by_a_spreadsheet(",", decimal_comma, quoting=csv.QUOTE_ALL),
    "utf-16": lambda text: text.lstrip("\ufeff").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstd(text.encode()),
}


@pytest.mark.parametrize("name", TABLES)
def test_saved_another_way(save, name):
    clean = summary(save(TABLES[name]))
    for way, change in SAME.items():
        assert summary(save(change(TABLES[name]))) == clean, way


def test_formulas_beside_and_under_the_table(save):
    text = TABLES["presentmon 1"]
    path = save(rows_of(text, lambda rows: [
        *rows[:2], rows[2].rstrip() + ",,mean,12.8\n", *rows[3:], "Mean,,,,,,,,,,12.8,,,,\n"]))
    assert ":62: a row without SwapChainAddress" in presentscope("summary", path).stderr
    assert summary(path) == summary(save(text))


def test_separators_of_thousands(save):
    def grouped(text):
        return f"{float(text):,.4f}".translate(str.maketrans(",.", ".,"))

    text = TABLES["mangohud 0.6"]
    assert summary(save(by_a_spreadsheet(";", grouped)(text)))["windows"] == summary(
        save(text))["windows"]


@pytest.mark.parametrize("name", ["presentmon 1", "ocat", "mangohud"])
def test_cut_short_anywhere_in_the_last_row(save, name):
    *lines, last = TABLES[name].splitlines(keepends=True)
    whole = summary(save("".join(lines)))["windows"][0]
    for kept in (1, len(last) // 2, len(last) - 6, len(last) - 2):
        path = save("".join(lines) + last[:kept])
        found = summary(path)
        assert not found["complete"]
        assert all(found["windows"][0].get(key) == whole.get(key) for key in ("fps", "latency_ms"))
        assert f":{len(lines) + 1}: the last row is cut" in presentscope("summary", path).stderr


def rows_of(text, change):
    names, *rows = text.splitlines(keepends=True)
    return names + "".join(change(rows))


def replace_in_row_3(old, new):
    return rows_of(TABLES["presentmon 1"], lambda rows: [
        row.replace(old, new) if i == 2 else row for i, row in enumerate(rows)])


REFUSED = {
    "a word": (replace_in_row_3("12.250", "slow"), ':4: MsBetweenPresents, in column 11: "slow"'),
    "two notations": (replace_in_row_3("12.250", '"12,250"'), ':4: .*"12,250" is ambiguous'),
    "lost points": (re.sub(r"\b(1\d)\.(\d{3}),", r"\1\2,", TABLES["presentmon 1"]),
                    ":3: .*dropped the decimal point"),
    "short row": (replace_in_row_3(",0.250,3.000", ""), ":4: the row has 13 cells"),
    "open quote": (replace_in_row_3("DXGI", '"DXGI'), ":4: a quotation mark is never closed"),
    "bare decimal commas": (re.sub(r"(\d)\.(\d)", r"\1,\2", TABLES["ocat"]), "decimal commas"),
    "sorted": (rows_of(TABLES["presentmon 1"], reversed), ":3: time goes backward"),
    "repeated": (rows_of(TABLES["presentmon 1"], lambda rows: rows[:5] + rows[4:]),
                 ":7: .*repeats"),
    "no elapsed": ("fps,frametime\n60,16.6\n", ":1: without an elapsed column"),
    "summary": ("0.1% Min FPS,1% Min FPS,Average FPS\n30,35,60\n", "MangoHud's summary"),
    "json cut short": (captures.capframex_json()[:3000], "the JSON is cut short"),
    "json without runs": ('{"Runs": []}', 'no "Runs"'),
    "endless cell": (TABLES["presentmon 1"] + '"' + "x" * (3 << 20), "longer than 1 MiB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_the_cause(save, name):
    text, cause = REFUSED[name]
    done = presentscope("summary", save(text), status=2)
    assert re.search(cause, done.stderr) and not done.stdout


@pytest.mark.parametrize("name", ["presentmon 1", "presentmon 2.0", "ticks", "mangohud"])
def test_missing_rows_are_noticed_and_make_no_long_frame(save, name):
    lines = ALL[name].splitlines(keepends=True)
    del lines[45:55]
    path = save("".join(lines))
    assert ":46: rows are missing before this one" in presentscope("summary", path).stderr
    assert main_window(summary(path))["frame_time_ms"]["max"] == 80.5
    presentscope("check", "--max-lost", 0, path, status=1)


def test_several_processes_and_the_desktop(save):
    def with_others(rows):
        for i, row in enumerate(rows):
            yield row.replace("game.exe,77", "dwm.exe,4")
            yield from [row] * (i < 40)
            yield from [row.replace("game.exe,77", "chat.exe,9")] * (i < 3)

    path = save(rows_of(TABLES["presentmon 1"], with_others))
    found = summary(path)
    assert [window["frames"] for window in found["windows"]] == [60, 40, 3]
    assert (found["app"], found["pid"], found["main_window"]) == ("game.exe", 77, 2)
    done = presentscope("summary", "--window", 1, path)
    assert "dwm.exe: 60 frames" in done.stdout and "chat.exe (window 3)" in done.stderr


def test_generated_frames_are_left_out(save):
    def with_generated(rows):
        for row in rows:
            yield row.replace("Application", "AMD AFMF")
            yield re.sub(r"\d+\.\d{14}", "0.0", row) if row is not rows[0] else row

    path = save(rows_of(TABLES["presentmon 2"], with_generated))
    assert "60 generated frames are left out" in presentscope("summary", path).stderr
    assert main_window(summary(path))["frame_time_ms"] == main_window(
        summary(save(TABLES["presentmon 2"])))["frame_time_ms"]


def test_display_times_from_the_frames_start_are_not_taken_for_latency(save):
    run = captures.capframex_run()
    run["CaptureData"]["MsUntilDisplayed"] = [
        row.latency + row.busy if row.latency else 0 for row in captures.presents()]
    path = save(captures.capframex_json(run))
    assert "display times are left out" in presentscope("summary", path).stderr
    assert "latency_ms" not in main_window(summary(path))


SAMPLED = {
    "slower than the frames": (captures.mangohud_samples(100, [20.0] * 500), 50),
    "faster than the frames": (captures.mangohud_samples(5, [20.0] * 500), 50),
    "at the frame rate": (captures.mangohud_samples(20, [20.0] * 250 + [200.0] + [20.0] * 250), 50),
    "before frametime": ("fps,cpu_load,elapsed\n" + "".join(
        f"50,3,{i * 100_000}\n" for i in range(100)), 50),
    "a first row of rubbish": (captures.mangohud_samples(100, [20.0] * 500).replace(
        "elapsed\n", "elapsed\n0.0008,1250000,1000\n"), 50),
}


@pytest.mark.parametrize("name", SAMPLED)
def test_samples_are_not_frames(save, name):
    text, fps = SAMPLED[name]
    path = save(text)
    done = presentscope("summary", path)
    assert "not a list of frames" in done.stderr
    assert float(re.search(r"([\d.]+) fps", done.stdout)[1]) == pytest.approx(fps, abs=0.2)
    assert "p99" not in presentscope("summary", "--json", path).stdout
    presentscope("check", "--min-low-1", 1, path, status=1)
    assert "no frames" in presentscope("export", "-f", "mangohud", path, status=2).stderr


@pytest.mark.parametrize("text, count", [
    ("".join(TABLES.values()), len(TABLES)),
    (captures.capframex_json() + captures.capframex_json(*[captures.capframex_run()] * 2), 3),
])
def test_several_captures_in_one_file(save, text, count):
    said = presentscope("check", "--min-fps", 77.8, "--max-frame-time", 80.5, save(text)).stdout
    assert f"({count} of {count})" in said


@pytest.mark.parametrize("name", ["presentmon 2", "mangohud", "capframex json"])
def test_every_command_takes_them(save, tmp_path, name):
    path = save(ALL[name])
    assert "60 frames" in words("summary", "-v", input=ALL[name])
    assert "60 frames" in words("top", "--once", path) and "has ended" in words("top", path)
    presentscope("compare", path, path)
    presentscope("report", "-o", tmp_path / "report.html", path)
    for kind in ("presentmon", "capframex", "mangohud"):
        again = summary(input=presentscope("export", "-f", kind, path).stdout)
        assert main_window(again)["frame_time_ms"] == main_window(summary(path))["frame_time_ms"]
    assert "nan" not in presentscope("export", "-f", "perfetto", path).stdout


def test_a_folder_of_captures(save, tmp_path):
    save(TABLES["mangohud"], "a.csv")
    save(gzip.compress(ALL["capframex json"].encode()), "b.json.gz")
    save(REFUSED["summary"][0], "a_summary.csv")
    done = presentscope("check", "--all", "--min-fps", 70, tmp_path)
    assert "a.csv" in done.stdout and "b.json.gz" in done.stdout
    assert f"left out {tmp_path}/a_summary.csv" in done.stderr


needs_real = pytest.mark.skipif(
    not REAL, reason="the tools' own captures are absent; PRESENTSCOPE_CAPTURES names "
    "their folder")


@needs_real
@pytest.mark.parametrize("name, frames, fps, p99", [
    ("presentmon-1.x-farcry.csv", 1171, 76.76, 16.824),
    ("ocat-metro.csv", 1099, 101.08, 12.389),
    ("capframex-header-re2.csv", 1273, 286.33, 3.849),
    ("presentmon-2.x-default.csv", 224, 88.68, 12.126),
    ("presentmon-2.x-v1-metrics.csv", 199, 40.86, 284.635),
    # Between presents: each CPUBusy plus the CPUWait before it, not the FrameTime column.
    ("presentmon-2.x-v2-metrics.csv", 197, 41.01, 284.660),
    ("mangohud-0.6.8-every-frame.csv", 150, 38.23, 27.077),
])
def test_real_captures(name, frames, fps, p99):
    window = main_window(summary(Path(REAL, name)))
    assert window["frames"] == frames
    assert window["fps"]["presented"] == pytest.approx(fps, abs=0.005)
    assert window["frame_time_ms"]["p99"] == pytest.approx(p99, abs=0.001)


@needs_real
def test_a_real_sampled_log():
    done = presentscope("summary", Path(REAL, "mangohud-0.6.8-versioned.csv"))
    assert "not a list of frames" in done.stderr and re.search(r"3[78]\.\d fps", done.stdout)
