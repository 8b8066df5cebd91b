"""A watcher: a thread for each source and each target, and one for their health."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Thread

from earscape.errors import EarscapeError, InvalidOptionError
from earscape.io.safe_text import printable
from earscape.models.registry import Registry
from earscape.monitor.store import Store
from earscape.monitor.store.clips import set_cap
from earscape.monitor.watch.active_model import ActiveModel
from earscape.monitor.watch.addresses import Addresses
from earscape.monitor.watch.config import WatchConfig
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.folder import follow_folder
from earscape.monitor.watch.folder_sources import FolderSources
from earscape.monitor.watch.health import HealthWriter
from earscape.monitor.watch.live import follow_live
from earscape.monitor.watch.notify import Notifier
from earscape.monitor.watch.sites import Sites, position_of
from earscape.monitor.watch.target import Target
from earscape.tasks import AnyTask
from earscape.tasks.options import Options
from earscape.tasks.results import UNKNOWN

_TICK_S = 1
_RESTART_S = 10
_STOP_S = 12  # longer than a target takes to answer or time out, so that no alert is sent twice

_log = logging.getLogger(__name__)


@contextmanager
def opened(
    folder: Path,
    task: AnyTask,
    options: Options,
    registry: Registry,
    config: WatchConfig,
    notify: Sequence[str] = (),
) -> Iterator[Context]:
    """Check a watcher's settings, and open its store for it alone.

    Args:
        folder: The store, which is made if need be.
        task: What to listen for.
        options: The task's live options.
        registry: Where models are.
        config: When to alert, and how to read the sources.
        notify: Apprise's URLs. With none, nothing leaves the machine.

    Raises:
        EarscapeError: A setting is wrong, or another watcher has the store.
    """
    sites = Sites(config)
    targets = [Target(url, number) for number, url in enumerate(notify, 1)]
    manifest = registry.get(task.model_task, options.model).manifest
    labels = manifest.label_names[:1] if task.finds_events else [*manifest.label_names, UNKNOWN]
    if not set(config.alert_on or ()) <= set(labels):
        raise InvalidOptionError(f"--alert-on must be one of {', '.join(labels)}.")
    with closing(Store(folder, create=True)) as store, store.sole_watcher():
        if config.max_gb:
            set_cap(store, round(config.max_gb * 1e9))
        notifier = Notifier(store, targets, attach_clips=config.attach_clips)
        yield Context(config, store, ActiveModel(task, options, registry, store), notifier, sites)


@contextmanager
def watching(context: Context, addresses: Addresses) -> Iterator[None]:
    """Follow the sources until the block ends, and then save what is open.

    Raises:
        InvalidOptionError: Two sources have one name.
    """
    health = HealthWriter(context)
    notifier = context.notifier
    jobs = [*_source_jobs(context, addresses), partial(_tick, context, health)]
    jobs += [partial(notifier.deliver, target, context.stopping) for target in notifier.targets]
    threads = [Thread(target=_keep_running, args=(context, job), daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        context.stopping.set()
        notifier.wake()
        deadline = time.monotonic() + _STOP_S
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        health.write(force=True)


def _source_jobs(context: Context, addresses: Addresses) -> Iterator[Callable[[], None]]:
    for live in addresses.live:
        site = context.sites.of_folder(live.name) or context.sites.of_folder(live.address)
        name = printable(site.name) if site else live.name
        if name in context.sources or name in addresses.folders.values():
            raise InvalidOptionError(f"Two sources are named {name}; give each as NAME=URL.")
        clock = context.sites.clock(site)
        zone = clock.shown_in or clock.set_to
        source = context.source(
            name, live.address, live=True, zone=zone, position=position_of(site)
        )
        yield partial(follow_live, context, source, live.connect)
    for folder, name in addresses.folders.items():
        yield partial(follow_folder, context, FolderSources(context, folder, name))


def _tick(context: Context, health: HealthWriter) -> None:
    while not context.stopping.is_set():
        health.write()
        context.model.refresh()
        context.stopping.wait(_TICK_S)


def _keep_running(context: Context, job: Callable[[], None]) -> None:
    """Start a job again if it fails, since nobody is there to."""
    while not context.stopping.is_set():
        try:
            job()
        except Exception as error:  # noqa: BLE001
            _log.error("%s", error, exc_info=not isinstance(error, EarscapeError))
            context.stopping.wait(_RESTART_S)
