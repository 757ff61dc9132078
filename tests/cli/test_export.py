"""Other tools' formats."""
import csv
import json
import os
import resource
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from cli.command import COMMAND, presentscope, window
from cli.synthetic import MS, NO_DISPLAY, START, Model, forget, frame, header, swapchain, write

# Tests/Gold of Intel's PresentMon, which is not part of this project.
GOLD = os.environ.get("PRESENTMON_GOLD", "")

DEFAULT_HEADER = (
    "Application,ProcessID,SwapChainAddress,PresentRuntime,SyncInterval,PresentFlags,AllowsTearing,"
    "PresentMode,TimeInMs,MsBetweenSimulationStart,MsBetweenPresents,MsBetweenDisplayChange,"
    "MsInPresentAPI,MsRenderPresentLatency,MsUntilDisplayed,CPUStartTimeInMs,MsBetweenAppStart,"
    "MsCPUBusy,MsCPUWait,MsGPULatency,MsGPUTime,MsGPUBusy,MsGPUWait,MsAnimationError,AnimationTime,"
    "MsFlipDelay,MsAllInputToPhotonLatency,MsClickToPhotonLatency")


def export(name, *arguments):
    return presentscope("export", "--format", name, *arguments).stdout.splitlines()


@pytest.fixture
def small(tmp_path):
    return write(tmp_path / "small.jsonl", [
        header(os="Linux", cpu="CPU, 8 cores", kernel="6.1", ram_kib=1024),
        swapchain(), frame(0, 0), frame(1, 10, None, status="discarded"),
        swapchain(2, replaces=1, gpu="llvmpipe (LLVM 15, 256 bits)", driver="Mesa"),
        frame(0, 30, swapchain=2, held_ns=5 * MS)])


def test_presentmon(small):
    lines = export("presentmon", small)
    assert lines[0] == DEFAULT_HEADER
    first, dropped, last = csv.DictReader(lines)
    assert (first["MsBetweenPresents"], first["MsUntilDisplayed"]) == ("NA", "20.0000")
    assert (dropped["MsBetweenPresents"], dropped["MsUntilDisplayed"]) == ("10.0000", "NA")
    assert (last["MsBetweenDisplayChange"], last["MsGPUBusy"]) == ("30.0000", "NA")
    assert (last["MsCPUBusy"], last["MsClickToPhotonLatency"]) == ("14.9000", "NA")


def test_capframex(small):
    rows = list(csv.DictReader(export("capframex", small)))
    assert next(iter(rows[0])) == "Application" and None not in (*rows[0], *rows[0].values())
    assert not {"DisplayLatency", "DisplayedTime"} & set(rows[0])
    columns = "SwapChainAddress Dropped TimeInSeconds MsBetweenPresents MsBetweenDisplayChange"
    assert [[row[key] for key in columns.split()] for row in rows] == [
        ["0x1", "1", "0.0100000", "10.0000", "NA"], ["0x1", "0", "0.0300000", "20.0000", "30.0000"]]


def test_capframex_gets_the_system(small):
    first = next(csv.DictReader(export("capframex", small)))
    assert (first["OS"], first["GPU"]) == ("Linux", "llvmpipe (LLVM 15  256 bits)")


@pytest.mark.parametrize("lines, unknown", [
    (forget(Model().lines(), {100, 298, 299}), 3), (Model(without=NO_DISPLAY).lines(), 299)])
def test_an_unknown_frame_is_not_dropped_and_has_no_latency(tmp_path, lines, unknown):
    done = presentscope("export", "-f", "capframex", write(tmp_path / "log.jsonl", lines))
    rows = list(csv.DictReader(done.stdout.splitlines()))
    # CapFrameX takes NA for a latency of 0, and for true under Dropped, but leaves NaN out.
    assert [row["Dropped"] for row in rows] == ["0"] * 299
    assert sum(row["MsUntilDisplayed"] == "NaN" for row in rows) == unknown
    assert all(row["MsUntilDisplayed"] == "NaN" or float(row["MsUntilDisplayed"]) for row in rows)
    assert {row["Dropped"] for row in csv.DictReader(
        export("presentmon", tmp_path / "log.jsonl"))} == {"0"}


def test_waiting_is_not_exported_as_work(tmp_path):
    path = write(tmp_path / "log.jsonl", Model(cpu=2, jitter=0).lines())
    row = list(csv.DictReader(export("presentmon", path)))[100]
    assert (row["MsCPUBusy"], row["MsCPUWait"]) == ("2.0000", "14.6667")
    assert list(csv.DictReader(export("capframex", path)))[100]["MsCPUBusy"] == "2.0000"

    write(path, [header(), swapchain(), frame(0, 0), frame(1, 10, present_wait_ns=7 * MS)])
    row = list(csv.DictReader(export("presentmon", path)))[1]
    assert (row["MsCPUBusy"], row["MsCPUWait"]) == ("2.9000", "7.1000")


def capped(fields):
    """50 fps without vsync. Each frame has 3 to 6 ms of work; `fields` gets the time left over."""
    lines = [header(), swapchain(present_mode="immediate")]
    for number in range(100):
        begin = START + number * 20 * MS
        lines.append(frame(number, number * 20, 5, gpu_busy_ns=2 * MS,
                           **fields(begin, (14 + number % 4) * MS)))
    return [*lines, {"type": "end"}]


ROUND_TRIPS = {
    "held": lambda: capped(lambda begin, rest: {"held_ns": rest}),
    "held late": lambda: capped(lambda begin, rest: {"held_ns": rest, "late_held_ns": rest}),
    "held in a wait": lambda: capped(lambda begin, rest: {"wait_held_ns": rest}),
    "marked": lambda: capped(lambda begin, rest: {"simulation_begin_ns": begin - rest // 4}),
    "display-bound": Model(planted={99: ("gpu", 90), 200: ("cpu", 60)}).lines,
    "discards": Model(mailbox=True, cpu=7, gpu=3, frames=299).lines,
    "discards at the end": lambda: [header(), swapchain(), *(
        frame(i, 10 * i) if i < 30 else frame(i, 10 * i, None, status="discarded")
        for i in range(40)), {"type": "end"}],
    "recreation": Model(planted={99: ("recreation", 50)}).lines,
    "unknown frames": lambda: forget(Model().lines(), {100, 101, 299}),
    "no display times": Model(without=NO_DISPLAY).lines,
}


@pytest.mark.parametrize("kind", ["presentmon", "capframex", "mangohud"])
@pytest.mark.parametrize("name", ROUND_TRIPS)
def test_an_export_reads_back(tmp_path, name, kind):
    path = write(tmp_path / "log.jsonl", ROUND_TRIPS[name]())
    presentscope("export", "-f", kind, "-o", tmp_path / "out.csv", path)
    before, after = window(path), window(tmp_path / "out.csv")
    assert after["frame_time_ms"] == pytest.approx(before["frame_time_ms"], abs=0.0002)
    assert after["fps"]["presented"] == pytest.approx(before["fps"]["presented"], abs=0.001)
    if kind == "mangohud":
        return
    if kind == "capframex":  # which has no row for the first frame
        before = window("--from", 1e-6, path)
    for key in ("frames", "displayed", "discarded", "unknown"):
        assert after[key] == before[key]
    for key in ("latency_ms", "display_interval_ms", "gpu_time_ms", "cpu_time_ms"):
        assert after.get(key, {}) == pytest.approx(before.get(key, {}), abs=0.0003), key
    if "held" in name:
        assert after["pacing"]["held_ms"]["max"] == pytest.approx(17, abs=0.0003)
        assert after["bound"] == before["bound"] == "limiter"
    key = "animation_error_ms"
    assert after.get(key, {}) == pytest.approx(before.get(key, {}), abs=0.0005)


def test_mangohud(small):
    assert export("mangohud", small) == [
        "os,cpu,gpu,ram,kernel,driver,cpuscheduler",
        "Linux,CPU  8 cores,llvmpipe (LLVM 15  256 bits),1024,6.1,Mesa,",
        "fps,frametime,elapsed", "100.0000,10.000000,10000000", "50.0000,20.000000,30000000"]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1", '"=1', "a,=1", "a;=1",
                                  "\t=1", "a\r\n=1"])
def test_names_are_never_formulas(tmp_path, name):
    path = write(tmp_path / "log.jsonl", [header(app=name, os=name), swapchain(gpu=name),
                                          frame(0, 0), frame(1, 10)])
    for kind in ("presentmon", "capframex", "mangohud"):
        titles, cells = (line.replace(";", ",").split(",") for line in export(kind, path)[:2])
        assert len(cells) == len(titles)
        assert not any(cell.lstrip().startswith(tuple('=+-@"')) for cell in cells)


def test_perfetto_tracks_never_overlap(tmp_path):
    path = write(tmp_path / "log.jsonl", Model(images=4, planted={99: ("gpu", 90)}).lines())
    events = json.loads("\n".join(export("perfetto", path)))["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    lanes, tracks = defaultdict(list), defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            lanes[event["tid"]].append((event["ts"], event["ts"] + event["dur"]))
            tracks[names[event["tid"]]].append(event)
    for slices in lanes.values():
        assert all(a[1] <= b[0] + 1e-4 for a, b in zip(slices, slices[1:]))
    assert list(names.values()).count("In flight") >= 3 and len(tracks["In flight"]) == 300
    starts = [event["ts"] for event in tracks["Refresh"]]
    assert [b - a for a, b in zip(starts, starts[1:])] == pytest.approx(
        [16666.667] * (len(starts) - 1), abs=0.01)
    assert [event["args"]["cause"] for event in tracks["Hitches"]] == ["gpu"]


def trace(path):
    return json.loads("\n".join(export("perfetto", path)))


def test_perfetto_finds_the_facts(tmp_path):
    found = trace(write(tmp_path / "log.jsonl", Model(frames=5).lines()))
    facts = {"app": "game", "boottime_minus_monotonic_ns": 7 * MS}
    assert facts.items() <= found["metadata"].items()


def test_perfetto_does_not_draw_dequeues_as_the_screen(tmp_path):
    path = write(tmp_path / "log.jsonl",
                 [header(), swapchain(display_stage="dequeued"), frame(0, 0), frame(1, 10)])
    tracks = {e["args"]["name"] for e in trace(path)["traceEvents"] if e["name"] == "thread_name"}
    assert "In flight" in tracks and not {"On screen", "Refresh"} & tracks
    assert "lower bounds are left out" in presentscope("export", "-f", "perfetto", path).stderr


def test_perfetto_grows_with_the_frames_and_not_with_the_time(tmp_path):
    chains = range(1, 1001)
    path = write(tmp_path / "log.jsonl", [
        header(), *(swapchain(n) for n in chains),
        *({"type": "refresh", "swapchain": n, "duration_ns": 10 * MS} for n in chains),
        *(frame(i, 5000 * i + n, swapchain=n) for i in range(10) for n in chains)])
    text = presentscope("export", "-f", "perfetto", path).stdout
    assert len(text) < 5 * path.stat().st_size and text.count('"499 repeats"') == 9000


def test_an_export_is_never_appended_to_a_log(small, tmp_path):
    other = write(tmp_path / "other", [header()])
    capture = tmp_path / "capture.csv"
    export("presentmon", "-o", capture, small)
    for source, target in ((small, small), (small, other), (capture, capture)):
        before = target.read_bytes()
        with target.open("a") as output:
            done = subprocess.run([COMMAND, "export", "-f", "mangohud", source], stdout=output,
                                  stderr=subprocess.PIPE, text=True, timeout=60, check=False)
        assert (done.returncode, target.read_bytes()) == (2, before)
        assert "write to another file" in done.stderr
    assert "both the input and the output" in presentscope(
        "export", "-f", "mangohud", "-o", capture, capture, status=2).stderr


@pytest.mark.parametrize("command", [["export", "-f", "presentmon"], ["report"]])
def test_a_failed_output_leaves_the_old_file_whole(small, tmp_path, command):
    folder = tmp_path / "out"
    folder.mkdir()
    old, link = folder / "old", folder / "link"
    old.write_text("precious")
    old.chmod(0o640)
    link.symlink_to("old")
    done = presentscope(*command, "-o", link, small, status=2,
                        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "File too large" in done.stderr
    assert old.read_text() == "precious" and set(folder.iterdir()) == {old, link}
    presentscope(*command, "-o", link, small)
    assert link.is_symlink() and old.stat().st_size > 100 and old.stat().st_mode & 0o777 == 0o640


def test_output_to_a_file_but_never_over_a_log(small, tmp_path):
    before = small.read_bytes()
    export("mangohud", "-o", tmp_path / "out.csv", small)
    assert (tmp_path / "out.csv").read_text().splitlines() == export("mangohud", small)
    for command in (["export", "-f", "mangohud"], ["report"]):
        assert "overwrite" in presentscope(*command, "-o", small, small, status=2).stderr
        assert "No space" in presentscope(*command, "-o", "/dev/full", small, status=2).stderr
    assert small.read_bytes() == before


def test_a_log_that_cannot_be_read_is_not_overwritten_either(small, tmp_path):
    newer = write(tmp_path / "newer.jsonl", [header(format=2)])
    assert "overwrite" in presentscope("report", "-o", newer, small, status=2).stderr


def read_gold(name):
    with Path(GOLD, name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def gold_frame(number, row, old):
    def after(milliseconds):
        return begin + round(float(milliseconds) * MS)

    begin = int(row["TimeInQPC"]) * 100
    line = {"type": "frame", "swapchain": 1, "frame": number, "status": "discarded",
            "present_begin_ns": begin, "present_end_ns": after(row["MsInPresentAPI"]),
            "queue_end_ns": after(row["MsRenderPresentLatency"])}
    if row["MsUntilDisplayed"] != "NA":
        line.update(status="displayed", pixel_out_ns=after(row["MsUntilDisplayed"]))
    if old and float(old["msUntilRenderStart"]):
        line.update(gpu_begin_ns=after(old["msUntilRenderStart"]),
                    gpu_busy_ns=round(float(old["msGPUActive"]) * MS))
    return line


@pytest.mark.skipif(not GOLD, reason="PresentMon's reference files are absent; "
                    "PRESENTMON_GOLD names their folder")
@pytest.mark.parametrize("case", ["test_case_1", "test_case_2"])
def test_formulas_agree_with_presentmon(tmp_path, case):
    columns = ("MsBetweenPresents MsBetweenDisplayChange MsBetweenAppStart MsCPUBusy MsCPUWait "
               "MsGPULatency MsGPUTime MsGPUWait MsAnimationError").split()
    old_rows = {row["QPCTime"]: row for row in read_gold(f"{case}_v1.csv")}
    chains, compared = defaultdict(list), defaultdict(int)
    for row in read_gold(f"{case}.csv"):
        chains[row["ProcessID"], int(row["SwapChainAddress"], 16)].append(row)

    for rows in chains.values():
        path = write(tmp_path / "gold.jsonl", [header(), swapchain(), *(
            gold_frame(i, row, old_rows.get(row["TimeInQPC"])) for i, row in enumerate(rows))])
        for ours, theirs in zip(csv.DictReader(export("presentmon", path)), rows, strict=True):
            for column in columns:
                # PresentMon also saw the frames before its first row.
                if ours[column] != "NA":
                    assert float(ours[column]) == pytest.approx(float(theirs[column]), abs=0.001)
                    compared[column] += 1
    total = sum(map(len, chains.values()))
    assert all(compared[column] > 0.6 * total for column in columns), (compared, total)
