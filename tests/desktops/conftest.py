from collections.abc import Callable, Iterator

import pytest

from .trials import Desktop
from .virtual_machine import booted

ORDER = ["weston", "mutter", "kwin", "xorg", "picom", "bare", "sway", "virtual_mutter", "gamescope"]


def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Each desktop takes a while to start, so its tests run together."""
    def place(item: pytest.Function) -> int:
        is_ours = "open_desktop" in item.fixturenames
        return ORDER.index(str(item.callspec.params["name"])) if is_ours else -1

    items.sort(key=place)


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
