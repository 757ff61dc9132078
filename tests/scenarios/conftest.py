import functools
from pathlib import Path
from typing import Callable

import pytest

import harness


@pytest.fixture
def run(tmp_path: Path) -> Callable[..., harness.Run]:
    return functools.partial(harness.run, tmp_path)
