"""bench, with a made-up game and with the scripted app. test_statistics.c has its stopping rule."""
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from cli.command import COMMAND, presentscope, summary, window
from cli.test_run import on_simulated_display
from harness import read_log
from harness.controlling import wait_for

PLAY = "1000x10"
QUICK = ["--duration=5", "--warmup=0", "--max-load=100"]


@pytest.fixture
def game(tmp_path):
    def command(name, *acts):
        return shlex.join([sys.executable, "-S", str(Path(__file__).with_name("made_up_game.py")),
                           str(tmp_path / name), *acts])
    return command


@pytest.fixture
def out(tmp_path):
    return tmp_path / "new/out"


@pytest.fixture
def bench(out):
    def run(*arguments, status=0):
        return presentscope("bench", "--dir", out, *QUICK, *arguments, status=status)
    return run


def only_run(out):
    log, = out.glob("*.jsonl")
    return window(log)


def is_alive(pid):
    return Path(f"/proc/{pid}").exists()


def test_variants_take_turns_and_leave_logs_tables_and_a_report(bench, game, out):
    done = bench("--runs=2", "--warmup=1", "--label=slow", "--label=fast",
                 game("a", "500x40", "500x20"), game("b", PLAY))
    assert re.findall(r": (\w+, [\w-]+ \d)", done.stderr) == [
        "slow, warm-up 1", "fast, warm-up 1", "slow, run 1", "fast, run 1", "slow, run 2",
        "fast, run 2"]
    assert done.stdout == presentscope("compare", out).stdout + f"\nReport      {out}/report.html\n"
    groups = json.loads(presentscope("compare", "--json", out).stdout)["groups"]
    assert [(g["name"], len(g["runs"]), g["means"]["fps"]) for g in groups] == [
        ("slow", 2, approx(50)), ("fast", 2, approx(100))]
    assert sorted(path.suffix for path in out.iterdir()) == [".html", *[".jsonl"] * 4]
    presentscope("check", "--complete", out)


def test_variants_are_named_by_the_words_that_differ(bench, game):
    plain = game("a", PLAY)
    said = bench("--runs=1", plain, f"A=1 {plain}", f"A=1 {plain}").stderr
    assert re.findall(r": (.*), run 1", said) == ["default", "A=1", "A=1 3"]


def test_a_variants_name_holds_no_home_directory(bench, game, out):
    plain = game("a", PLAY)
    said = bench("--runs=1", f"A=/home/alice/old B=1 {plain}", f"true /home/alice/b; {plain}")
    assert re.findall(r": (.*), run 1", said.stderr) == ["A=.../old B=1", "true .../b;"]
    assert not any("alice" in path.read_text(encoding="utf-8") for path in out.iterdir())


@pytest.mark.parametrize("act, start", [
    (PLAY, 0), (f"1x1,1x9000,wait,20x16,1x800,100x16,1x2000,{PLAY}", 13.72),
    (f"41x500,wait,{PLAY}", 20), (f"100x33,1x1000,{PLAY}", 4.267)],
    ids=["none", "stalls", "slow-screen", "steady-logo"])
def test_the_loading_is_left_out(bench, game, out, act, start):
    said = bench("--runs=1", "--duration=8", game("a", act)).stderr
    assert f"100.0 fps for 8.0 s, from second {start:.1f}" in said
    assert only_run(out)["frame_time_ms"]["max"] == 10


@pytest.mark.parametrize("before, seconds", [(310, 8), (490, 5)])
def test_a_stall_in_play_stays_a_hitch(bench, game, out, before, seconds):
    bench("--runs=1", f"--duration={seconds}", game("a", f"{before}x10,1x900,{PLAY}"))
    assert only_run(out)["hitches"]["lost_ms"] == 890


def test_a_stall_across_the_end_keeps_its_evidence(bench, game, out):
    bench("--runs=1", game("a", f"no-stacks,490x10,1x900,close-up,{PLAY}"))
    run = only_run(out)
    assert run["hitches"]["list"][0]["thread"] == "render"
    assert "Stacks are missing: perf is refused." in run["notes"]


def test_a_run_whose_log_is_removed_is_repeated(bench, game, out):
    assert "rejected, as" in bench("--runs=1", game("a", "200x10,vanish,exit", PLAY)).stderr
    assert only_run(out)["frames"] == 501


def test_no_run_is_rejected_for_being_slow(bench, game, out):
    said = bench("--runs=3", "--timeout=10", game("a", PLAY, "30x400", ",".join(
        ["50x10,1x500"] * 30))).stderr
    assert "rejected" not in said and said.count("never became steady") == 1
    assert len(list(out.glob("*.jsonl"))) == 3


@pytest.mark.parametrize("outer, inner", [("100x20", PLAY), ("100x20,exit", "300x10,exit")])
def test_gamescope_around_the_game_is_not_measured(bench, game, outer, inner):
    command = f"{game('a', 'gamescope,' + outer)} & {game('b', inner)}; wait"
    assert "100.0 fps" in bench("--runs=1", command).stderr


def test_a_mark_or_a_delay_sets_the_start(bench, game):
    command = game("a", "1000x5,mark,1000x20")
    assert "50.0 fps for 5.0 s, from second 5.0" in bench("--runs=1", "--from=go", command).stderr
    assert "50.0 fps for 5.0 s, from second 6.0" in bench("--runs=1", "--delay=6", command).stderr


@pytest.mark.parametrize("act, reason", [
    ("200x10,crash", "crashed with signal 11"),
    ("200x10,fail", "exited with status 1"),
    ("3x10,1x2000,3x10,exit", "still loading"),
    ("100x10,exit", "ended after 1.0 s, where an earlier run lasted 5.0 s"),
    (f"100x10,5x10!,{PLAY}", "lost the focus for 5 frames"),
])
def test_a_bad_run_is_rejected_with_its_reason_and_repeated(bench, game, out, act, reason):
    said = bench("--runs=2", game("a", PLAY, act, PLAY)).stderr
    assert re.search(f"run 2 of 2: rejected, as [^\n]*({reason})", said)
    assert [window(log)["frames"] for log in out.glob("*.jsonl")] == [501, 501]
    assert sorted(path.suffix for path in (out / "rejected").iterdir()) == [".jsonl", ".txt"]


def test_a_game_that_ends_by_itself_says_how_long_it_ran(bench, game):
    said = bench("--runs=1", "--duration=12", "--ignore-failure", game("a", "421x10,fail")).stderr
    assert "for 4.2 s, from second 0.0; it ended by itself, short of 12 s" in said


@pytest.mark.parametrize("flags, command, reason", [
    ([], "echo oops; no-such-game", "exited with status 127"), ([], "echo oops", "no Vulkan frame"),
    (["--timeout=0.1"], "echo oops; sleep 100", "no Vulkan frame for 0.1 s")])
def test_it_gives_up_on_a_command_that_never_works(bench, out, flags, command, reason):
    said = bench(*flags, command, status=2).stderr
    assert said.count(reason) == 3 and "giving up" in said
    assert len(list(out.glob("rejected/*.txt"))) == 3 and not list(out.glob("*.*"))


def test_it_goes_on_until_the_comparison_is_settled(bench, game, out):
    bench(game("a", PLAY), game("b", "500x20"))
    assert len(list(out.glob("*.jsonl"))) == 6
    said = bench("--max-runs=4", game("c", PLAY, "800x12", PLAY), game("d", "900x11")).stderr
    assert "before the comparison was settled" in said and said.count("run 4") == 2


def test_the_game_and_all_that_it_started_are_ended(bench, game, tmp_path):
    pids = shlex.quote(str(tmp_path / "pids"))
    bench("--runs=1", f"setsid sleep 100 & echo $! >{pids}; sleep 100 & kill -STOP $!; "
          f"echo $! $$ >>{pids}; ({game('a', PLAY)} & echo $! >>{pids}); exit")
    started = (tmp_path / "pids").read_text().split()
    assert len(started) == 4 and not any(map(is_alive, started))


@pytest.mark.slow
def test_so_is_one_that_will_not_go(bench, game, tmp_path):
    bench("--runs=1", f"trap '' TERM; echo $$ >{tmp_path}/pid; {game('a', PLAY)}")
    assert not is_alive(int((tmp_path / "pid").read_text()))


@pytest.mark.slow
def test_a_run_on_a_busy_machine_is_rejected(bench, game, tmp_path):
    """So that it holds at any load, the first run is made quiet by crowding the others out."""
    spin, cores = "while :; do :; done", os.cpu_count()
    crowd = f"[ -e {tmp_path}/a ] || for _ in $(seq {4 * cores}); do ({spin}) & done"
    others = [subprocess.Popen(["sh", "-c", spin]) for _ in range(cores)]
    try:
        said = bench("--warmup=1", "--max-load=15", f"{crowd}; {game('a', '9x10,wait,' + PLAY)}",
                     status=2).stderr
    finally:
        for other in others:
            other.kill()
            other.wait()
    assert said.count("the machine was busy") == 3


@pytest.mark.parametrize("whole_group", [True, False])
def test_ctrl_c_keeps_what_is_done(game, out, tmp_path, whole_group):
    commands = [game("a", PLAY, "10x10"), game("b", PLAY)]
    with subprocess.Popen([COMMAND, "bench", "--dir", out, *QUICK, *commands],
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                          start_new_session=True) as running:
        counter = tmp_path / "a"
        wait_for(lambda: counter.exists() and counter.read_text() == "..", 120)
        (os.killpg if whole_group else os.kill)(running.pid, signal.SIGINT)
        output, _ = running.communicate(timeout=60)
    assert running.returncode == -signal.SIGINT and "Presented rate" in output
    assert sorted(path.suffix for path in out.iterdir()) == [".html", ".jsonl", ".jsonl"]
    with pytest.raises(ProcessLookupError):
        os.killpg(running.pid, 0)


def test_under_the_layer_a_run_is_a_whole_log_of_its_own(bench, out, tmp_path):
    app = shlex.join(map(str, [*on_simulated_display(tmp_path), "frames=700", "at=2:cpu:900",
                               "at=20:recreate", "at=40:cpu:900", "at=300:recreate"]))
    bench("--runs=1", "--gpu", "--label=a", "--label=b", app, f"PRESENTSCOPE_FPS=30 {app}")
    rates = {}
    for path in out.glob("*.jsonl"):
        log, found = read_log(path), window(path)
        assert log.header["settings"]["gpu"] and summary(path)["ended"] == "stopped"
        assert found["hitches"]["lost_ms"] < 200
        presentscope("check", "--complete", "--max-lost=0", path)
        rates[log.header["settings"]["label"]] = found["fps"]["presented"]
    assert rates == approx({"a": 60, "b": 30}, rel=0.03)


@pytest.mark.parametrize("arguments", [
    [], ["--runs=0", "true"], ["--runs=1.5", "true"], ["--duration=0", "true"],
    ["--label=a", "true", "true"], ["--label=", "true"], ["--fps=fast", "true"], ["true"] * 9])
def test_bad_usage_runs_nothing(bench, out, arguments):
    assert "run 1" not in bench(*arguments, status=2).stderr
