import pytest

from input.rig import desktop


@pytest.fixture
def weston():
    """Weston inside Xvfb, whose `injector` is its keyboard and mouse. Windows fill it."""
    with desktop("wayland", 256) as started:
        yield started


@pytest.fixture
def wide_weston():
    """GTK's demonstration does not fit a smaller one."""
    with desktop("wayland", 640) as started:
        yield started


@pytest.fixture
def x11():
    with desktop("x11", 256) as started:
        yield started
