"""Real delays in a real process on Weston get their true cause."""
import contextlib
import functools
import os
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from cli.command import words
from real.real_events import (KINDS, LIKE_DXVK, Event, Kind, has_storage, may_take_core, play,
                              take_core)

APPS = {"FIFO": "", "mailbox": "mode=mailbox images=4 cpu=10", "like DXVK": LIKE_DXVK}
EVENT_MS = 400


@functools.cache
def why_impossible(kind):
    if kind.how is take_core and not may_take_core():
        return "it needs two cores and the right to real-time priority"
    if kind.cause == "io" and not has_storage():
        return "the build folder is not on a disk"
    return None


def possible_kinds():
    return [kind for kind in KINDS if not why_impossible(kind)]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """One run, with each kind of event once."""
    events = [Event(kind, EVENT_MS) for kind in possible_kinds()]
    play(tmp_path_factory.mktemp("run"), events)
    return {event.kind: event for event in events}


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_an_event_gets_its_cause(planted, kind):
    if reason := why_impossible(kind):
        pytest.skip(reason)
    event = planted[kind]
    if kind.cause is None:
        assert "compile" not in [hitch["cause"] for hitch in event.hitches], event
        return
    assert event.hitches, event
    cause = event.longest["cause"]
    # Other work may have held the app up as much as the event did. Only the kernel's word counts.
    if kind.cause != "preempted" and cause in ("preempted", "unknown") \
            and event.starved_ms > EVENT_MS / 4:
        pytest.skip(f"the app waited {event.starved_ms:.0f} ms for a CPU on this busy machine")
    assert cause == kind.cause, event


def test_samples_of_a_clean_run(tmp_path):
    log, found = play(tmp_path, [], frames=150, sensors=1)
    tallies = [line for line in log.of("system") if "presents" in line]
    due = sum(frame["present_end_ns"] < tallies[-1]["time_ns"] for frame in log.frames)
    assert len(tallies) >= 2 and abs(sum(line["presents"] for line in tallies) - due) <= 2
    assert all(after["time_ns"] - after["span_ns"] == before["time_ns"]
               for before, after in zip(tallies, tallies[1:]))
    busiest = found["system"]["threads"][0]
    assert (busiest["tid"], busiest["presents"]) == (log.header["pid"], True)
    assert busiest["ms_per_frame"] >= 1.5
    assert found["sensors"]["app_ram_mib"]["max"] > 1


def test_doctor_tells_what_this_kernel_offers():
    text = words("doctor", status=None)
    assert "Causes the kernel counts each thread's time" in text and "Sensors CPU load" in text
    assert "Stacks --stacks samples running threads with" in text
    setting = Path("/proc/sys/kernel/task_delayacct")
    assert ("task_delayacct=1" in text) == (setting.exists() and setting.read_text() == "0\n")


@pytest.fixture
def own_cgroup():
    """A new one with a CPU controller, in version 1 or 2."""
    for mount, name in ("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us"), ("/sys/fs/cgroup", "cpu.max"):
        if Path(mount, "cgroup.procs").exists() and os.access(mount, os.W_OK):
            with contextlib.ExitStack() as stack:
                group = tempfile.mkdtemp(dir=mount, prefix="presentscope-test-")
                stack.callback(os.rmdir, group)
                if Path(group, name).exists():
                    yield Path(group, name)
                    return
    pytest.skip("this user cannot make a cgroup with a CPU quota")


@pytest.mark.slow
def test_a_quota_that_runs_out(tmp_path, own_cgroup):
    """Another process of the app's cgroup uses up the quota, of 20 ms in each 100."""
    own_cgroup.write_text("20000")
    enter = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(own_cgroup.with_name("cgroup.procs"))]

    def use_up(victim, ms):
        subprocess.run(["timeout", str(ms / 1000), *enter, "sh", "-c", "while :; do :; done"])

    events = [Event(Kind("The quota runs out", "preempted", use_up), 300) for _ in range(5)]
    play(tmp_path, events, wrapper=enter)
    hitches = [hitch for event in events for hitch in event.hitches]
    print([(hitch["cause"], hitch["evidence"]) for hitch in hitches])
    assert any("quota" in hitch["evidence"] for hitch in hitches)
    assert {hitch["cause"] for hitch in hitches} <= {"preempted", "unknown"}


def outcome(event):
    if not event.hitches:
        return "unseen" if event.kind.cause else "right"
    cause = event.longest["cause"]
    return "right" if cause == event.kind.cause else "unknown" if cause == "unknown" else "wrong"


@pytest.mark.slow
@pytest.mark.parametrize("app", APPS)
def test_the_table(tmp_path, app):
    """It needs a machine that is otherwise idle."""
    chance = random.Random(app + os.environ.get("RANDOM_SEED", ""))
    events = [Event(kind, chance.uniform(80, 300)) for kind in possible_kinds() * 6]
    chance.shuffle(events)
    log, _ = play(tmp_path, events, APPS[app])
    for kind in KINDS:
        print(f"{app}: {kind.name}:", dict(Counter(outcome(e) for e in events if e.kind is kind)))
    print([event for event in events if outcome(event) != "right"], log.path)

    totals = Counter(map(outcome, events))
    seen = len(events) - totals["unseen"]
    assert seen >= 0.9 * len(events)
    assert totals["right"] >= 0.95 * seen and totals["wrong"] <= 0.02 * seen


@pytest.mark.slow
def test_a_clean_run_blames_nothing(tmp_path):
    """Likewise."""
    _, found = play(tmp_path, [], frames=600, sensors=1)
    assert found["hitches"]["list"] == []
