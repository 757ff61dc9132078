from collections.abc import Callable, Iterator

import pytest

from .trials import Desktop
from .virtual_machine import booted

# The slowest come first, so that several machines end together.
ORDER = ["kwin", "mutter", "weston", "sway", "gamescope", "xorg", "virtual_mutter", "picom", "bare"]


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Each desktop takes a while to start, so its tests run together, on one machine."""
    names = {item: str(item.callspec.params["name"]) for item in items
             if "open_desktop" in item.fixturenames}
    for item, name in names.items():
        item.add_marker(pytest.mark.xdist_group(name))
    items.sort(key=lambda item: ORDER.index(names[item]) if item in names else -1)


@pytest.fixture(scope="session")
def open_desktop(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[[str], Desktop]]:
    with booted(tmp_path_factory.mktemp("desktops")) as guest:
        latest: list[Desktop] = []

        def open_unless_open(name: str) -> Desktop:
            if not latest or latest[-1].name != name:
                guest.run("close_desktop", f"before-{name}")
                guest.run(f"open_{name}", name)
                latest.append(Desktop(guest, name))
            return latest[-1]

        yield open_unless_open


@pytest.fixture
def desktop(open_desktop: Callable[[str], Desktop], name: str) -> Desktop:
    return open_desktop(name)
