"""What the command makes of the kernel's counters and the sensors, in made-up logs."""
import json
import random

import pytest
from pytest import approx

from cli.command import presentscope, window, words
from cli.synthetic import MS, START, Model, close_up, from_frame_times, swapchain, thread, write


def ms(**times):
    return {f"{key}_ns": round(value * MS) for key, value in times.items()}


@pytest.fixture
def log(tmp_path):
    def with_samples(lines, *samples, **facts):
        first, *middle, last = lines
        return write(tmp_path / "game.jsonl", [first | facts, *middle, *samples, last])

    return with_samples


PRESENTED = START + 1100 * MS


def slow_frame(presenter, *others, **fields):
    """A frame of 110 ms among those of 10, in which the presenting thread usually runs for 3."""
    sample = close_up(PRESENTED, 110 * MS, 10 * MS, **ms(usual=3) | presenter)
    return (from_frame_times([10] * 99 + [110] + [10] * 100),
            sample | {"threads": [*sample["threads"], *others]} | fields)


def compiling(end):
    return {**ms(running=95, compile=95), "compile_end_ns": PRESENTED - end * MS}


ASLEEP = ms(running=3, asleep=105)
SUBMIT = ASLEEP | {"name": "dxvk-submit", "tid": 50}


@pytest.mark.parametrize("case, cause, culprit", [
    (slow_frame(ms(running=103)), "cpu", "game"),
    (slow_frame(ms(running=40, runnable=63)), "cpu", "game"),
    (slow_frame(ms(running=4, runnable=99)), "preempted", "game"),
    (slow_frame(ms(running=20, storage=80)), "io", "game"),
    (slow_frame(ms(running=100, kernel=90) | {"storage_bytes": 8 << 20}), "io", "game"),
    (slow_frame(ms(running=100, kernel=90) | {"storage_bytes": 4096}), "cpu", "game"),
    (slow_frame(ASLEEP), "blocked", None),
    (slow_frame(ASLEEP, thread("loader", 43, **ms(running=100))), "blocked", None),
    (slow_frame(ASLEEP, thread("job", 43, **ms(running=100, usual=2))), "cpu", "job"),
    (slow_frame(ASLEEP, thread("spinner", 43, **ms(running=110, usual=10))), "blocked", None),
    (slow_frame(ASLEEP, thread("shader", 43, **compiling(2))), "compile", "shader"),
    (slow_frame(ASLEEP, thread("shader", 43, **compiling(45))), "blocked", None),
    (slow_frame(ms(running=103), thread("shader", 43, **compiling(2))), "cpu", "game"),
    (slow_frame(ms(running=3), **ms(frozen=90)), "frozen", None),
    (slow_frame(ms(running=3, asleep=70), **ms(frozen=35)), "unknown", None),
    (slow_frame(ms(running=10), **ms(over_quota=180)), "preempted", None),
    (slow_frame(ms(running=3)), "unknown", None),  # as when a hypervisor took the CPU
    (slow_frame(ms(running=53, asleep=55)), "unknown", None),
    (slow_frame(ms(running=70), **ms(span=400)), "unknown", None),  # the work may lie outside it
])
def test_the_close_up_names_the_cause(log, case, cause, culprit):
    hitch, = window(log(*case))["hitches"]["list"]
    assert (hitch["cause"], hitch.get("thread")) == (cause, culprit)
    assert culprit is None or f"'{culprit}'" in hitch["evidence"]
    assert cause != "blocked" or "thread 'game' slept for 105.0 ms; which" in hitch["evidence"]


@pytest.mark.parametrize("others, cause, culprit", [
    ([thread(**ms(running=103, usual=4))], "cpu", "game"),
    ([thread(**ms(running=110, usual=10))], "cpu", "game"),
    ([thread(**ms(running=4, asleep=104, usual=4))], "blocked", None),
    ([thread(**ms(asleep=110)), thread("sim", 43, **ASLEEP, **ms(usual=3))],
     "blocked", None),
    ([thread(**ms(running=9, storage=95, usual=4))], "io", "game"),
    ([thread(**ASLEEP), thread("dxvk-cs", 43, **compiling(2), **ms(usual=2))],
     "compile", "dxvk-cs"),
    ([thread(**ms(running=103, usual=4)), thread("dxvk-shader", 43, **compiling(2))],
     "unknown", None),
    ([thread(**ASLEEP, **ms(usual=3)), thread("render", 43, **ms(running=110, usual=10))],
     "unknown", None),
])
def test_under_dxvk_the_games_own_threads_are_asked(log, others, cause, culprit):
    hitch, = window(log(*slow_frame(SUBMIT, *others), engine="DXVK"))["hitches"]["list"]
    assert (hitch["cause"], hitch.get("thread")) == (cause, culprit)


def hitches_without_samples(log, **model):
    planted = {60 * (i + 1): (cause, 90) for i, cause in enumerate(("cpu", "display", "gpu"))}
    lines = list(Model(planted=planted, without=("system",), **model).lines())
    return lines, window(log(lines))["hitches"]["list"]


def test_without_the_evidence_there_is_only_a_suspect(log):
    lines, (cpu, display, gpu) = hitches_without_samples(log)
    assert [(hitch["cause"], hitch.get("suspect")) for hitch in (cpu, display, gpu)] == [
        ("unknown", "cpu"), ("unknown", "display"), ("gpu", None)]
    assert "PRESENTSCOPE_SYSTEM=1 would tell whether it worked or waited" in cpu["evidence"]

    lines[1] |= {"gpu": "llvmpipe (LLVM 15)", "driver": "llvmpipe"}  # it stops with the process
    assert window(log(lines))["hitches"]["list"][2]["cause"] == "unknown"


def test_an_app_that_goes_on_presenting_was_running(log):
    assert hitches_without_samples(log, mailbox=True, cpu=5, gpu=3)[1][1]["cause"] == "display"


def tallies(*threads, seconds=6, presents=40, **fields):
    return [{"type": "system", "time_ns": START + 1000 * MS * (i + 1), "span_ns": 1000 * MS,
             "presents": presents, "running_ns": sum(each["running_ns"] for each in threads),
             "frozen_ns": 0, "threads": list(threads), **fields} for i in range(seconds)]


def uneven(gpu):
    """About 40 fps, spent outside Vulkan's calls, and too unevenly for a clock."""
    chance = random.Random(1)
    lines = from_frame_times([chance.uniform(23, 30) for _ in range(230)])
    for line in lines[2:-1] if gpu else []:
        line.update(gpu_busy_ns=gpu * MS, gpu_end_ns=line["present_begin_ns"] + gpu * MS)
    return lines


def presenter(**times):
    return thread("presenter", 50, presents=True, **ms(**times))


@pytest.mark.parametrize("engine, gpu, samples, bound", [
    ("", 0, tallies(presenter(running=980)), "cpu"),
    ("", 0, tallies(presenter(running=500, runnable=480)), "cpu"),
    ("", 0, tallies(presenter(running=190)), "unknown"),
    ("", 3, tallies(presenter(running=190)), "app_limit"),
    ("DXVK", 3, [], "unknown"),
    ("DXVK", 3, tallies(presenter(running=20), thread(**ms(running=970))), "cpu"),
    ("vkd3d", 0, tallies(presenter(running=20), thread(**ms(running=200))), "unknown"),
    ("DXVK", 20, tallies(presenter(running=20), thread(**ms(running=200))), "gpu"),
    ("DXVK", 0, tallies(presenter(running=20), thread("llvmpipe-0", 9, **ms(running=990))),
     "unknown"),
])
def test_cpu_bound_needs_a_busy_thread(log, engine, gpu, samples, bound):
    path = log(uneven(gpu), *samples, engine=engine)
    found = window(path)
    assert found["bound"] == bound
    assert "App time" not in words("summary", path)
    assert ("App time is not the game's" in str(found["notes"])) == bool(engine)


def test_a_sleeping_app_at_a_common_cap_limits_itself(log):
    chance = random.Random(1)
    times = [chance.uniform(30, 37) for _ in range(180)]
    lines = from_frame_times([time * 6000 / sum(times) for time in times])
    assert window(log(lines))["bound"] == "cpu"
    assert window(log(lines, *tallies(presenter(running=150))))["bound"] == "app_limit"


def reading(second, **values):
    return {"type": "system", "time_ns": START + round(second * 1000 * MS), "span_ns": 1000 * MS,
            "cpu_read_ns": MS // 10, **values}


@pytest.mark.parametrize("during, cause", [
    ({"gpu_mhz": 300, "gpu_heat_limit": 1}, "throttled"),
    ({"gpu_mhz": 300, "gpu_heat_limit": 0}, "gpu"),  # a GPU also slows down to save power
    ({"gpu_mhz": 1900, "gpu_power_limit": 1}, "gpu"),  # as any busy GPU is
])
def test_throttling_needs_a_reason_and_a_clock_that_explains_it(log, during, cause):
    lines = Model(images=2, planted={100: ("gpu", 25)}).lines()
    hitch, = window(log(lines, reading(1, gpu_mhz=2000), reading(2, **during)))["hitches"]["list"]
    assert hitch["cause"] == cause


def test_a_hitch_of_our_own_making_shows(log):
    found = window(log(*slow_frame(ASLEEP), reading(1.098, slow_read_ns=97 * MS)))
    assert found["hitches"]["list"][0]["evidence"] == "reading the sensors took 97.1 ms just then"
    assert found["hitches"]["causes"]["sensors"] == 1 and "took up to 97 ms" in str(found["notes"])


def recurring(log, ticks):
    """A hitch begins at each of these hundredths of a second."""
    times, tick = [], 0
    while tick < 4000:
        times.append(60 if tick in ticks else 10)
        tick += times[-1] // 10
    return window(log(from_frame_times(times)))


def test_hitches_that_recur(log):
    found = recurring(log, {*range(100, 4000, 200), 333, 2222} - {1100})
    assert found["hitches"]["recurring"] == {"count": 19, "period_s": 2, "cause": "unknown"}
    assert [hitch["time_s"] for hitch in found["hitches"]["list"]
            if "recurs" not in hitch] == approx([3.35, 22.24])
    assert "Of them, 19 recur every 2.00 s." in found["verdict"]


def test_hitches_at_random_do_not(log):
    chance = random.Random(1)
    runs = [recurring(log, set(chance.sample(range(4000), count))) for count in (5, 8, 15, 60) * 3]
    assert not any("recurring" in found["hitches"] for found in runs)


@pytest.mark.parametrize("case, cause, status", [
    (slow_frame(ms(running=3), **ms(frozen=90)), "frozen", 1),
    (slow_frame(ms(running=3), **ms(frozen=90)), "io", 0),
    (slow_frame(ms(running=20, storage=80)), "io", 1),
    (slow_frame(ms(running=4, runnable=99)), "preempted", 1),
    (slow_frame(ASLEEP), "blocked", 1),
    (slow_frame(ASLEEP), "throttled", 0),
])
def test_each_cause_has_a_budget(log, case, cause, status):
    presentscope("check", f"--max-hitches-{cause}=0", log(*case), status=status)


@pytest.mark.parametrize("cause", ["cpu", "frozen", "preempted", "io", "blocked", "throttled"])
def test_which_a_log_without_the_evidence_cannot_pass(log, cause):
    done = presentscope("check", f"--max-hitches-{cause}=0", log(slow_frame({})[0]), status=None)
    assert "inconclusive" in done.stdout


NASTY = '<b>"x"\x1b[2J'


@pytest.fixture
def sensed(log):
    """100 fps for 4 s. The GPU draws 100 W for half of that, and then 200."""
    readings = [reading(second, cpu_watts=50, gpu_watts=100 + 100 * (second > 2), gpu_percent=90,
                        gpu_celsius=60 + second, vram_mib=2048, gpu_power_limit=int(second > 3))
                for second in (4, 1, 2, 3)]
    threads = presenter(running=100), thread(NASTY, **ms(running=700))
    return log(from_frame_times([10] * 400), *readings, *tallies(*threads, seconds=4, presents=100))


def test_the_summary_gives_power_and_the_busiest_thread(sensed):
    text = words("summary", "-v", sensed)
    assert "200.0 W (CPU 50.0, GPU 150.0); 0.50 frames per joule" in text
    assert """the busiest is '<b>"x"?[2J' at 70% of a core (7.0 ms a frame)""" in text
    assert "90% load, up to 64 °C, at its power limit 25% of the time" in text
    assert window("--from", 2.1, sensed)["sensors"]["watts"] == 250


@pytest.mark.parametrize("parts, said", [
    ({"cpu_watts": 2.5, "gpu_watts": 1.5}, "10.0 W for the whole chip (CPU cores 2.5, GPU 1.5); "),
    ({"cpu_watts": 9.9}, "10.0 W for the whole chip; "),
])
def test_a_handheld_on_its_battery(log, parts, said):
    path = log(from_frame_times([10] * 400), *(
        reading(second, socket_watts=10, battery_watts=16, battery_percent=70 - second,
                battery_minutes=100 - second, **parts) for second in (1, 2, 3, 4)))
    text = words("summary", "-v", path)
    assert said + "10.00 frames per joule" in text
    assert "16.0 W for the whole machine, 66% charged at the end, about 96 min left" in text
    assert window(path)["sensors"]["battery_minutes"] == {"mean": 97.5, "max": 99, "last": 96}
    rows = presentscope("export", "-f", "mangohud", path).stdout.splitlines()[2:]
    assert rows[0].endswith(",socket_power,battery_power,battery_minutes,battery_percent,elapsed")
    assert rows[-1].endswith(",10,16,96,66,4000000000")
    assert "Battery drain, W" in presentscope("export", "-f", "perfetto", path).stdout


def test_mangohuds_columns_are_filled(sensed, tmp_path):
    rows = presentscope("export", "-f", "mangohud", sensed).stdout.splitlines()[2:]
    assert rows[0] == "fps,frametime,cpu_power,gpu_load,gpu_temp,gpu_vram_used,gpu_power,elapsed"
    assert rows[50] == "100.0000,10.000000,50,90,61,2,100,500000000"
    assert rows[-1] == "100.0000,10.000000,50,90,64,2,200,4000000000"


def test_perfetto_has_the_sensors_on_the_frames_clock(sensed):
    events = json.loads(presentscope("export", "-f", "perfetto", sensed).stdout)["traceEvents"]
    assert [((event["ts"] * 1000 - START) / 1e9, event["args"]["value"]) for event in events
            if event["name"] == "GPU power, W"] == [(0, 100), (1, 100), (2, 200), (3, 200)]


def test_the_report_plots_them(show, sensed):
    page = show(sensed, fragment="#from=2.1&to=4")
    assert page.each(".sensor h3", "node.textContent") == [
        "Load, %", "Power, W", "Temperature, °C", "Clocks held down (1 is yes)",
        "Memory in use, MiB"]
    assert page.value("state.view.runs[0].lines.gpu_watts") == [2.55, 200, 3.5, 200]
    assert page.value("state.view.runs[0].window.system.threads[0].name") == '<b>"x"?[2J'
    assert len(page.each("#power-plot .line", "node.getAttribute('d')")) == 2


@pytest.mark.parametrize("fields, complaint", [
    ({"time_ns": None}, "time_ns"), ({"gpu_watts": "hot"}, '"gpu_watts" must be a number'),
    ({"threads": [{"running_ns": -1}]}, "running_ns")])
def test_a_bad_sample_is_refused(log, fields, complaint):
    path = log(from_frame_times([10] * 20), reading(1) | fields)
    assert complaint in presentscope("summary", path, status=2).stderr


@pytest.mark.parametrize("length, cause", [(110, "recreation"), (900, "unknown")])
def test_long_work_beside_a_new_swapchain_is_not_blamed_on_it(log, length, cause):
    lines = from_frame_times([10] * 99 + [length] + [10] * 100)
    for line in lines[102:-1]:
        line |= {"swapchain": 2, "frame": line["frame"] - 100}
    lines.insert(102, swapchain(2, replaces=1))
    sample = close_up(lines[103]["present_begin_ns"], length * MS, 10 * MS,
                      **ms(running=length - 7, usual=3))
    assert [hitch["cause"] for hitch in window(log(lines, sample))["hitches"]["list"]] == [cause]
