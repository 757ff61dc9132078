"""What every test starts from: an environment without the user's own layer settings."""
import os
from collections import Counter
from collections.abc import Iterator

import pytest

KEPT = ("PRESENTSCOPE_BUILD", "PRESENTSCOPE_VALIDATION", "PRESENTSCOPE_CAPTURES")
DROPPED = ("PRESENTSCOPE", "VK_", "MANGOHUD", "MESA_", "WAYLAND_", "DISPLAY")
REAL_TIME_FOLDERS = ("real", "input", "image")

pytest.register_assert_rewrite("harness")


def drop_user_settings() -> None:
    for name in list(os.environ):
        if name in KEPT:
            os.environ[name] = os.path.abspath(os.environ[name])
        elif name.startswith(DROPPED):
            del os.environ[name]


def pytest_configure():
    drop_user_settings()
    # No test may open this machine's gamepads.
    os.environ["PRESENTSCOPE_DEVICE_ROOT"] = os.devnull


@pytest.fixture(scope="session", autouse=True)
def hide_installed_layers(tmp_path_factory):
    """The loader would take one in ~/.local before the one that is under test."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data"))


def pytest_itemcollected(item: pytest.Item) -> None:
    if item.path.parent.name in REAL_TIME_FOLDERS:
        item.add_marker("real_time")


def thin_out(config: pytest.Config, items: list[pytest.Function]) -> None:
    """Second runs of a test are cut short, to keep CI's time down.

    A sanitizer gets one in three cases of each test, and Firefox one in three of the tests that
    Chromium has. Even with SLOW, ThreadSanitizer gets none that is marked as long: their faults
    stand in for pthread_mutex_lock, which makes the loader's own locks look like ours.
    """
    import harness  # after its asserts are registered for rewriting

    sanitizer = harness.sanitizer() if harness.BUILD.exists() else None  # packaging has no build
    seen: Counter[object] = Counter()
    kept: list[pytest.Function] = []
    dropped: list[pytest.Function] = []
    for item in items:
        in_firefox = hasattr(item, "callspec") and item.callspec.params.get("page") == "firefox"
        series = "firefox" if in_firefox else (item.path, item.originalname)
        # The place moves, lest it keep step with a parameter that has three values.
        three, place = divmod(seen[series], 3)
        is_left_out = ((in_firefox or sanitizer) and place != three % 3 and not os.getenv("SLOW")
                       or sanitizer == "tsan" and item.get_closest_marker("long"))
        (dropped if is_left_out else kept).append(item)
        seen[series] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Function]) -> None:
    if not os.environ.get("SLOW"):
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    thin_out(config, items)
    # The installs take longest, so the other workers should not end up waiting for them.
    items.sort(key=lambda item: item.path.parent.name != "install")


@pytest.fixture(autouse=True)
def private_state_folder(tmp_path_factory, monkeypatch):
    """A test that names no log folder must not write among the user's own logs."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    # Nor may the user's own config file reach it.
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))


@pytest.fixture
def xvfb() -> Iterator[list[str]]:
    """The words that run a command on a private X server.

    Not xvfb-run, which waits for ever if the server is ready before the script has run on.
    """
    # It imports the harness, which must come after its asserts are registered for rewriting.
    from real.x_servers import XVFB, x_server

    with x_server(XVFB) as display:
        yield ["env", f"DISPLAY={display}"]
