"""What the command writes holds no home directory, user name or argument."""
import json
import os

import pytest

from .command import presentscope
from .synthetic import steady, write

USER, ARGUMENT = "annabel", "hunter2"
STAMP = "-20300102-030405-4"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home" / USER


@pytest.fixture
def as_user(tmp_path, home):
    def command(*arguments, cwd=tmp_path):
        variables = os.environ | {"HOME": str(home), "USER": USER, "PWD": str(cwd)}
        return presentscope(*arguments, env=variables, cwd=cwd, status=None).stdout

    return command


def old_log(folder, number, name=f"{USER}_--token_{ARGUMENT}"):
    """As the first release wrote it for Chromium."""
    folder.mkdir(parents=True, exist_ok=True)
    return write(folder / f"{name}{STAMP}{number}.jsonl", steady(
        60, str(number), pid=number, app=f"{USER} --token={ARGUMENT}",
        app_title=f"/home/{USER}/game", settings={"dir": str(folder)}))


@pytest.mark.parametrize("place", [f"home/{USER}/logs", f"media/{USER}/disk"])
@pytest.mark.parametrize("command", [
    "summary A B", "summary --json A B", "compare A B", "compare --json A B", "compare --csv A B",
    "compare --markdown A B", "check --min-fps 1 A B", "check --min-fps 1 --json A B",
    "check --min-fps 1 --junit - A B", "check --baseline A --junit - B", "report -o - A",
    "report -o - A B", "export -f perfetto A", "export -f presentmon A", "export -f capframex A",
    "export -f mangohud A"])
def test_no_output_names_the_user(as_user, tmp_path, place, command):
    logs = {"A": old_log(tmp_path / place / "a", 1), "B": old_log(tmp_path / place / "b", 2)}
    output = as_user(*(logs.get(word, word) for word in command.split()))
    assert len(output) > 100
    assert USER not in output and ARGUMENT not in output and str(tmp_path) not in output


def test_a_group_is_not_named_after_the_home_directory(as_user, home):
    logs = old_log(home, 1), old_log(home / "new", 2)
    assert [group["name"] for group in json.loads(as_user("compare", "--json", *logs))["groups"]] \
        == ["~", "new"]


@pytest.mark.parametrize("place, cwd, shown", [
    (f"home/{USER}/work/runs", f"home/{USER}/work", "runs"),
    (f"home/{USER}/work/runs", "home", "~/work/runs"),
    ("home/somebody/runs", "home", ".../runs"),
    (f"mnt/{USER}s", "mnt", None)])
def test_a_path_stays_as_useful_as_it_can(as_user, tmp_path, place, cwd, shown):
    log = old_log(tmp_path / place, 1, "game")
    first = as_user("summary", "--json", log, log, cwd=tmp_path / cwd).splitlines()[0]
    assert json.loads(first)["path"] == f"{shown or log.parent}/{log.name}"
    assert json.loads(first)["app_title"] == "game"
