"""What the layer does on the app's thread, counted rather than timed."""
import re
import subprocess
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from bench import process, stack
from harness import APP, BUILD
from real.programs import only_log

FRAMES, WARM_UP = 300, 30
# A worker that has been left idle sleeps, and the next present must wake it.
IDLE_SECONDS = 0.05
# The sampler looks out for a hang, and the socket's thread for a socket that was removed.
UNWATCHED = {"PRESENTSCOPE_SYSTEM": "0", "PRESENTSCOPE_CONTROL": "0"}


@dataclass
class Thread:
    presents: int = 0
    inside: Counter = field(default_factory=Counter)
    locks_inside: set = field(default_factory=set)
    locks: set = field(default_factory=set)
    pauses: int = 0


def read_trace(path):
    thread, inside, times, locks_inside = Thread(), False, [], 0
    for line in path.read_text().splitlines():
        seconds, call = line.split(" ", 1)
        mark = re.match(r'write\(-1, "(.*?)"', call)
        event = mark[1] if mark else call.partition("(")[0]
        if event == "present":
            thread.presents += 1
            times.append(float(seconds))
        elif event in ("enter", "leave"):
            inside = event == "enter"
        elif event.startswith("lock "):
            thread.locks.add(event)
            locks_inside += inside
            # The first is the display's own, when its clocks are listed after the first results.
            if inside and thread.presents >= WARM_UP and locks_inside > 1:
                thread.locks_inside.add(event)
        elif inside and thread.presents >= WARM_UP:
            thread.inside[event] += 1
    thread.pauses = sum(b - a > IDLE_SECONDS for a, b in zip(times, times[1:]))
    # Only where the kernel has no user-space clock for this machine.
    del thread.inside["clock_gettime"]
    return thread


def census(folder, threads, **settings):
    variables = stack.simulated(folder, stack.timed([stack.presentscope()]), "bench queues=16")
    subprocess.run(
        ["strace", "-ff", "-ttt", "-qq", "-o", folder / "trace",
         "-E", f"LD_PRELOAD={BUILD}/tests/bench/libcensus.so",
         APP, "bench", "fps=240", f"frames={FRAMES}", f"threads={threads}"],
        env=variables | settings, check=True)
    everyone = [read_trace(path) for path in folder.glob("trace.*")]
    presenters = [thread for thread in everyone if thread.presents]
    assert [thread.presents for thread in presenters] == [FRAMES] * threads
    shared = {lock for thread in presenters for other in everyone if other is not thread
              for lock in thread.locks_inside & other.locks}
    return presenters, shared


@pytest.mark.parametrize("threads", [1, 8])
def test_no_allocation_system_call_or_shared_lock(tmp_path, threads):
    presenters, shared = census(tmp_path, threads)
    assert not shared
    for thread in presenters:
        assert thread.inside.pop("futex", 0) <= thread.pauses
        assert not thread.inside

    log = only_log(tmp_path)
    assert {swapchain["source"] for swapchain in log.swapchains} == {"present_timing"}
    assert sum("pixel_visible_ns" in frame for frame in log.frames) == FRAMES * threads


def test_the_census_sees_the_lock_that_gpu_times_need(tmp_path):
    _, shared = census(tmp_path, 2, PRESENTSCOPE_GPU="1")
    assert shared


def wake_ups(pid):
    """Those of the worker and the writer, those of all other threads, and the time."""
    counts = Counter()
    for thread in Path(f"/proc/{pid}/task").iterdir():
        writes = (thread / "comm").read_text().strip() in ("presentscope", "presentscope-io")
        counts[writes] += process.number(thread / "status", "voluntary_ctxt_switches")
    return counts[True], counts[False], time.monotonic()


@pytest.mark.parametrize("source", ["present_timing", "display_timing", "present_wait", "none"])
def test_only_signs_of_life_wake_a_thread_while_nothing_is_presented(tmp_path, source):
    variables = stack.simulated(tmp_path, [stack.presentscope()], "google gpu=simulated")
    with subprocess.Popen([APP, "frames=10", "pause=600000"], stdout=subprocess.PIPE,
                          env=variables | {"PRESENTSCOPE_SOURCE": source, **UNWATCHED}) as app:
        try:
            assert any(b'"total"' in line for line in app.stdout)
            counts = []
            while len(counts) < 7 or counts[-1][1] != counts[-7][1]:
                assert len(counts) < 80, f"never 1.5 s without a wake-up: {counts}"
                counts.append(wake_ups(app.pid))
                time.sleep(0.25)
            # A sign takes one round of the worker, and one write.
            signs = (counts[-1][2] - counts[-7][2]) / 0.25 + 1
            assert counts[-1][0] - counts[-7][0] <= 3 * signs
            [log] = tmp_path.glob("*.jsonl")
            assert f'"source":"{source}"' in log.read_text()
        finally:
            app.kill()
