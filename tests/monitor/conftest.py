import shutil
from contextlib import closing, contextmanager

import pytest

from earscape.models.registry import Registry
from earscape.monitor.store import Store
from earscape.monitor.watch import watcher
from earscape.monitor.watch.config import WatchConfig
from earscape.tasks import TASKS
from tests.adapt.conftest import add_pitch_model
from tests.monitor.support import Webhook


@pytest.fixture(scope="session")
def pitch_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pitch")
    add_pitch_model(folder, "chainsaw", ("chainsaw", "environment"))
    add_pitch_model(folder, "scene", ("hum", "whistle"))
    return folder


@pytest.fixture
def models(pitch_models, tmp_path):
    return shutil.copytree(pitch_models, tmp_path / "models")


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "store", create=True)) as opened:
        yield opened


@pytest.fixture
def webhook():
    with Webhook().serving() as hook:
        yield hook


@pytest.fixture
def open_watcher(models, tmp_path):
    """Open a watcher of `tmp_path / "store"` in this process, with none of its threads."""

    @contextmanager
    def opened(task="chainsaw", notify=(), store="store", options=None, **config):
        live = TASKS[task].live.options(**{"model": f"{task}-pitch"} | (options or {}))
        settings = WatchConfig(settle_s=0, **config)
        arguments = (TASKS[task], live, Registry(models), settings, notify)
        with watcher.opened(tmp_path / store, *arguments) as context:
            yield context

    return opened
