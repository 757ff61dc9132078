"""One made-up run, written as each of the other tools would write it."""
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

FRAMES = 60
IN_PRESENT, GPU_BEGIN, READY, GPU_BUSY = 0.25, -2.0, 3.0, 4.5
LONG_FRAME, DROPPED = 30, (10, 11, 40)


@dataclass
class Present:
    """In milliseconds. `latency` and `change` are None for a frame that was dropped."""
    time: float
    interval: float
    latency: float | None
    change: float | None

    @property
    def busy(self) -> float:
        return self.interval - IN_PRESENT


def presents() -> Iterator[Present]:
    time, shown = 1000.0, 1012.0
    for i in range(FRAMES):
        interval = 80.5 if i == LONG_FRAME else 10 + i % 4 * 1.125
        time += interval
        if i in DROPPED:
            yield Present(time, interval, None, None)
        else:
            latency = 12 + i % 3 * 0.5
            yield Present(time, interval, latency, time + latency - shown)
            shown = time + latency


def cell(value: float | None, absent: str = "NA") -> str:
    return absent if value is None else f"{value:.4f}"


def table(names: str, row: Callable[[Present], str]) -> str:
    return "\n".join([names, *map(row, presents())]) + "\n"


FIRST = "Application,ProcessID,SwapChainAddress,Runtime,SyncInterval,PresentFlags,AllowsTearing,"
GAME = "game.exe,77,0x000001F0,DXGI,0,0,1,Hardware: Independent Flip"
OLD = ("Dropped,TimeInSeconds,MsBetweenPresents,MsBetweenDisplayChange,MsInPresentAPI,"
       "MsUntilRenderComplete,MsUntilDisplayed")


def old_cells(p: Present) -> str:
    return (f"{p.latency is None:d},{p.time / 1000:.6f},{p.interval:.3f},{cell(p.change, '0.000')},"
            f"{IN_PRESENT:.3f},{READY:.3f},{p.latency or 0:.3f}")


def presentmon_1() -> str:
    return table(f"{FIRST}PresentMode,{OLD}", lambda p: f"{GAME},{old_cells(p)}")


def presentmon_2(column: str = "TimeInMs",
                 time: Callable[[float], str] = "{:.4f}".format) -> str:
    return "\ufeff" + table(
        f"{FIRST}PresentMode,FrameType,{column},MsBetweenPresents,MsBetweenDisplayChange,"
        "MsInPresentAPI,MsRenderPresentLatency,MsUntilDisplayed,MsCPUBusy,MsCPUWait,MsGPUTime,"
        "MsGPUBusy,MsClickToPhotonLatency",
        lambda p: f"{GAME},Application,{time(p.time)},{p.interval:.14f},{cell(p.change)},"
        f"{IN_PRESENT},{READY},{cell(p.latency)},{p.busy},{IN_PRESENT},{READY - GPU_BEGIN},"
        f"{GPU_BUSY},NA")


def presentmon_from_start() -> str:
    return table(
        f"{FIRST}PresentMode,CPUStartTime,FrameTime,CPUBusy,CPUWait,GPULatency,GPUTime,GPUBusy,"
        "DisplayLatency,ClickToPhotonLatency",
        lambda p: f"{GAME},{p.time - p.busy:.4f},{p.interval},{p.busy},{IN_PRESENT},"
        f"{p.busy + GPU_BEGIN},{READY - GPU_BEGIN},{GPU_BUSY},"
        f"{cell(p.latency and p.latency + p.busy)},NA")


def ocat() -> str:
    names, first, *rest = presentmon_1().splitlines()
    return "\n".join([names + ",Width,Height,Motherboard,OS,Processor,System RAM,GPU",
                      first + ',1920,1080,"Boards, Inc.","Windows 10",Some CPU,16 GB DDR4,Some GPU',
                      *rest, ""])


def frameview() -> str:
    return table(
        "Application,GPU,CPU,Resolution,Runtime,ProcessID,SwapChainAddress,SyncInterval,"
        f"{OLD.replace('MsUntilRenderComplete', 'MsRenderPresentLatency')},"
        "GPU0Clk(MHz),GPU1Clk(MHz)",
        lambda p: f"game.exe,Some GPU,Some CPU,1920x1080,D3D12,77,0x1F0,0,{old_cells(p)}, 1500,NA")


def capframex_csv() -> str:
    return ("//Ignore=true\n//GameName=The Game\n//OS=Windows 10\n//Processor=Some CPU\n"
            "//GPU=Some GPU\n//Comment=high, no RT\n" + presentmon_1())


def capframex_run() -> dict[str, object]:
    rows = list(presents())
    return {"Hash": "0", "SensorData2": {"MeasureTime": {"Values": [0.0, 0.25]}}, "CaptureData": {
        "TimeInSeconds": [(p.time - p.interval - 1000) / 1000 for p in rows],
        "MsBetweenPresents": [p.interval for p in rows],
        "MsInPresentAPI": [IN_PRESENT] * FRAMES,
        "MsBetweenDisplayChange": [p.change or 0.0 for p in rows],
        "MsUntilRenderComplete": [0.0] * FRAMES,
        "MsUntilDisplayed": [p.latency or 0.0 for p in rows],
        "Dropped": [False] * FRAMES,  # as it stores a capture that had no such column
        "PcLatency": ["NaN"] * FRAMES,
        "GpuActive": None}}


def capframex_json(*runs: dict[str, object], indent: int | None = None) -> str:
    info = {"ProcessName": "game.exe", "GameName": "The Game", "OS": "Windows 10",
            "Processor": "Some CPU", "GPU": "Some GPU", "Comment": None}
    return json.dumps({"Hash": "0", "Info": info, "Runs": runs or [capframex_run()]}, indent=indent)


SYSTEM = ("os,cpu,gpu,ram,kernel,driver,cpuscheduler\n"
          "Some Linux,Some CPU,llvmpipe (LLVM 15, 256 bits),1024,6.1,Mesa,schedutil\n")


def mangohud(per_ms: int = 1) -> str:
    return SYSTEM + table("fps,frametime,cpu_load,cpu_power,elapsed", lambda p: (
        f"{1000 / p.interval:g},{p.interval * per_ms:g},12.5,0,{round(p.time * 1e6) + 17}"))


def mangohud_samples(every_ms: float, times: list[float]) -> str:
    """Each row repeats the time of the last frame that had ended."""
    rows, now, end = [], times[0] + 0.3, times[0]
    for last, next_time in zip(times, times[1:]):
        end += next_time
        while now < end:
            rows.append(f"{1000 / last:g},{last:g},{round(now * 1e6)}\n")
            now += every_ms
    system = "v1\nv0.8.1\n-----SYSTEM INFO-----\n" + SYSTEM + "-----FRAME METRICS-----\n"
    return system + "fps,frametime,elapsed\n" + "".join(rows)
