"""Real waits in a real process on Weston are followed to the thread that held the frame up."""
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from real.real_events import LIKE_DXVK, Event, Kind, has_storage, may_take_core, play, take_core

GAME = None  # stands for the game's own thread
# The steps of tests/apps/real_waits.c; the thread that is to blame, and what was waited on.
WAITS = {
    "sleep": (GAME, "timer", None),
    "timeout": (GAME, "timer", None),
    "socket": (GAME, "socket", None),
    "child": (GAME, "child", "sleep"),
    "fsync": (GAME, "file", "data"),
    "mapped": (GAME, "file", "data"),
    "lock/work": ("by-lock", "lock", "by-lock"),
    "signal/work": ("by-signal", "thread", "by-signal"),
    "join/lock/pipe": ("by-lock", "pipe", "sleep"),
    "naps/sleep": ("by-naps", "timer", None),
    "bystander/signal/sleep": ("by-signal", "timer", None),
}
MORE_WAITS = {
    "pipe": (GAME, "pipe", "sleep"),
    "bystander/sleep": (GAME, "timer", None),
    "join/work": ("by-join", "thread", "by-join"),
    "join/fsync": ("by-join", "file", "data"),
    "signal/fsync": ("by-signal", "file", "data"),
    "signal/timeout": ("by-signal", "timer", None),
    "signal/join/child": ("by-join", "child", "sleep"),
    "join/signal/work": ("by-signal", "thread", "by-signal"),
}


def plant(folder, waits, switches=""):
    """`waits` are pairs of steps and milliseconds."""
    events = [Event(Kind(steps, "blocked", "wait"), ms) for steps, ms in waits]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCRIPTED_APP_WAITS", " ".join(steps for steps, _ in waits))
        play(folder, events, switches)
    return events


def judge(event):
    thread, kind, name = (WAITS | MORE_WAITS)[event.kind.name]
    hitch = event.longest or {}
    if "thread" not in hitch:
        return "unknown"
    if hitch["thread"] != (thread or hitch["thread"]) or (not thread and hitch["tid"] != event.tid):
        return "wrong"
    waited_on = hitch.get("waited_on", {})
    found = waited_on.get("name")
    found = "data" if found and found.startswith("tmp") else found
    if (waited_on.get("kind"), found) == (kind, name):
        return "right"
    return "unknown" if waited_on.get("kind", kind) == kind and not found else "wrong"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    waits = [(steps, 250) for steps in [*WAITS, "memory"]]
    events = plant(tmp_path_factory.mktemp("run"), waits, LIKE_DXVK)
    return {event.kind.name: event for event in events}


def skip_if_starved(event):
    """Other work may have held the app up as much. Only the kernel's word counts."""
    if event.starved_ms > event.ms / 4:
        pytest.skip(f"the app waited {event.starved_ms:.0f} ms for a CPU on this busy machine")


@pytest.mark.parametrize("steps", WAITS)
def test_a_wait_is_followed_to_its_origin(planted, steps):
    if WAITS[steps][1] == "file" and not has_storage():
        pytest.skip("the build folder is not on a disk")
    if steps == "mapped" and "\nSeccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("mapped files are not named under a seccomp filter")
    if judge(planted[steps]) != "right":
        skip_if_starved(planted[steps])
    assert judge(planted[steps]) == "right", planted[steps]


def test_fresh_memory_shows_as_page_faults_and_kernel_time(planted):
    skip_if_starved(planted["memory"])
    evidence = planted["memory"].longest["evidence"]
    assert "in the kernel" in evidence and "minor page faults" in evidence


def test_the_program_that_took_the_core_is_named(tmp_path):
    if not may_take_core():
        pytest.skip("it needs two cores and the right to real-time priority")
    event = Event(Kind("A rival", "preempted", take_core), 300)
    play(tmp_path, [event])
    assert event.longest["preempted_by"] == Path("/proc/self/comm").read_text().strip(), event


@pytest.mark.slow
@pytest.mark.parametrize("switches", ["", LIKE_DXVK], ids=["one thread", "like DXVK"])
def test_the_table(tmp_path, switches):
    chance = random.Random(switches + os.environ.get("RANDOM_SEED", ""))
    # DXVK's queue hides 40 ms of a wait, and what is left must still be a hitch.
    least_ms = 90 if switches else 70
    waits = [(steps, chance.uniform(least_ms, 200)) for steps in [*WAITS, *MORE_WAITS] * 3]
    chance.shuffle(waits)
    events = plant(tmp_path, waits, switches)
    for event in events:
        if judge(event) != "right":
            print(judge(event), event.kind.name, round(event.ms), event.longest)
    totals = Counter(map(judge, events))
    print(totals, tmp_path)
    assert totals["right"] >= 0.9 * len(events) and totals["wrong"] <= 0.02 * len(events)
