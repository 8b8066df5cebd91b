import os
import tempfile

import pytest
from hypothesis import settings

from earscape import Client, Engine
from tests.support.server import running_server

_HOME = tempfile.TemporaryDirectory()
os.environ["XDG_DATA_HOME"] = _HOME.name  # so that a developer's own models take no part

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def engine():
    return Engine()


@pytest.fixture(scope="session")
def server():
    with running_server() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with Client(server.address, timeout_s=120) as connected:
        yield connected
