"""From a slow frame's stacks to its function, and to each output."""
import json
import random
import tarfile

import pytest

from cli.command import presentscope, window, words
from cli.profiles import CUT, Stutter, stuttering
from cli.synthetic import MS, START, write

MODULES = [{"path": "/nowhere/secret/game"}, {"path": "/nowhere/libc.so.6"}]
MAIN, FRAME, DRAW, AI, PATH, AUDIO = ((0, n << 8, n << 8 | 5) for n in range(1, 7))
MEMSET = (1, 0x9000, 0x9010)
DRAWING = [([MAIN, FRAME, DRAW], 9)]
PATHING = Stutter([([MAIN, FRAME, AI, PATH], 30)], DRAWING)


@pytest.fixture
def log(tmp_path):
    return lambda *stutters, **facts: write(tmp_path / "game.jsonl",
                                            stuttering(MODULES, *stutters, **facts))


def hitches(path):
    return window(path)["hitches"]["list"]


def offsets(hitch):
    return [int(call["offset"], 16) for call in hitch.get("stack", [])]


def test_the_excess_is_blamed_and_not_the_busiest_function(log):
    [hitch] = hitches(log(Stutter([([MAIN, FRAME, AI, PATH], 9)], DRAWING)))
    assert (hitch["module"], hitch["offset"]) == ("game", "0x505") and "function" not in hitch
    assert offsets(hitch) == [0x505, 0x405, 0x205, 0x105] and "stack_is_cut" not in hitch


def test_work_that_is_shared_is_blamed_on_the_common_caller(log):
    shared = [([MAIN, FRAME, AI, PATH], 15), ([MAIN, FRAME, AI, AUDIO], 15)]
    assert offsets(hitches(log(Stutter(shared, DRAWING)))[0])[0] == 0x405


def test_the_systems_code_is_blamed_on_its_caller(log):
    [hitch] = hitches(log(Stutter([([MAIN, FRAME, AI, MEMSET], 30)], DRAWING)))
    assert (hitch["module"], hitch["offset"], offsets(hitch)[0]) == ("game", "0x405", 0x9010)


def test_stacks_that_are_cut_at_different_calls_add_up(log):
    cut = [([FRAME, AI, PATH], 10), ([AI, PATH], 10), ([PATH, PATH], 10)]
    [hitch] = hitches(log(Stutter(cut, DRAWING, root=CUT)))
    assert hitch["offset"] == "0x505" and hitch["stack_is_cut"]


def test_cut_stacks_that_share_no_function_name_their_module(log):
    scattered = [([AI, MEMSET], 10), ([PATH], 10), ([AUDIO], 10)]
    [hitch] = hitches(log(Stutter(scattered, root=CUT)))
    assert hitch["module"] == "game" and not {"offset", "stack"} & hitch.keys()
    assert hitch["evidence"].endswith(", in game")


def test_few_samples_speak_for_a_thread_that_was_in_the_kernel(log):
    writing = Stutter([([MAIN, AUDIO], 12)], DRAWING, late_ms=100, thread={"kernel_ns": 90 * MS})
    assert hitches(log(writing))[0]["offset"] == "0x605"


def test_a_wait_for_nobody_known_still_has_its_place(log):
    [hitch] = hitches(log(Stutter([([MAIN, AI], 30)], is_asleep=True)))
    assert "thread" not in hitch and hitch["offset"] == "0x405"
    assert "in game+0x400; which thread held the frame up is not known" in hitch["evidence"]


def test_recursion_counts_once(log):
    work = [([MAIN, FRAME, AI, AI, AI, AI], 10), ([MAIN, FRAME, PATH], 20)]
    assert hitches(log(Stutter(work, DRAWING)))[0]["offset"] == "0x505"


def test_a_function_that_is_also_a_caller_needs_the_excess_at_its_inner_call(log):
    script = [([MAIN, FRAME, AI, FRAME], 30)]
    assert offsets(hitches(log(Stutter(script, DRAWING)))[0]) == [0x205, 0x405, 0x205, 0x105]
    mixed = [([MAIN, FRAME, AI, FRAME], 16), ([MAIN, FRAME, AI, PATH], 14)]
    assert hitches(log(Stutter(mixed, DRAWING)))[0]["offset"] == "0x405"


@pytest.mark.parametrize("stutter", [
    Stutter([([MAIN, PATH], 4)], DRAWING, late_ms=9),
    Stutter([([MAIN, PATH], 10)], DRAWING, late_ms=100),
    Stutter([([MAIN, PATH], 30)], is_asleep=True, late_ms=100),
    Stutter([([MAIN, PATH], 30)], DRAWING, thread={"tid": 43}),
    Stutter([([MAIN, PATH], 30)], thread={"running_ns": 0, "runnable_ns": 35 * MS}),
], ids=["few samples", "little of the work", "little of the sleep", "another thread", "preempted"])
def test_stacks_that_do_not_explain_a_hitch_name_nothing(log, stutter):
    [hitch] = hitches(log(stutter))
    assert hitch["cause"] != "unknown" and not {"module", "stack", "function"} & hitch.keys()


@pytest.mark.parametrize("seed", range(5))
def test_a_planted_function_is_found_among_random_ones(log, seed):
    chance = random.Random(seed)
    functions = [(0, n << 8, n << 8 | 1) for n in range(16, 40)]
    planted, stutters = [], []
    for _ in range(8):
        culprit, *others = chance.sample(functions, len(functions))
        usual = [([MAIN, *chance.choices(others, k=chance.randint(1, 5))], 2) for _ in range(4)]
        callers = [MAIN, *chance.sample(others, 2), culprit]
        extra = [([*callers, leaf], chance.uniform(3, 5)) for leaf in chance.sample(others, 4)]
        planted.append(culprit[2])
        stutters.append(Stutter(extra, usual))
    assert [offsets(hitch)[0] for hitch in hitches(log(*stutters))] == planted


def test_hitches_are_grouped_by_culprit_the_costliest_first(log):
    audio = Stutter([([MAIN, AUDIO], 70)], DRAWING)
    pipe = Stutter([([MAIN, AI], 20)], is_asleep=True,
                   thread={"waited_on": "pipe", "wait_name": "encoder"})
    path = log(PATHING, audio, pipe, PATHING, PATHING)
    assert [(group["kind"], group["name"], group["count"], group["lost_ms"])
            for group in window(path)["hitches"]["culprits"]] == [
        ("code", "game+0x500", 3, 90), ("code", "game+0x600", 1, 70), ("wait", "encoder", 1, 20)]
    text = words("summary", path)
    assert "3 lost 90 ms. The worst is 40.0 ms" in text and "--symbols DIR" in text
    assert text.index("in game+0x500") < text.index("in game+0x600")
    assert words("summary", "--hitches", 5, path).count("in game+0x500") == 3


def test_a_log_without_stacks_says_how_to_get_them(tmp_path):
    lines = [line for line in stuttering(MODULES, PATHING) if line["type"] != "stacks"]
    assert "run again with" not in words("summary", write(tmp_path / "on.jsonl", lines))
    lines[0]["settings"] = {}
    assert "with PRESENTSCOPE_STACKS=1" in words("summary", write(tmp_path / "off.jsonl", lines))
    lines.insert(1, {"type": "stacks", "time_ns": START, "reason": "perf is refused"})
    assert "Stacks are missing: perf is refused" in words("summary", write(tmp_path / "no", lines))


@pytest.mark.parametrize("change, cause", [
    ({"calls": [[0, 0, 1, 1]]}, '"calls"'), ({"calls": [[-1, 2, 1, 1]]}, '"calls"'),
    ({"calls": [[-1, 0]]}, '"calls"'), ({"slices": [[42, 0, 1, 99, 0]]}, '"slices"'),
    ({"usual": ["text"]}, '"usual"'), ({"from_ns": None}, '"from_ns" is missing'),
    ({"calls": [[n - 1, 0, 1, 1] for n in range(2000)]}, "more than 1024 calls deep"),
])
def test_a_damaged_profile_is_refused(tmp_path, change, cause):
    lines = [line | change if line["type"] == "stacks" else line
             for line in stuttering(MODULES, PATHING)]
    assert cause in presentscope("summary", write(tmp_path / "log", lines), status=2).stderr


def test_a_trace_has_real_ids_and_nested_stacks(log):
    trace = presentscope("export", "-f", "perfetto", log(PATHING)).stdout
    events = json.loads(trace)["traceEvents"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert {event["pid"] for event in events} == {42}
    assert names[42] == "game" and all(tid >= 2 ** 22 for tid in names if tid != 42)
    stacks, slices = {tid: [] for tid in names}, []
    for event in events:
        if event["ph"] == "B":
            stacks[event["tid"]].append(event)
        elif event["ph"] == "E":
            begun = stacks[event["tid"]].pop()
            slices.append((names[event["tid"]], begun["name"], len(stacks[event["tid"]]),
                           round(begun["ts"] - START / 1000), round(event["ts"] - begun["ts"])))
    assert not any(stacks.values())
    assert ("Stacks of thread 42", "game+0x500", 3, 990_000, 30_000) in slices
    assert ("game", "running", 0, 990_000, 40_000) in slices


def test_a_trace_is_lined_up_with_a_system_trace(log, tmp_path):
    system, both = tmp_path / "system", tmp_path / "both.tar"
    system.write_bytes(random.Random(1).randbytes(1025))
    export = ["export", "-f", "perfetto", "-o", both, "--system-trace"]
    assert "CLOCK_BOOTTIME" in presentscope(*export, system, log(), status=2).stderr
    path = log(PATHING, monotonic_ns=START, boottime_ns=START + 7 * MS)
    assert "cannot read" in presentscope(*export, tmp_path / "none", path, status=2).stderr
    presentscope(*export, system, path)
    with tarfile.open(both) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive}
    theirs, ours = json.loads(files["perfetto_manifest.json"])["perfetto_manifest"]["files"]
    assert ours["clocks"] == {"sync_to": {"file": theirs["path"], "clock": "BOOTTIME"},
                              "offset_ns": 7 * MS}
    assert files[theirs["path"]] == system.read_bytes()
    assert files[ours["path"]].decode() == presentscope("export", "-f", "perfetto", path).stdout


def test_a_deep_stack_leaves_the_flame_graph_room_for_the_blamed_function(log):
    trunk = [(0, n << 16, n << 16 | 5) for n in range(1, 131)]
    path = log(Stutter([([*trunk, PATH], 24), ([*trunk, AUDIO], 6)]))
    data = presentscope("report", "-o", "-", path).stdout.split('id="data">')[1].split("</")[0]
    [hitch] = json.loads(data)["view"]["longest_hitches"]
    assert [(box["name"], box["ms"], "is_blamed" in box) for box in hitch["flame"][-3:]] == [
        ("game+0x820000", 30, False), ("game+0x500", 24, True), ("game+0x600", 6, False)]


def test_the_report_draws_the_threads_and_the_excess(show):
    modules = [{"path": "/nowhere/secret/<img src=x>"}]
    page = show(stuttering(modules, PATHING, PATHING), fragment="#from=0.5&to=1.5")
    page.click("#hitch-table button")
    boxes = page.value("[...document.querySelectorAll('#flame title')].map((t) => t.textContent)")
    assert boxes == [f"<img src=x>+0x{n}00: 30.0 ms" for n in (1, 2, 4, 5)]
    assert "game (42)" in page.text("#threads") and "running" in page.text("#threads")
    assert not page.value("document.querySelector('main img')")
