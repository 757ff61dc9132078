import pytest

from .rig import running_wine, x_server


@pytest.fixture(scope="session")
def display():
    with x_server() as name:
        yield name


@pytest.fixture(scope="session")
def wine(tmp_path_factory, display):
    with running_wine(tmp_path_factory.mktemp("wine") / "prefix", display) as running:
        yield running
