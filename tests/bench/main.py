"""Runs the benchmarks that tools/bench names."""
import os
import re
import sys
from pathlib import Path

from bench import calls, hud, latency, pacing, resources, stacks, windows
from conftest import drop_user_settings
from games import bench as games

PARTS = {
    "calls": calls.beside_other_layers,
    "vkcube": calls.real_vkcube,
    "windows": windows.tables,
    "options": calls.options,
    "threads": calls.threads,
    "resources": resources.tables,
    "hud": hud.tables,
    "stacks": stacks.tables,
    "pacing": pacing.tables,
    "latency": latency.tables,
    "games": games.tables,
    "dxvk-latency": games.latency_tables,
}


def main(names: list[str]) -> int:
    for name in set(names) - PARTS.keys():
        print(f"bench: unknown part '{name}'; see --help", file=sys.stderr)
        return 2
    drop_user_settings()
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{os.cpu_count()} cores of {models[0] if models else os.uname().machine},",
          f"load average {os.getloadavg()[0]:.1f} at the start")
    for name in names or [name for name in PARTS if PARTS[name].__module__ != games.__name__]:
        for table in PARTS[name]():
            print("\n" + table, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
