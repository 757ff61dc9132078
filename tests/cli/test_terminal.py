"""Help, the man page, completion, colour, progress and top."""
import contextlib
import json
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from cli.command import COMMAND, ROOT, presentscope, words
from cli.synthetic import frame, from_frame_times, header, swapchain, write
from harness.controlling import simulated, wait_for
from input.rig import is_asleep

COMMANDS = ["run", "bench", "summary", "report", "compare", "check", "export", "top", "ctl",
            "doctor"]


def flags_of(command):
    return re.findall(r"^  (?:-\w, )?(--[\w.-]+)", presentscope(command, "--help").stdout, re.M)


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    assert f"Examples: presentscope {command}" in words(command, "--help") == words("help", command)
    assert f"\n  {command} " in presentscope("--help").stdout
    assert "'--bogus'" in presentscope(command, "--bogus", status=2).stderr


@pytest.mark.parametrize("first", ["help", "--help", "-h"])
@pytest.mark.parametrize("second", ["help", "--help", "-h", "--version"])
def test_help_about_help(first, second):
    assert words(first, second) == words("--help")


def test_bad_usage():
    assert "unknown command 'sumary'" in presentscope("help", "sumary", status=2).stderr
    assert "--json takes no value" in presentscope("summary", "--json=1", status=2).stderr
    presentscope(status=2)
    assert "unknown command 'sumary'" in presentscope("sumary", status=2).stderr
    assert "--from needs a value" in presentscope("summary", "--from", status=2).stderr
    assert "mangohud or perfetto; not 'x'" in presentscope("export", "-f", "x", status=2).stderr


def test_the_manuals_have_every_flag():
    done = subprocess.run(["man", "--warnings", "-l", COMMAND.with_suffix(".1")], check=True,
                          capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    usage = (ROOT / "docs/commands.md").read_text()
    assert not done.stderr
    for command in COMMANDS:
        flags = flags_of(command)
        assert flags and [flag for flag in flags
                          if flag not in done.stdout or flag not in usage] == []


@pytest.mark.parametrize("line, offered", [
    ("", [*COMMANDS, "--version", "--help"]), ("su", ["summary"]),
    ("run --p", ["--pacing", "--present-mode"]), ("check --min-low-0", ["--min-low-0.1"]),
    ("export --format ", ["presentmon", "capframex", "mangohud", "perfetto"]),
    ("run --pacing ", ["auto", "absolute", "relative", "sleep", "late_sleep"]),
    ("run --source x", ["x11"]), ("run --hud-position top-", ["top-left", "top-right"]),
    ("summary --json ", []), ("ctl s", ["status", "start", "stop", "save", "set"]),
    ("summary --from ", []), ("run -- xvfb-ru", ["xvfb-run"]), ("run -- game --p", [])])
def test_completion(line, offered):
    typed = [str(COMMAND), *line.split(" ")]
    script = (f"source {shlex.quote(str(ROOT))}/tools/presentscope/completion.bash; "
              f"COMP_WORDS=({shlex.join(typed)}); COMP_CWORD={len(typed) - 1}; "
              f'_presentscope {shlex.join([typed[0], typed[-1], typed[-2]])}; '
              'echo "${COMPREPLY[@]}"')
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert set(done.stdout.split()) == set(offered)


class Terminal:
    def __init__(self, descriptor, process):
        self.descriptor, self.process, self.seen = descriptor, process, b""

    def read_until(self, text):
        while text.encode() not in self.seen:
            self.seen += os.read(self.descriptor, 65536)


@contextlib.contextmanager
def in_terminal(*arguments, stdin=None, **variables):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    with subprocess.Popen(["setsid", *([] if stdin else ["--ctty"]), COMMAND, *map(str, arguments)],
                          stdin=stdin or theirs, stdout=theirs, stderr=theirs,
                          env=environment) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour(tmp_path, no_color):
    log = write(tmp_path / "log.jsonl", from_frame_times([10] * 20))
    with in_terminal("check", "--min-fps", 200, log, NO_COLOR=no_color) as terminal:
        terminal.read_until("1 failed")
        assert (b"\x1b[" in terminal.seen) == (not no_color)
    assert "\x1b" not in presentscope("summary", log).stdout


def test_progress_on_a_long_read():
    with in_terminal("summary", "-", stdin=subprocess.PIPE) as terminal:
        terminal.process.stdin.write(json.dumps(header()).encode() + b"\n")
        terminal.process.stdin.flush()
        with subprocess.Popen(["yes", '{"type":"future"}'],
                              stdout=terminal.process.stdin) as endless:
            try:
                terminal.read_until("Reading: 0 frames")
            finally:
                endless.kill()


def test_top_follows_a_growing_log(tmp_path):
    def frames(numbers, latency):
        return "".join(json.dumps(frame(i, 10 * i, latency)) + "\n" for i in numbers)

    log = write(tmp_path / "log.jsonl", [header(), swapchain()])
    later = frames(range(100, 400), 55)
    with in_terminal("top", "--last", 1, "--interval", 0.02, log) as terminal, \
            log.open("a") as file:
        print(frames(range(100), 22) + later[:50], end="", file=file, flush=True)
        terminal.read_until("takes 22.0 ms")
        print(later[50:], end="", file=file, flush=True)
        terminal.read_until("55.00    55.00    55.00    55.00    55.00")
        print('{"type":"end"}', file=file, flush=True)
        terminal.read_until("which has ended")
        assert terminal.process.wait(60) == 0


def test_q_quits_top(tmp_path):
    with in_terminal("top", write(tmp_path / "log.jsonl", [header()])) as terminal:
        terminal.read_until("Press q")
        os.write(terminal.descriptor, b"q")
        assert terminal.process.wait(60) == 0


def test_top_reads_a_pipe_to_its_end(tmp_path):
    text = write(tmp_path / "log.jsonl", from_frame_times([10] * 20)[:-1]).read_text()
    assert "game: 21 frames" in words("top", "--interval", 0.01, "-", input=text)
    assert "stdin:24" in presentscope("top", "-", input=text + "oops\n", status=2).stderr


def test_one_view_waits_for_all_of_a_pipe(tmp_path):
    text = write(tmp_path / "log.jsonl", from_frame_times([1] * 400)).read_text()
    with subprocess.Popen([COMMAND, "top", "--once", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        # A byte at a time is slower than it reads, so it finds the pipe empty.
        for character in text:
            os.write(process.stdin.fileno(), character.encode())
        assert "game: 401 frames" in process.communicate(timeout=60)[0]


def test_top_takes_a_slow_pipe_before_a_running_app(tmp_path):
    text = write(tmp_path / "log.jsonl", from_frame_times([10] * 20)).read_text()
    with simulated(tmp_path, display="hz=30", settings={"capture": "manual", "hotkeys": 0}), \
            subprocess.Popen([COMMAND, "top", "--once"], stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, text=True) as top:
        wait_for(lambda: top.poll() is not None or is_asleep(Path(f"/proc/{top.pid}")))
        assert "game: 21 frames" in top.communicate(text, timeout=60)[0]


def test_top_keeps_reading_a_pipe_between_views(tmp_path):
    text = write(tmp_path / "log.jsonl", from_frame_times([1] * 4000)).read_bytes()
    with in_terminal("top", "--interval", 3600, "-", stdin=subprocess.PIPE) as terminal:
        terminal.read_until("of stdin")
        terminal.process.stdin.write(text)
        terminal.process.stdin.flush()
        terminal.read_until("game: 4001 frames")


@pytest.mark.parametrize("text, cause", [("", "empty"), ('{"a":1}', "not a presentscope log")])
def test_one_view_refuses_what_summary_does(tmp_path, text, cause):
    (tmp_path / "log").write_text(text)
    assert cause in presentscope("top", "--once", tmp_path / "log", status=2).stderr
