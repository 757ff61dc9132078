"""What the benchmarks share: set-ups run in turns, percentiles and tables."""
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from bench.stack import Layer

Result = TypeVar("Result")


@dataclass
class Setup:
    name: str
    layers: list[Layer]
    variables: dict[str, str] = field(default_factory=dict)


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="presentscope-bench.") as folder:
        yield Path(folder)


def in_turn(setups: list[Setup], turn: int) -> list[Setup]:
    first = turn % len(setups)
    return setups[first:] + setups[:first]


def interleave(setups: list[Setup], rounds: int,
               measure: Callable[[Setup], Result]) -> dict[str, list[Result]]:
    """Each round runs every set-up, starting one further on, so that noise falls on all alike."""
    results: dict[str, list[Result]] = {setup.name: [] for setup in setups}
    for turn in range(rounds):
        for setup in in_turn(setups, turn):
            results[setup.name].append(measure(setup))
    return results


def together(setups: list[Setup], rounds: int,
             measure: Callable[[Setup], Result]) -> dict[str, list[Result]]:
    """Each round runs all set-ups at once: for those that mostly sleep, the noise is the same."""
    results: dict[str, list[Result]] = {setup.name: [] for setup in setups}
    with ThreadPoolExecutor(len(setups)) as pool:
        for turn in range(rounds):
            order = in_turn(setups, turn)
            for setup, result in zip(order, list(pool.map(measure, order))):
                results[setup.name].append(result)
    return results


def percentile(values: Sequence[float], percent: float) -> float:
    return sorted(values)[round((len(values) - 1) * percent / 100)]


def table(heading: list[str], rows: list[list[str]]) -> str:
    rule = "|---|" + "--:|" * (len(heading) - 1)
    lines = ["| " + " | ".join(cells) + " |" for cells in [heading, *rows]]
    return "\n".join([lines[0], rule, *lines[1:]])
