"""Every command, in the order of `--help`."""

from typing import Annotated

import typer

from earscape.cli import (
    adapt,
    analyse,
    calibrate,
    listen,
    models,
    research,
    review,
    serve,
    train,
    watch,
    wearables,
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    context_settings={"max_content_width": 100},
    rich_markup_mode=None,  # loading Rich would add a third to the time that --help takes
    pretty_exceptions_enable=False,  # they can print local variables, which hold audio
)
app.add_typer(serve.app)
app.add_typer(analyse.task_commands())
app.add_typer(listen.app)
app.add_typer(calibrate.app)
app.add_typer(wearables.app)
app.add_typer(watch.app)
app.add_typer(review.app)
app.add_typer(adapt.app)
app.add_typer(research.app)
app.add_typer(models.app, name="models")
app.add_typer(train.app, name="train")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"earscape {version('earscape')}")
        raise typer.Exit


@app.callback()
def earscape(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    """Tells what surroundings a microphone is in."""
