"""Stacks Vulkan layers in a chosen order, and reads what the stopwatch layers recorded."""
import json
import os
import platform
import shutil
from array import array
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

from harness.launch import BUILD, LAVAPIPE

SYSTEM = Path("/usr/share/vulkan")

Layer = dict[str, Any]


class Lap(NamedTuple):
    thread: int
    end_ns: int
    spent_ns: int


def from_manifest(path: Path) -> Layer:
    layer = json.loads(path.read_text())["layer"]
    if "/" in layer["library_path"]:
        layer["library_path"] = os.path.normpath(path.parent / layer["library_path"])
    return layer


def presentscope() -> Layer:
    [manifest] = BUILD.glob("share/vulkan/implicit_layer.d/presentscope.*.json")
    return from_manifest(manifest)


@cache
def folder_of_copies() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="copies.", dir=BUILD)


def copy_of(layer: Layer) -> Layer:
    """Processes that map one file keep its code in the processor's caches for each other."""
    library = shutil.copy(layer["library_path"], mkdtemp(dir=folder_of_copies().name))
    return layer | {"library_path": library}


def mesa_overlay() -> Layer:
    return from_manifest(SYSTEM / "explicit_layer.d/VkLayer_MESA_overlay.json")


def mangohud() -> Layer:
    manifests = sorted(SYSTEM.glob("implicit_layer.d/MangoHud*.json"))
    native = [path for path in manifests if platform.machine() in path.name]
    return from_manifest((native or manifests)[0])


def simulated_display() -> Layer:
    return from_manifest(BUILD / "tests/display/simulated_display.json")


def shim(name: str) -> Layer:
    """One of this folder's layers: outer, inner, or one of the floors."""
    return {
        "name": f"VK_LAYER_PRESENTSCOPE_bench_{name}",
        "type": "GLOBAL",
        "library_path": str(BUILD / f"tests/bench/lib{name}.so"),
        "api_version": "1.4.0",
        "implementation_version": "1",
        "description": name,
    }


def environment(folder: Path, layers: list[Layer]) -> dict[str, str]:
    """Variables that load just these layers, the first nearest the app, with output in `folder`.

    Some loaders ignore the order of VK_INSTANCE_LAYERS; all keep that of XDG_DATA_DIRS.
    """
    shares = [folder / f"layer-{position}" for position in range(len(layers))]
    for share, layer in zip(shares, layers):
        always_on = {**layer, "disable_environment": {"NEVER_SET": "1"}}
        always_on.pop("enable_environment", None)
        manifest = share / "vulkan/implicit_layer.d/layer.json"
        manifest.parent.mkdir(parents=True)
        manifest.write_text(json.dumps({"file_format_version": "1.2.1", "layer": always_on}))
    return {
        "XDG_DATA_DIRS": ":".join(map(str, shares or [folder])),
        "XDG_DATA_HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "PRESENTSCOPE_DIR": str(folder),
        "STOPWATCH_DIR": str(folder),
    }


def simulated(folder: Path, layers: list[Layer], display: str) -> dict[str, str]:
    """A whole environment with these layers over the simulated display, in real time."""
    return {
        **os.environ,
        **environment(folder, [*layers, simulated_display()]),
        "SIMULATED_DISPLAY": display,
        "VK_ICD_FILENAMES": str(LAVAPIPE),
        "LP_NUM_THREADS": "0",
    }


def timed(layers: list[Layer]) -> list[Layer]:
    return [shim("outer"), *layers, shim("inner")]


def laps(folder: Path, side: str = "outer") -> list[Lap]:
    """A lap for each present, grouped by thread."""
    numbers = array("q", (folder / f"{side}.laps").read_bytes())
    return sorted(map(Lap, numbers[0::3], numbers[1::3], numbers[2::3]))
