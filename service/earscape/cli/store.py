"""What the commands that use a store share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earscape.models.scored import PipelineConfig
from earscape.tasks import AnyTask
from earscape.tasks.options import Options

if TYPE_CHECKING:
    from earscape.monitor.intake import Intake
    from earscape.settings import Settings

StoreFolder = Annotated[
    Path, typer.Option("--store", help="The folder that holds the events and their clips.")
]
AddToStore = Annotated[
    Path | None,
    typer.Option("--store", help="Add the events to this store, and skip the files that it has."),
]
Host = Annotated[str | None, typer.Option(show_default="127.0.0.1")]
NoAuth = Annotated[
    bool, typer.Option("--no-auth", help="Listen beyond loopback without EARSCAPE_API_KEYS.")
]


@contextmanager
def intake(
    folder: Path | None, task: AnyTask, options: Options, settings: "Settings"
) -> Iterator["Intake | None"]:
    """Give the observer that adds a batch run to a store, or None if there is no `--store`."""
    if folder is None:
        yield None
        return
    from earscape.engine import Engine
    from earscape.monitor.intake import Intake
    from earscape.monitor.store import Store

    model = Engine(settings).registry.get(task.model_task, options.model)
    with closing(Store(folder, create=True)) as store:
        yield Intake(store, PipelineConfig(model), options)
