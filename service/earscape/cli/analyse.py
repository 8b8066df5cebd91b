"""A command for each task, which runs it on files and folders with no server."""

from pathlib import Path
from typing import Annotated

import typer

from earscape.batch.request import Request
from earscape.cli.fields import Command, flags_from
from earscape.cli.flags import ModelsFolder
from earscape.cli.shared import given
from earscape.cli.store import AddToStore, intake
from earscape.tasks import TASKS, AnyTask
from earscape.tasks.options import Options

Paths = Annotated[
    list[Path], typer.Argument(help="Recordings, or folders of them; - is standard input.")
]


def task_commands() -> typer.Typer:
    """Return the commands of all the tasks."""
    app = typer.Typer()
    for task in TASKS.values():
        app.command(task.name, help=task.summary)(_command(task))
    return app


def _command(task: AnyTask) -> Command:
    @flags_from("request", Request, without=Request.fields_not_for(task))
    @flags_from("options", task.options)
    def command(
        paths: Paths,
        options: Options,
        request: Request,
        models: ModelsFolder = None,
        store: AddToStore = None,
    ) -> None:
        from earscape.batch.run import run_task
        from earscape.settings import Settings

        settings = given(Settings, models=models)
        with intake(store, task, options, settings) as observer:
            bad_files = run_task(task, paths, request, options, settings, observer)
        raise typer.Exit(int(bad_files > 0))

    return command
