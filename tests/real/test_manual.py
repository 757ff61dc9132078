"""Runs the commands that the README and the guides show, in their order, on Weston.

`./game` is vkcube. A block that talks to a running game gets one.
"""
import re
import shlex

import pytest

from cli.command import BUILD, COMMAND, ROOT
from real import programs
from real.programs import FIFO, MAILBOX, vkcube

# Those of the last two run the tests and the benchmarks.
PAGES = sorted({ROOT / "README.md", *ROOT.glob("docs/*.md")}
               - {ROOT / "docs/contributing.md", ROOT / "docs/measurements.md"})
# These are for tests/install and tests/packaging to try.
INSTALLING = re.compile(r"(sudo )?(tools/|\./install |meson |flatpak |dpkg-|apt-get |dnf |rpmbuild "
                        r"|env -C packaging/)")
BENCH = "presentscope bench "

# `check` may find this game too slow or too short, but it must understand the question.
PREAMBLE = """set -eo pipefail
presentscope() { "$PROGRAM" "$@" || [[ $1$? == check[13] ]]; }
"""
RUNNING_GAME = f""""$PROGRAM" run --capture manual -- {shlex.join(vkcube(100000))} &
trap 'kill $! && wait' EXIT
until presentscope ctl status &>/dev/null; do kill -0 $!; sleep 0.05; done"""


def blocks(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    return [block.splitlines() for block in re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S)]


def script_of(page):
    script = []
    for block in blocks(page):
        commands = [line for line in block if not INSTALLING.match(line) and BENCH not in line]
        if any(line.startswith("presentscope ctl") for line in commands):
            commands = ["(", RUNNING_GAME, *commands, ")"]
        script += commands
    if script and not any("presentscope run" in line for line in script):
        script.insert(0, "presentscope run -- ./game")
    return script


def play(script, folder, game, timeout=150):
    (folder / "game").write_text(f"#!/bin/sh\nexec {shlex.join(game)}\n")
    (folder / "game").chmod(0o755)
    variables = {"PROGRAM": str(COMMAND), "XDG_DATA_DIRS": str(BUILD / "share")}
    text = PREAMBLE + "\n".join(script).replace("%command%", "./game")
    output = programs.run([*programs.WESTON, "bash", "-xc", text], variables, timeout, cwd=folder)
    assert not re.search("presentscope: .*ignoring", output), output


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)],
                         ids=lambda page: page.name)
def test_a_pages_commands_work(page, tmp_path):
    play(script_of(page), tmp_path, vkcube(30, MAILBOX))


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("command", [line for page in PAGES for block in blocks(page)
                                     for line in block if BENCH in line])
def test_a_benchmark_works(command, tmp_path):
    play([command], tmp_path, vkcube(200, FIFO), timeout=550)
    assert list(tmp_path.glob("*/report.html"))


def test_the_config_file_is_understood(tmp_path):
    [config] = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/playing.md").read_text(), re.S)
    (tmp_path / "conf").write_text(re.sub(r"\[.*\]", "[vkcube*]", config))
    play(["HOME=$PWD PRESENTSCOPE_CONFIG=conf presentscope run -- ./game"], tmp_path,
         vkcube(30, MAILBOX))
    settings = programs.only_log(tmp_path / "captures").of("header")[0]["settings"]
    assert (settings["low_latency"], settings["label"]) == (True, "ray tracing #2")


@pytest.mark.parametrize("command", [
    "presentscope summary --no-such-flag | cat", "presentscope check --no-such-budget 1",
    "PRESENTSCOPE=1 PRESENTSCOPE_NO_SUCH=1 %command%"])
def test_a_wrong_command_is_found(command, tmp_path):
    with pytest.raises(AssertionError, match="presentscope: (unknown option|.*ignoring)"):
        play([command, "true"], tmp_path, vkcube(3, MAILBOX))
