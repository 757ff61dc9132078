import pytest

from .rig import WINDOW_SYSTEMS, desktop


@pytest.fixture(params=WINDOW_SYSTEMS)
def either(request):
    with desktop(request.param) as started:
        yield started


@pytest.fixture
def x11():
    with desktop("x11") as started:
        yield started


@pytest.fixture
def weston():
    with desktop("wayland") as started:
        yield started
