"""The layer's sensors, on made-up /proc and /sys trees."""
import ctypes
import json
import os
import subprocess
from ctypes import c_uint8, c_uint16, c_uint32, c_uint64

import pytest
from pytest import approx

from harness.launch import BUILD
from harness.logs import schema

PCI = "0000:03:00.0"
DEVICE = f"sys/bus/pci/devices/{PCI}"
HWMON = f"{DEVICE}/hwmon/hwmon4"
CPUS = "sys/devices/system/cpu"
RAPL = "sys/class/powercap/intel-rapl:0"
TIMES = {"type", "time_ns", "span_ns", "cpu_read_ns", "gpu_read_ns", "slow_read_ns"}


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.startswith("proc/self/fd/"):
            (root / name).symlink_to(content)
        else:
            (root / name).write_bytes(content if isinstance(content, bytes)
                                      else f"{content}\n".encode())


class Reading(dict):
    """The sensors' values, with the whole line and the calls to NVIDIA's library beside them."""

    def __init__(self, line, calls):
        super().__init__({key: value for key, value in line.items() if key not in TIMES})
        self.line, self.calls, self.seconds = line, calls.split(), line["span_ns"] / 1e9


@pytest.fixture
def read(tmp_path):
    def take_reading(files, then={}, slow=False, pci=PCI):
        put(tmp_path, {f"{DEVICE}/vendor": "0x1002"} | files)
        folder = BUILD / "tests/system"
        with subprocess.Popen([folder / "sensor-probe", tmp_path, pci, *["slow"] * slow], text=True,
                              env=os.environ | {"LD_LIBRARY_PATH": str(folder)},
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as probe:
            assert probe.stdout.readline() == "ready\n"
            put(tmp_path, then)
            output, errors = probe.communicate("\n", timeout=60)
        assert probe.returncode == 0, errors
        schema().validate(json.loads(output))
        return Reading(json.loads(output), errors)

    return take_reading


def test_what_a_machine_lacks_is_absent(read):
    reading = read({f"{DEVICE}/gpu_busy_percent": "", f"{HWMON}/temp1_input": "N/A",
                    f"{DEVICE}/gpu_metrics": b"\x01", "proc/stat": "cp", "proc/self/cgroup": "x"})
    assert reading == {} and reading.line.keys() == TIMES - {"slow_read_ns"}


def cores(*busy):
    return "".join(f"cpu{i} {ticks} 0 0 9 0 0 0 0 0 0\n" for i, ticks in enumerate(busy)) + "intr 5"


def test_the_cpu(read):
    reading = read({
        "proc/stat": "cpu  100 0 100 700 100 0 0 0 50 0\n" + cores(50, 50, 900),
        "proc/meminfo": "MemTotal: 16777216 kB\nMemFree: 5 kB\nMemAvailable: 12582912 kB",
        "proc/self/status": "Name:\tVmRSS: 1\nVmRSS:\t  524288 kB",
        "sys/class/hwmon/hwmon0/name": "nvme", "sys/class/hwmon/hwmon0/temp1_input": 30000,
        "sys/class/hwmon/hwmon1/name": "k10temp", "sys/class/hwmon/hwmon1/temp1_input": 71500,
        f"{CPUS}/cpu0/cpufreq/scaling_cur_freq": 400000,
        f"{CPUS}/cpu1/cpufreq/scaling_cur_freq": 4200000,
        f"{CPUS}/cpu2/cpufreq/scaling_cur_freq": 5000000,  # idle, so this is only what is asked for
        f"{CPUS}/cpu0/thermal_throttle/package_throttle_count": 7,
        f"{RAPL}:0/name": "core", f"{RAPL}:0/energy_uj": 1,
        f"{RAPL}/name": "package-0", f"{RAPL}/max_energy_range_uj": 262143328850,
        f"{RAPL}/energy_uj": 262143328850 - 60_000_000,
    }, then={"proc/stat": "cpu  140 0 120 800 140 0 0 0 90 0\n" + cores(85, 74, 901),
             f"{RAPL}/energy_uj": 40_000_000,
             f"{CPUS}/cpu0/thermal_throttle/package_throttle_count": 9})
    assert reading == approx({
        "cpu_percent": 30, "cpu_mhz": 4200, "cpu_celsius": 71.5, "cpu_heat_limit": 1,
        "cpu_watts": 100 / reading.seconds, "ram_mib": 4096, "app_ram_mib": 512}, rel=0.02)


@pytest.mark.parametrize("temperatures, expected", [
    ({"Tctl": 75000, "Tdie": 55000}, {"cpu_celsius": 55}),
    ({"Tdie": 55000, "Tctl": 75000}, {"cpu_celsius": 55}),
    ({"Tctl": 0}, {}),
])
def test_the_cpus_true_temperature(read, temperatures, expected):
    files = {"name": "k10temp"}
    for number, (label, value) in enumerate(temperatures.items(), 1):
        files |= {f"temp{number}_label": label, f"temp{number}_input": value}
    assert read({f"sys/class/hwmon/hwmon1/{name}": files[name] for name in files}) == expected


def metrics(revision, layout, **values):
    """A gpu_metrics table, laid out by the C compiler's rules."""
    header = [("size", c_uint16), ("format", c_uint8), ("content", c_uint8)]
    table = type("Table", (ctypes.Structure,), {"_fields_": header + layout})
    return bytes(table(ctypes.sizeof(table), *revision, **values))


CARD = [("heat", c_uint16 * 6), ("activity", c_uint16 * 3), ("socket_power", c_uint16),
        ("energy", c_uint64), ("clock", c_uint64), ("clocks", c_uint16 * 14), ("own", c_uint32),
        ("fan_and_link", c_uint16 * 4), ("sums", c_uint32 * 2), ("hbm", c_uint16 * 4),
        ("firmware", c_uint64), ("volts", c_uint16 * 4), ("throttlers", c_uint64)]
APU = [("heat", c_uint16 * 12), ("activity", c_uint16 * 2), ("clock", c_uint64),
       ("socket_power", c_uint16), ("cpu_power", c_uint16), ("soc_power", c_uint16),
       ("gfx_power", c_uint16), ("cores", c_uint16 * 8), ("clocks", c_uint16 * 22),
       ("own", c_uint32), ("fan", c_uint16 * 4), ("throttlers", c_uint64)]
NEW_APU = [("heat", c_uint16 * 19), ("activity", c_uint16 * 30), ("clock", c_uint64),
           ("socket_power", c_uint32), ("ipu_power", c_uint16), ("apu_power", c_uint32),
           ("gfx_power", c_uint32), ("dgpu_power", c_uint32), ("all_core_power", c_uint32),
           ("powers", c_uint16 * 19), ("clocks", c_uint16 * 26),
           *((name, c_uint32) for name in "prochot spl fppt sppt thm_core thm_gfx thm_soc".split())]


def test_an_amd_card(read):
    assert read({
        f"{DEVICE}/gpu_busy_percent": 98, f"{DEVICE}/mem_info_vram_used": 5 << 30,
        f"{DEVICE}/mem_info_gtt_used": 1 << 30,
        f"{HWMON}/freq1_input": 2_400_000_000, f"{HWMON}/freq2_input": 1_000_000_000,
        f"{HWMON}/temp1_input": 66000, f"{HWMON}/temp2_input": 90000,
        f"{DEVICE}/gpu_metrics": metrics((1, 3), CARD, socket_power=212, throttlers=1 | 1 << 36),
        "sys/bus/pci/devices/0000:04:00.0/gpu_busy_percent": 1,
    }) == {"gpu_percent": 98, "vram_mib": 5120, "gpu_mhz": 2400, "vram_mhz": 1000,
           "gpu_celsius": 66, "gpu_watts": 212, "gpu_power_limit": 1, "gpu_heat_limit": 0}


@pytest.mark.parametrize("first, second, expected", [
    (b"", metrics((2, 4), APU, socket_power=14000, cpu_power=4500, gfx_power=7200,
                  throttlers=1 << 32),
     {"socket_watts": 14, "cpu_watts": 4.5, "gpu_watts": 7.2, "gpu_heat_limit": 1,
      "gpu_power_limit": 0, "cpu_heat_limit": 0}),
    (b"", metrics((2, 1), APU, socket_power=3400, cpu_power=0xffff, gfx_power=600),
     {"socket_watts": 3.4}),
    *((b"", metrics((2, 2), APU, socket_power=socket, cpu_power=9000, gfx_power=0xffff,
                    throttlers=2 ** 64 - 1), {"socket_watts": 15}) for socket in (15, 15000)),
    (b"", metrics((1, 3), CARD, heat=(80, 109), throttlers=1 << 36),
     {"gpu_heat_limit": 1, "gpu_power_limit": 0}),
    (b"", metrics((2, 2), APU, gfx_power=0xffff, throttlers=2 ** 64 - 1), {}),
    (b"", metrics((1, 3), CARD, socket_power=100, throttlers=1)[:115], {"gpu_watts": 100}),
    (b"", metrics((1, 5), CARD, socket_power=100), {}),
    (metrics((3, 0), NEW_APU, sppt=5, thm_gfx=9),
     metrics((3, 0), NEW_APU, sppt=6, thm_gfx=9, socket_power=45000, gfx_power=20000,
             all_core_power=15000),
     {"socket_watts": 45, "cpu_watts": 15, "gpu_watts": 20, "gpu_power_limit": 1,
      "gpu_heat_limit": 0, "cpu_heat_limit": 0}),
    (metrics((3, 0), NEW_APU), metrics((3, 0), NEW_APU, prochot=1),
     {"gpu_power_limit": 0, "gpu_heat_limit": 1, "cpu_heat_limit": 1}),
], ids=["APU", "a shared rail", "Renoir", "early Renoir", "hot spot", "unsupported", "cut short",
        "unknown layout", "format 3", "too hot"])
def test_amds_tables(read, first, second, expected):
    name = f"{DEVICE}/gpu_metrics"
    assert read({name: first}, then={name: second}) == expected


@pytest.mark.parametrize("slow", [False, True])
def test_a_read_that_can_stall_is_a_choice(read, slow):
    reading = read({f"{HWMON}/power1_average": 150_000_000}, slow=slow)
    assert reading == ({"gpu_watts": 150} if slow else {})
    assert ("slow_read_ns" in reading.line) == slow


def package(joules):
    return {f"{RAPL}/name": "package-0", f"{RAPL}/energy_uj": joules * 1_000_000}


AN_APU = {f"{HWMON}/in1_label": "vddnb", f"{HWMON}/power1_average": 3_200_000}


def test_an_apus_package_counts_once(read):
    assert read(AN_APU, slow=True) == {"socket_watts": 3.2}
    reading = read(AN_APU | package(1), then=package(5), slow=True)
    assert reading == approx(dict.fromkeys(["cpu_watts", "socket_watts"], 4 / reading.seconds),
                             rel=0.02)


def test_an_apus_video_memory_is_also_the_machines(read):
    assert read(AN_APU | {
        f"{DEVICE}/mem_info_vram_used": 500 << 20, f"{DEVICE}/mem_info_gtt_used": 3000 << 20,
        "proc/self/fd/5": "/dev/dri/renderD128",
        "proc/self/fdinfo/5": client(1, "drm-memory-vram:\t400 MiB\ndrm-memory-gtt:\t2000 MiB\n"
                                        "drm-resident-gtt:\t2000 MiB"),
    }) == {"vram_mib": 3500, "app_vram_mib": 2400}


def test_intels_integrated_gpu_is_in_the_package(read):
    pci = "0000:00:02.0"
    reading = read({f"sys/bus/pci/devices/{pci}/vendor": "0x8086",
                    "proc/self/fd/5": "/dev/dri/card0",
                    "proc/self/fdinfo/5": client(1, "drm-resident-system0:\t700 MiB", pci),
                    **package(1)}, then=package(5), pci=pci)
    assert (reading["socket_watts"], reading["app_vram_mib"]) == (reading["cpu_watts"], 700)


@pytest.mark.parametrize("first, second, joules", [
    ((10, 10), (60, 40), 50), ((0, 10), (0, 40), 30), ((None, 10), (None, 40), 30),
    ((0, None), (0, None), None),
], ids=["both", "the card's is 0", "the chip's alone", "only 0"])
def test_intels_energy_counters(read, first, second, joules):
    def counters(values):
        return {f"{HWMON}/energy{number}_input": value * 1_000_000
                for number, value in enumerate(values, 1) if value is not None}

    reading = read(counters(first), then=counters(second))
    assert reading == (approx({"gpu_watts": joules / reading.seconds}, rel=0.02) if joules else {})


@pytest.mark.parametrize("status, reasons", [
    (f"{DEVICE}/drm/card1/gt/gt0/throttle_reason_status",
     f"{DEVICE}/drm/card1/gt/gt0/throttle_reason_"),
    (f"{DEVICE}/tile0/gt0/freq0/throttle/status", f"{DEVICE}/tile0/gt0/freq0/throttle/reason_"),
], ids=["i915", "xe"])
def test_intels_reasons_to_throttle(read, status, reasons):
    power, heat = "pl1 pl2 pl4 vr_tdc".split(), "thermal prochot ratl vr_thermalert".split()
    for active in (None, *power, *heat, "something new"):
        files = {reasons + name: int(name == active) for name in power + heat}
        assert read(files | {status: int(active is not None)}) == (
            {} if active == "something new"
            else {"gpu_power_limit": active in power, "gpu_heat_limit": active in heat})


def test_a_sleeping_gpu_has_no_clock_and_a_stuck_sensor_no_temperature(read):
    assert read({f"{HWMON}/freq1_input": 0, f"{DEVICE}/tile0/gt0/freq0/act_freq": 0,
                 f"{HWMON}/temp1_input": 0, f"{HWMON}/power1_average": 0,
                 f"{DEVICE}/gpu_busy_percent": 0}, slow=True) == {"gpu_percent": 0}


def supply(name, kind="Battery", **facts):
    folder = f"sys/class/power_supply/{name}"
    text = "\n".join(f"POWER_SUPPLY_{key.upper()}={value}" for key, value in facts.items())
    return {f"{folder}/type": kind, f"{folder}/uevent": text,
            **({f"{folder}/scope": facts["scope"]} if "scope" in facts else {})}


IN_WATTS = {"voltage_now": 12_000_000, "power_now": 20_000_000, "energy_full_design": 60_000_000,
            "energy_full": 50_000_000, "energy_now": 30_000_000, "capacity": 60}
IN_AMPERES = {"voltage_now": 8_000_000, "current_now": -1_500_000, "charge_full": 5_000_000,
              "charge_now": 1_500_000, "capacity": 30}


@pytest.mark.parametrize("files, watts, percent, minutes", [
    (supply("BAT0", status="Discharging", **IN_WATTS), 20, 60, 90),
    (supply("battery", status="Discharging", **IN_AMPERES), 12, 30, 60),
    (supply("BAT0", status="Charging", **IN_WATTS), None, 60, None),
    (supply("BAT0", status="Discharging", **IN_WATTS | {"power_now": 0}), None, 60, None),
    (supply("BAT0", status="Discharging", **IN_WATTS) | supply("BAT2", present=0) |
     supply("BAT1", status="Not charging", **IN_WATTS | {"energy_now": 50_000_000}), 20, 80, 240),
    (supply("pad", status="Discharging", scope="Device", **IN_AMPERES) |
     supply("usb", "USB", status="Discharging", **IN_AMPERES), None, None, None),
], ids=["a laptop", "a handheld", "charging", "no rate yet", "two", "a gamepad and a charger"])
def test_the_battery(read, files, watts, percent, minutes):
    reading = read(files)
    assert [reading.get(f"battery_{name}") for name in ("watts", "percent", "minutes")] == [
        watts, percent, minutes]


def client(number, text, pci=PCI):
    return f"pos:\t0\ndrm-client-id:\t{number}\ndrm-pdev:\t{pci}\n{text}"


def test_an_intel_card_and_its_clients(read):
    def clients(cycles, total):
        own = client(7, f"drm-resident-vram0:\t2048 KiB\ndrm-cycles-rcs:\t{cycles}\n"
                        f"drm-total-cycles-rcs:\t{total}")
        return {"proc/self/fdinfo/5": own, "proc/self/fdinfo/6": own,
                "proc/self/fdinfo/7": client(8, "drm-memory-vram:\t9 MiB", "0000:04:00.0")}

    reading = read({
        **{f"proc/self/fd/{file}": "/dev/dri/renderD128" for file in (5, 6, 7)}, **clients(10, 100),
        f"{DEVICE}/tile0/gt0/freq0/act_freq": 2100, f"{HWMON}/energy1_input": 0,
    }, then={f"{HWMON}/energy1_input": 50_000_000, **clients(70, 200)})
    assert reading == approx({"app_gpu_percent": 60, "app_vram_mib": 2, "gpu_mhz": 2100,
                              "gpu_watts": 50 / reading.seconds}, rel=0.02)


def test_a_busy_count_that_steps_back(read):
    name = "proc/self/fdinfo/5"
    assert read({"proc/self/fd/5": "/dev/dri/card1", f"{DEVICE}/drm/card1/gt_act_freq_mhz": 900,
                 name: client(1, "drm-engine-render:\t5000 ns")},
                then={name: client(1, "drm-engine-render:\t4000 ns")}) == {
        "app_gpu_percent": 0, "gpu_mhz": 900}


def test_nvidias_library(read):
    nvidia = {f"{DEVICE}/vendor": "0x10de"}
    quick = read(nvidia)
    assert quick == {"gpu_percent": 97, "vram_mib": 3000}
    assert quick.calls == ["nvmlInit_v2", "nvmlShutdown"]
    assert read(nvidia, slow=True) == quick | {"gpu_watts": 250, "gpu_mhz": 1800,
                                               "gpu_heat_limit": 1, "gpu_power_limit": 0}
    assert read({}, pci="0000:09:00.0") == {}
    assert read({}, slow=True).calls == []  # the game renders on another maker's GPU


@pytest.mark.parametrize("files, throttled", [
    ({"proc/self/cgroup": "0::/user/game", "sys/fs/cgroup/user/game/cpu.max": "max 100000",
      "sys/fs/cgroup/user/cpu.max": "50000 100000",
      "sys/fs/cgroup/user/cpu.stat": "nr_throttled 3\nthrottled_usec 1500"}, 1_500_000),
    ({"proc/self/cgroup": "2:cpuset:/x\n1:cpu,cpuacct:/box",
      "sys/fs/cgroup/cpu/box/cpu.cfs_quota_us": 20000,
      "sys/fs/cgroup/cpu/box/cpu.stat": "nr_throttled 3\nthrottled_time 77"}, 77),
    ({"proc/self/cgroup": "0::/", "sys/fs/cgroup/cpu.stat": "x 1\nthrottled_usec 0"}, None),
])
def test_the_nearest_cpu_quota_counts(read, files, throttled):
    assert read(files).get("over_quota_ns") == throttled
