"""Planted stutters in a program without frame pointers, by each way of sampling."""
import json
import os
import re
import shutil
import subprocess
from collections import defaultdict

import pytest

from harness import BUILD, sanitizer
from stacks.profiles import METHODS, is_offered, stack_of, time_in, times

pytestmark = pytest.mark.skipif(bool(sanitizer()), reason="its runtime is on every stack")

STUTTERER = BUILD / "tests/stacks/stutterer"
STUTTER_MS = 80  # of CPU time, or twice that of sleep
MOST = STUTTER_MS / 2
CULPRIT = ("find_path", "update_ai")


def play(method, words, program=STUTTERER, env={}):
    """The lines by type, and each stutter's profile."""
    if not is_offered(method):
        pytest.skip(f"the kernel does not give this user {method}")
    done = subprocess.run([*METHODS[method], program, *words.split()], env=os.environ | env,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    lines = defaultdict(list, text=[done.stdout], errors=[done.stderr])
    for line in map(json.loads, done.stdout.splitlines()):
        lines[line["type"]].append(line)
    used = {line["method"] for line in lines["stacks"] if "method" in line}
    assert used <= {method}
    profiles = {line["time_ns"]: line for line in lines["stacks"]}
    return lines, [profiles.get(stutter["time_ns"]) for stutter in lines["stutter"]]


@pytest.mark.parametrize("method", METHODS)
def test_work_that_is_over_before_the_frame_is(method):
    lines, (early, worker, newcomer) = play(method, "update_ai await_worker join_newcomer")
    assert MOST < time_in(early, *CULPRIT, "run_frame", "main", asleep=False) < 1.2 * STUTTER_MS
    assert all(stack[-1] == "_start" for stack in times(early))
    usual = [stack_of(each, call) for each in (early, worker, newcomer)
             for _, _, call in each["usual"]]
    assert any("ordinary_work" in stack for stack in usual)
    assert not any("update_ai" in stack for stack in usual)

    assert time_in(worker, *CULPRIT, "serve", asleep=False) > MOST
    assert time_in(worker, "await_worker", "run_frame", "main", asleep=True) > MOST / 2
    assert time_in(newcomer, *CULPRIT, "live_briefly") > MOST / 4

    for profile in lines["stacks"]:
        ends = defaultdict(int)
        for tid, begin, duration, _, _ in profile["slices"]:
            assert begin >= ends[tid]
            ends[tid] = begin + duration
        assert 1000 * max(ends.values(), default=0) <= profile["time_ns"] - profile["from_ns"]

    secret = b"hunter2!"
    for form in secret.decode(), secret.hex(), str(int.from_bytes(secret, "little")):
        assert form not in lines["text"][0]


@pytest.mark.parametrize("method", ["perf_user", "timer"])
def test_stacks_of_other_shapes(method):
    _, (faults, deep, fiber, handler) = play(method, "touch_pages go_deep run_fiber raise_signal")
    assert time_in(faults, "touch_pages", "run_frame") > MOST
    assert time_in(deep, *CULPRIT, "descend") > MOST
    assert all(stack[-1] == "..." for stack in times(deep) if "find_path" in stack)
    assert time_in(fiber, *CULPRIT) > MOST
    assert all(stack[-1] == "..." for stack in times(fiber) if "find_path" in stack)
    assert time_in(handler, *CULPRIT, "on_own_signal") > MOST
    assert time_in(handler, "raise_signal", "run_frame") > MOST


def test_sleeping_threads_and_what_the_hud_gets():
    lines, (own, awaited) = play("timer", "nap await_napper")
    assert time_in(own, "nap", "run_frame", "main", asleep=True) > STUTTER_MS
    assert not time_in(own, "serve"), "a thread that slept throughout is left out"
    assert time_in(awaited, "nap", "serve", asleep=True) > STUTTER_MS

    hud, = lines["hud"]
    _, begin, _, call, _ = awaited["slices"][-1]
    _, module, _, offset = awaited["calls"][call]
    assert hud == {"type": "hud", "time_ns": awaited["time_ns"], "offset": offset,
                   "begin_ns": awaited["from_ns"] + 1000 * begin,
                   "path": awaited["modules"][module]["path"]}


def test_a_hang_has_a_profile_before_it_ends():
    lines, (whole,) = play("timer", "hang")
    interim = next(line for line in lines["stacks"] if line["frame_ns"] >= 1e9)
    assert interim["time_ns"] < whole["time_ns"] and time_in(interim, "hang", asleep=True) > 500


def test_a_thread_that_wakes_among_more_than_have_rings():
    _, (*_, worker) = play("perf_user", "--crowd nap nap nap await_worker")
    assert time_in(worker, *CULPRIT, "serve") > MOST / 4


@pytest.mark.parametrize("method", ["perf_user", "timer"])
def test_the_app_does_not_notice(method):
    """The program fails on any EINTR, and if a child or its successor dies."""
    _, (*_, last) = play(method,
                         "--restless --unmasking fork_and_exec close_descriptors update_ai")
    assert time_in(last, *CULPRIT) > MOST
    play(method, "replace_process")


def test_the_timer_copies_nothing_across_a_guard():
    _, (profile,) = play("timer", "run_fiber_under_guard")
    assert time_in(profile, "find_path") > MOST / 4


def test_a_filter_that_was_there_first_is_not_tried_with_perf():
    output = subprocess.check_output([STUTTERER, "--perf-kills", "update_ai"], text=True)
    assert '"method":"timer"' in output


def test_an_app_with_its_own_handler_keeps_the_signal():
    lines, (asleep, running) = play("timer", "--own-signal nap update_ai")
    assert time_in(asleep, "nap") > STUTTER_MS and not time_in(running, "find_path")
    assert all("SIGURG" in line["reason"] for line in lines["stacks"])
    assert "SIGURG" in lines["errors"][0]


def test_no_signal_waits_for_a_thread_that_blocks_it():
    _, (profile,) = play("timer", "--blocked update_ai")
    assert not time_in(profile, "find_path")


@pytest.mark.parametrize("folder, shown", [
    ("home/alex/games", "~/games/stutterer"), ("media/alex/games", "stutterer"),
    ("home/alexandra", "{}/home/alexandra/stutterer")])
def test_modules_have_their_build_ids_and_not_the_users_name(tmp_path, folder, shown):
    (tmp_path / "home/alex").mkdir(parents=True)
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "link").symlink_to("home")
    program = shutil.copy(STUTTERER, tmp_path / folder)
    _, (profile,) = play("timer", "nap", program, {"HOME": f"{tmp_path}/link/alex/"})
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    assert {"path": shown.format(tmp_path),
            "build_id": re.findall(r"Build ID: (\w+)", notes)[0]} in profile["modules"]
