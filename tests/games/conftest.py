import pytest

from real.x_servers import XVFB, x_server

from .rig import NEW, running_wine


@pytest.fixture(scope="session")
def display():
    with x_server(XVFB) as name:
        yield name


@pytest.fixture(scope="session")
def wine(tmp_path_factory, display):
    with running_wine(tmp_path_factory.mktemp("wine") / "prefix", display) as running:
        yield running


@pytest.fixture(scope="session")
def new_wine(tmp_path_factory, display):
    with running_wine(tmp_path_factory.mktemp("wine") / "prefix", display, release=NEW) as running:
        yield running


@pytest.fixture(scope="session")
def scaled_wine(tmp_path_factory, display):
    """Wine 10 moves a game's Vulkan window under a hidden one, and copies each frame across."""
    with running_wine(tmp_path_factory.mktemp("wine") / "prefix", display, release=NEW,
                      dpi=144) as running:
        yield running


@pytest.fixture
def chosen_wine(request):
    """The one of those that an indirect parameter names."""
    return request.getfixturevalue(request.param)
