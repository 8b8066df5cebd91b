"""`earscape watch`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from earscape.cli import flags
from earscape.cli.fields import flags_from
from earscape.cli.shared import given
from earscape.cli.store import Host, NoAuth, StoreFolder
from earscape.errors import InvalidOptionError
from earscape.monitor.watch.config import WatchConfig
from earscape.tasks import TASKS, live_tasks
from earscape.tasks.chainsaw import ChainsawOptions

if TYPE_CHECKING:
    from earscape.audio.blocks import Block

_METRICS_PORT = 8002

app = typer.Typer()


@app.command()
@flags_from("config", WatchConfig)
@flags_from("options", ChainsawOptions, only=("model", "threshold", "gain_db", "channel"))
def watch(
    addresses: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="Folders, rtsp:// or http:// streams, or `microphone`. NAME=SOURCE names one.",
        ),
    ],
    *,
    store: StoreFolder,
    task: Annotated[str, typer.Option(help=f"One of {', '.join(live_tasks())}.")] = "chainsaw",
    notify: Annotated[
        list[str] | None,
        typer.Option(envvar="EARSCAPE_NOTIFY", help="An Apprise URL to alert. May be repeated."),
    ] = None,
    config: WatchConfig,
    options: ChainsawOptions,
    models: flags.Registry = None,
    host: Host = None,
    metrics_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, show_default=f"{_METRICS_PORT}, or else a free one"),
    ] = None,
    no_auth: NoAuth = False,
) -> None:
    """Follow folders, streams and the microphone, store their events, and send alerts."""
    from earscape.cli.store_server import PortTakenError, StoreServer
    from earscape.models.registry import Registry
    from earscape.monitor.watch import watcher
    from earscape.monitor.watch.addresses import parse_addresses
    from earscape.monitor.watch.metrics import create_metrics_app
    from earscape.observability import logs
    from earscape.observability.tuning import tune_process
    from earscape.settings import Settings

    if task not in live_tasks():
        raise InvalidOptionError(f"--task must be one of {', '.join(live_tasks())}.")
    if options.threshold and not TASKS[task].finds_events:
        raise InvalidOptionError(f"--threshold means nothing to the {task} task.")
    live_options = given(live_tasks()[task].options, **options.model_dump(exclude_unset=True))
    sources = parse_addresses(addresses, _microphone_blocks)
    if models:
        models.mkdir(parents=True, exist_ok=True)
    settings = given(Settings, host=host, models=models, no_auth=no_auth or None)
    logs.configure(settings.log_format)
    tune_process()
    try:
        server = StoreServer(settings, _METRICS_PORT if metrics_port is None else metrics_port)
    except PortTakenError:
        if metrics_port is not None:
            raise
        server = StoreServer(settings, 0)  # listening matters more than where the metrics are
    registry = Registry.of(settings)
    with (
        watcher.opened(store, TASKS[task], live_options, registry, config, notify or ()) as context,
        watcher.watching(context, sources),
    ):
        server.serve(create_metrics_app(context), f"Watching. Metrics are at {server.url}/metrics")


def _microphone_blocks() -> Iterator["Block"]:
    import numpy as np

    from earscape.audio.blocks import Block
    from earscape.cli.sources import microphone

    source = microphone(None, None)
    for chunk in source.chunks:
        samples = np.frombuffer(chunk, "<i2").reshape(-1, source.form.channels)
        yield Block(samples * np.float32(2**-15), source.form.rate_hz)
