"""Running the presentscope command."""
import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PRESENTSCOPE_BUILD", ROOT / "build"))
COMMAND = BUILD / "tools/presentscope/presentscope"


def presentscope(*arguments: object, status: int | None = 0,
                 **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs it, and checks its exit status unless `status` is None."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8",
                          timeout=120, check=False, **options)
    assert status in (None, done.returncode), (done.returncode, done.stdout[-2000:], done.stderr)
    return done


def words(*arguments: object, **options: Any) -> str:
    """The output with its line wrapping undone."""
    return " ".join(presentscope(*arguments, **options).stdout.split())


def summary(*arguments: object, **options: Any) -> Any:
    return json.loads(presentscope("summary", "--json", *arguments, **options).stdout)


def window(*arguments: object) -> Any:
    """The summary of the main window."""
    found = summary(*arguments)
    return found["windows"][found["main_window"] - 1]
