import pytest

from real.x_servers import XVFB, x_server

from .rig import running_wine


@pytest.fixture(scope="session")
def display():
    with x_server(XVFB) as name:
        yield name


@pytest.fixture(scope="session")
def wine(tmp_path_factory, display):
    with running_wine(tmp_path_factory.mktemp("wine") / "prefix", display) as running:
        yield running
