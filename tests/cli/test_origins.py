"""Following a wait from thread to thread, in made-up close-ups of a frame of 110 ms."""
import pytest

from cli.command import window
from cli.synthetic import MS, START, close_up, from_frame_times, thread, write

RENDER, MAIN, WORKER, OTHER = 50, 42, 43, 44


def states(*runs):
    """Letters and counts in turn. The first 5 of the 32 parts pass before the frame is overdue."""
    letters = "." * 5 + "".join(letter * count for letter, count in zip(runs[::2], runs[1::2]))
    assert len(letters) == 32
    return letters


def sleeper(name, tid, kind, seen=states("W", 25, "R", 1, "S", 1), **fields):
    return thread(name, tid, running_ns=3 * MS, asleep_ns=103 * MS, states=seen, waited_on=kind,
                  **fields)


def main(kind="thread", **fields):
    return sleeper("main", MAIN, kind, usual_ns=3 * MS, **fields)


def busy(name="worker", tid=WORKER, seen=states("R", 25, "X", 2), **fields):
    return thread(name, tid, **{"running_ns": 85 * MS, "states": seen} | fields)


JOINS = {"waited_for": WORKER, "wait_name": "worker"}
READER = sleeper("worker", WORKER, "pipe", access="read", wait_name="unzip")
ALWAYS = states("W", 27)


@pytest.fixture
def hitch(tmp_path):
    def of(*others):
        sample = close_up(START + 1100 * MS, 110 * MS, 10 * MS)
        render = sleeper("render", RENDER, "thread", presents=True, usual_ns=MS)
        sample["threads"] = [render, *others]
        *lines, end = from_frame_times([10] * 99 + [110] + [10] * 100)
        found, = window(write(tmp_path / "game.jsonl", [*lines, sample, end]))["hitches"]["list"]
        return found

    return of


@pytest.mark.parametrize("threads, culprit, waited_on, said", [
    ([main("timer")], "main", ["timer"],
     "thread 'main' slept for 99.6 ms, waiting for a timer; 'render' waited for it"),
    ([main("timer", usual_wait=True)], "main", ["timer"], "waiting for a timer"),
    ([main("timer", access="poll")], "main", ["timer"], "polling with a timer"),
    ([main("socket", access="read", wait_name="port 443"), busy()], "main", ["socket", "port 443"],
     "reading a socket (port 443)"),
    ([main("file", access="sync", wait_name="save.dat")], "main", ["file", "save.dat"],
     "syncing save.dat"),
    ([main("child", wait_name="git")], "main", ["child", "git"], "the child process 'git'"),
    ([main(**JOINS), READER], "worker", ["pipe", "unzip"],
     "reading a pipe (unzip); 'render' and 'main' waited for it"),
    ([main(**JOINS), busy("other", OTHER), busy()], "worker", ["thread", "worker"],
     "thread 'worker' ran for 85.0 ms"),
    ([main("lock", **JOINS), busy()], "worker", ["lock", "worker"], "to release a lock"),
    ([main(), READER], "worker", ["pipe", "unzip"], "'render' and 'main' waited for it"),
    ([main("event"), busy(running_ns=45 * MS)], "worker", ["thread", "worker"], "ran for 45.0"),
    ([main("timer", access="poll"), busy()], "worker", ["thread", "worker"], "ran for"),
    ([main(), busy("job 1"), busy("job 2", OTHER, running_ns=90 * MS)], "job 2",
     ["thread", "job 2"], "ran for"),
    ([main(), sleeper("streamer", OTHER, "timer"), busy()], "worker", ["thread", "worker"], "ran"),
    ([main(), sleeper("sim", OTHER, "timer", access="poll"), READER], "worker", ["pipe", "unzip"],
     "pipe"),
    ([main(), busy(seen="." * 5 + "RWQS" * 6 + "RSS",
                   running_ns=15 * MS, runnable_ns=20 * MS, storage_ns=25 * MS, waited_on="file",
                   wait_name="a.pak")], "worker", ["file", "a.pak"], "held up by storage"),
    ([main(), busy(seen=states("R", 1, "W", 24, "S", 2), running_ns=5 * MS, storage_ns=80 * MS,
                   waited_on="file")], "worker", ["file"], "held up by storage"),
    ([main(), busy("other", OTHER, states("R", 27)), READER], "worker", ["pipe", "unzip"], "pipe"),
])
def test_the_origin_is_named(hitch, threads, culprit, waited_on, said):
    found = hitch(*threads)
    assert (found["thread"], list(found["waited_on"].values())) == (culprit, waited_on)
    assert found["cause"] == ("io" if waited_on[0] == "file" else "blocked")
    assert said in found["evidence"] and found["waiting_threads"][0] == RENDER


@pytest.mark.parametrize("threads", [
    [main()],
    [main("event", usual_wait=True)],
    [main(), busy(seen=states("R", 27))],  # it goes on
    [main(), busy(seen=states("R", 15, "X", 12))],  # it ended long before
    [main(), busy(seen=states("S", 21, "R", 4, "X", 2), running_ns=14 * MS)],  # it began late
    [main(), sleeper("audio", WORKER, "timer", ALWAYS)],
    [main(), sleeper("events", WORKER, "socket", usual_wait=True)],
    [main(), sleeper("other", OTHER, "timer"), READER],  # either
    [main(), busy("other", OTHER), busy()],
    [main(), busy("llvmpipe-0", running_ns=50 * MS)],
    [main(**JOINS), busy("other", OTHER)],  # whom it joined is not there
    [main(**JOINS), sleeper("worker", WORKER, "thread")],
    [main("lock", **JOINS), sleeper("worker", WORKER, "lock", ALWAYS, waited_for=MAIN)],
    [main("timer", seen=states("S", 20, "W", 5, "R", 2))],  # an innocent last step
    [main("a kind of a later version", seen="?" * 32)],
])
def test_or_else_nobody_is(hitch, threads):
    found = hitch(*threads)
    assert found["cause"] == "blocked" and "thread" not in found
    assert "which thread held the frame up is not known" in found["evidence"]


def test_the_kernels_part_of_the_work(hitch):
    found = hitch(busy("main", MAIN, usual_ns=3 * MS, kernel_ns=70 * MS, minor_faults=40000))
    assert "70 ms of it or more in the kernel, with at least 40000 minor page" in found["evidence"]
    found = hitch(busy("main", MAIN, usual_ns=3 * MS, kernel_ns=10 * MS, minor_faults=200))
    assert "kernel" not in found["evidence"] and "fault" not in found["evidence"]


def test_a_holder_that_was_preempted(hitch):
    starved = busy(seen=states("Q", 25, "X", 2), running_ns=MS, runnable_ns=95 * MS,
                   preempted_by="cc1\x1b")
    found = hitch(main("lock", **JOINS), starved)
    assert (found["cause"], found["thread"]) == ("preempted", "worker")
    assert found["preempted_by"] == "cc1?" and "the program 'cc1?' had it" in found["evidence"]
    assert "preempted_by" not in hitch(main(**JOINS), busy(preempted_by="cc1"))


def test_threads_of_one_name_are_told_apart(hitch):
    assert hitch(main(**JOINS), busy("main"))["evidence"] == (
        "thread 'main' (43) ran for 85.0 ms; 'render' and 'main' (main) waited for it")
