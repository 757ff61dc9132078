"""A random scenario and a soak. Two variables lengthen or repeat them:

RANDOM_SECONDS=1200   go on with new seeds for this long, starting at RANDOM_SEED
SOAK_PRESENTS=N       10 million by default, and 100,000 under a sanitizer
"""
import json
import math
import os
import random
import shutil
import time

import pytest

from harness import check_nothing_false, sanitizer

SECONDS = float(os.environ.get("RANDOM_SECONDS", 0))
FIRST_SEED = int(os.environ.get("RANDOM_SEED", 0))
PRESENTS = int(os.environ.get("SOAK_PRESENTS", 100_000 if sanitizer() else 10_000_000))

APPS = {
    "spec": ["", "ids=1 wait", "ids=2 id_every=3", "timing=4 ids=2 ", "dxvk", "vkd3d"],
    "mesa-wayland": ["", "ids=2 wait", "dxvk", "vkd3d", "list_modes"],
    "nvidia": ["", "ids=1", "dxvk", "vkd3d"],
    "mesa-x11": ["", "ids=2 wait", "dxvk", "vkd3d"],
    "gamescope": ["", "google read=counted", "dxvk"],
    "display-timing": ["", "google"],
    "wait1": ["", "dxvk"],
    "wait2": ["", "ids=2 wait"],
    "bare": ["", "list_modes"],
}
FAULTS = ["out-of-date", "suboptimal", "delay:5", "hide:20", "hz:700", "move", "surface-lost",
          "slow-create:3"]


def play_seed(run, seed):
    dice = random.Random(seed)
    profile = dice.choice(list(APPS))
    app = [dice.choice(APPS[profile]), f"seed={seed} frames=150 chaos=0.08 jitter=0.5 gpu=0.2",
           "slots=200", "surface=wayland" if profile == "mesa-wayland" else "surface=xcb",
           f"threads={dice.randint(2, 3)} devices={dice.randint(1, 2)}",
           f"windows={dice.randint(1, 2)}",
           *dice.sample(["sealed", "unknown", "acquire2", "instances=2 overlap", "", ""], 2)]
    # Only a real X server's own events tell a shown frame from one in a hidden window, or from one
    # that was replaced by a frame which then came late.
    faults = [fault for fault in FAULTS
              if profile != "mesa-x11" or not fault.startswith(("hide", "delay"))]
    display = [profile, f"hz=1000 latch=0.1 bad_width=13 seed={seed}",
               dice.choice(["gpu=real", "gpu=simulated"]),
               *(f"at={dice.randint(3, 100)}:{fault}" for fault in dice.sample(faults, 4)),
               dice.choice(["late=3", "reorder=5", "calibration_fails=4", "at=60:device-lost", ""]),
               # Mesa on Wayland has a time for every frame that the compositor showed.
               "" if profile == "mesa-wayland" else dice.choice(["missing=9", ""])]
    settings = dict(dice.sample([("gpu", 1), ("stalls", 1), ("fps", 500), ("max_queued", 2),
                                 ("present_mode", "mailbox"), ("log", "quiet")], 3))
    result = run(" ".join(app), " ".join(display), settings, virtual=seed % 3 == 0, warnings=None)
    assert not result.app.of("present", result="VK_ERROR_PRESENT_TIMING_QUEUE_FULL_EXT")
    check_nothing_false(result, tolerance=math.inf)
    assert profile == "bare" or any("latency_ns" in frame for frame in result.log.frames)
    shutil.rmtree(result.folder)


@pytest.mark.parametrize("seed", range(12))
def test_random_scenario(run, seed):
    play_seed(run, seed)


if SECONDS:
    @pytest.mark.timeout(SECONDS + 120)
    def test_random_scenario_at_length(run):
        deadline, seed = time.monotonic() + SECONDS, FIRST_SEED
        while time.monotonic() < deadline:
            play_seed(run, seed)
            seed += 1
        print("seeds played:", seed - FIRST_SEED)


def test_soak_holds_its_memory_flat(run, tmp_path):
    """The app outruns the log, so that the overflow is part of what is soaked."""
    looks = " ".join(f"at={PRESENTS * tenth // 10 - 1}:memory" for tenth in range(2, 11))
    result = run(f"bench frames={PRESENTS} {looks}", "bench", {"dir": tmp_path / "soak"},
                 virtual=False, accounted=False, warnings=None, timeout=170)
    [path] = (tmp_path / "soak").iterdir()
    with path.open("rb") as log:
        log.seek(-1000, os.SEEK_END)
        end = json.loads(log.readlines()[-1])
    path.unlink()
    assert end["frames"] + end["lost"] == PRESENTS and end["displayed"] > 0
    resident = [line["resident_kib"] for line in result.app.of("resources")]
    # A sanitizer's own memory grows as it sees more. The writer's backlog comes and goes.
    assert sanitizer() or min(resident[-4:]) - resident[0] < 1024, resident
    assert sanitizer() or max(resident) - resident[0] < 16 * 1024, resident
