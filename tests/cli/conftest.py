"""The browsers that the report's tests share. Each such test can run in both."""
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pytest

from cli import browser
from cli.command import presentscope
from cli.synthetic import Line, write


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def page(request: pytest.FixtureRequest,
         tmp_path_factory: pytest.TempPathFactory) -> Iterator[browser.Page]:
    if request.param == "firefox" and not browser.GECKODRIVER and not os.environ.get("CI"):
        pytest.skip("geckodriver is missing; tools/setup takes it from conda-forge")
    downloads = tmp_path_factory.mktemp("downloads")
    start = browser.start_firefox if request.param == "firefox" else browser.start_chromium
    with start(downloads) as driver:
        yield browser.Page(driver, downloads)


@pytest.fixture
def show(page: browser.Page, tmp_path: Path) -> Iterator[Callable[..., browser.Page]]:
    """Opens a report. Lines become the logs run0.jsonl and so on; the rest are arguments."""
    def open_report(*given: Iterable[Line] | str | Path, fragment: str = "") -> browser.Page:
        arguments: list[object] = []
        for item in given:
            path = tmp_path / f"run{sum(isinstance(word, Path) for word in arguments)}.jsonl"
            arguments.append(item if isinstance(item, str | Path) else write(path, item))
        presentscope("report", "-o", tmp_path / "report.html", *arguments)
        return page.open(tmp_path / "report.html", fragment)

    yield open_report
    page.settle()
