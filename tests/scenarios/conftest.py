import functools
import os
from collections import Counter
from pathlib import Path
from typing import Callable

import pytest

import harness


@pytest.fixture
def run(tmp_path: Path) -> Callable[..., harness.Run]:
    return functools.partial(harness.run, tmp_path)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    """ThreadSanitizer makes a run five times as slow, so it gets every third case of each test.

    It gets none of a test that is marked as long. Set ALL_SCENARIOS=1 for the rest.
    """
    if harness.sanitizer() != "tsan" or os.environ.get("ALL_SCENARIOS"):
        return
    seen: Counter[tuple[Path, str]] = Counter()
    kept: list[pytest.Function] = []
    dropped: list[pytest.Function] = []
    for item in items:
        test = item.path, item.originalname
        is_left_out = seen[test] % 3 or item.get_closest_marker("long")
        (dropped if is_left_out else kept).append(item)
        seen[test] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept
