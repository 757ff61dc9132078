#!/usr/bin/python3
"""Checks that includes point one way. docs/architecture.md says what each folder is for."""
import re
import sys
from pathlib import Path
from typing import Iterator

# A folder may include itself and those before it.
ORDERS = {
    "layer": ["base", "clock", "core", "log", "system", "stacks", "runtime", "control", "wayland",
              "x11", "driver", "gpu", "stalls", "sources", "pacing", "input", "image", "watch",
              "hud", "hooks"],
    "tools/presentscope": ["base", "log", "names", "judging", "writers", "arguments",
                           "report", "run", "bench", "remote", "doctor", "commands"],
}
FIRST_WITH_VULKAN = {"layer": "driver", "tools/presentscope": "doctor"}


def faults_of(root: Path, tree: str, path: Path) -> Iterator[str]:
    order = ORDERS[tree]
    folder = path.relative_to(root / tree).parts[0]
    if folder not in order:
        yield f"it is in no folder that {Path(__file__).name} lists"
        return
    rank = order.index(folder)
    for name in re.findall(r'^#include ["<]([^">]+)', path.read_text(), re.MULTILINE):
        first = name.split("/")[0]
        if first in order[rank + 1:]:
            yield f"{folder}/ may not include {name}, which lies above it"
        elif first == "..":
            yield f"{name} must be named from the top of {tree}/"
        elif first.startswith("vulkan") and rank < order.index(FIRST_WITH_VULKAN[tree]):
            yield f"{folder}/ must not know Vulkan, but includes {name}"


def main(root: Path) -> int:
    faults = [f"{path.relative_to(root)}: {fault}" for tree in ORDERS
              for path in sorted((root / tree).rglob("*.[ch]"))
              for fault in faults_of(root, tree, path)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]))
