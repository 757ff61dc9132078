"""The environment that puts the layer, validation and the simulated display over lavapipe."""
import functools
import json
import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Mapping, Optional

import pytest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = Path(os.environ.get("PRESENTSCOPE_BUILD", ROOT / "build")).resolve()
APP = BUILD / "tests/apps/scripted-app"
VKCUBE = ["vkcube", "--width", "64", "--height", "64", "--c"]
needs_linked_vkcube = pytest.mark.skipif(
    not shutil.which("vkcube-wayland"),
    reason="since it gained --wsi, vkcube loads libxcb itself, past our stand-in")
DRIVERS = Path("/usr/share/vulkan/icd.d")
LAVAPIPE = next(DRIVERS.glob(f"lvp_icd.{platform.machine()}.json"), DRIVERS / "lvp_icd.json")

# The app fills Khronos's dispatch table, one of whose names the loader then asks every device for.
HARMLESS = "WARNING-vkGetDeviceProcAddr-device"
# Debian's vkcube reuses its semaphores too early.
VKCUBE_FAULTS = {"VK_KHRONOS_VALIDATION_MESSAGE_ID_FILTER":
                 f"{HARMLESS},VUID-vkQueueSubmit-pSignalSemaphores-00067"}
# Validation 1.4.341 lacks the exemption that lets vkWaitForPresent2KHR overlap other calls. The
# simulated display still checks who uses a swapchain when.
ALLOW_WAIT2 = {"VK_KHRONOS_VALIDATION_THREAD_SAFETY": "false"}
SANITIZER_OPTIONS = {
    "ASAN_OPTIONS": "verify_asan_link_order=0",
    "LSAN_OPTIONS": f"suppressions={HERE / 'leaks.supp'}:print_suppressions=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": f"suppressions={HERE / 'races.supp'}:atexit_sleep_ms=0:report_signal_unsafe=0",
}


@functools.cache
def sanitizer() -> Optional[str]:
    """The build's sanitizer runtime: "asan", "tsan" or None."""
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    chosen = next(option["value"] for option in options if option["name"] == "b_sanitize")
    return "asan" if "address" in chosen else "tsan" if "thread" in chosen else None


@functools.cache
def sanitizer_runtime() -> list[str]:
    """A program that was built without the sanitizer needs its runtime preloaded."""
    listing = subprocess.run(["ldd", APP], check=True, capture_output=True, text=True).stdout
    return [line.split()[2] for line in listing.splitlines() if f"lib{sanitizer()}." in line]


def driver_library() -> Path:
    """Preloaded, the driver has a name in leak reports and starts faster the second time."""
    return Path(json.loads(LAVAPIPE.read_text())["ICD"]["library_path"])


def validation_prefix() -> Path:
    if "PRESENTSCOPE_VALIDATION" not in os.environ:
        pytest.skip("PRESENTSCOPE_VALIDATION names no validation layer and new loader")
    return Path(os.environ["PRESENTSCOPE_VALIDATION"])


def validation_manifest(folder: Path) -> Path:
    """The packaged manifest leaves the library to the search path, which would change others."""
    prefix = validation_prefix()
    name = "VkLayer_khronos_validation.json"
    manifest = json.loads((prefix / "share/vulkan/explicit_layer.d" / name).read_text())
    manifest["layer"]["library_path"] = str(prefix / "lib/libVkLayer_khronos_validation.so")
    (folder / "validation").mkdir(exist_ok=True)
    (folder / "validation" / name).write_text(json.dumps(manifest))
    return folder / "validation"


def environment(folder: Path, display: str = "", settings: Mapping[str, object] = {}, *,
                layer: bool = True, virtual: bool = True, validate: bool = False,
                new_loader: bool = False, faults: Mapping[str, int] = {}) -> dict[str, str]:
    """The variables to add. Logs go to folder/logs, and the truth to folder/truth.jsonl."""
    tools = BUILD / "tests/display"
    layers = {"VK_LAYER_PRESENTSCOPE_simulated_display": tools}
    libraries = [tools / "libxcb_stand_in.so"]
    variables = {
        "DISPLAY": "stand-in",
        "NODEVICE_SELECT": "1",
        "LP_NUM_THREADS": "0",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "VK_ICD_FILENAMES": str(LAVAPIPE),
        "XDG_DATA_DIRS": str(BUILD / "share"),
        "SIMULATED_DISPLAY": f"gpu=simulated {display}",
        "SIMULATED_DISPLAY_TRUTH": str(folder / "truth.jsonl"),
        "PRESENTSCOPE_DIR": str(folder / "logs"),
        **SANITIZER_OPTIONS,
    }
    if layer:
        variables["PRESENTSCOPE"] = "1"
    if virtual:
        variables["PRESENTSCOPE_SYSTEM"] = "0"  # The kernel's counters keep real time.
    variables |= {f"PRESENTSCOPE_{key.upper()}": str(value) for key, value in settings.items()}
    if virtual:
        libraries.append(tools / "libvirtual_time.so")
    if faults:
        libraries.append(tools / "libfaults.so")
        variables |= {f"FAULT_{key.upper()}": str(value) for key, value in faults.items()}
    libraries += map(Path, sanitizer_runtime())
    if validate or new_loader:
        libraries.append(validation_prefix() / "lib/libvulkan.so.1")
    if validate:
        libraries.append(validation_prefix() / "lib/libstdc++.so.6")
        layers = {"VK_LAYER_KHRONOS_validation": validation_manifest(folder), **layers}

        variables["VK_KHRONOS_VALIDATION_VALIDATE_SYNC"] = "true"
        variables["VK_KHRONOS_VALIDATION_MESSAGE_ID_FILTER"] = HARMLESS
        variables["VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING"] = "false"
    libraries.append(driver_library())
    variables["LD_PRELOAD"] = ":".join(map(str, libraries))
    variables["VK_INSTANCE_LAYERS"] = ":".join(layers)
    variables["VK_LAYER_PATH"] = ":".join(map(str, layers.values()))
    return variables
