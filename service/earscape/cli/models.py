"""`earscape models`."""

import sys
from typing import Annotated, Literal

import typer

from earscape.cli.flags import ModelsFolder
from earscape.cli.formats import write_table
from earscape.cli.shared import open_engine, printable

app = typer.Typer(help="Look at the model registry.", no_args_is_help=True)


@app.command("list")
def list_models(
    models: ModelsFolder = None,
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
) -> None:
    """List every model, and say what is wrong with any that is damaged."""
    catalogue = open_engine(models).models()
    if output_format == "json":
        typer.echo(catalogue.model_dump_json())
        return
    columns = ("name", "version", "task", "status", "default", "bundled", "description")
    write_table(
        [{name: getattr(m, name) for name in columns} for m in catalogue.models], sys.stdout
    )
    for model in catalogue.models:
        if model.error:
            typer.echo("\n" + printable(model.error))
        elif model.licence and model.licence.notice:
            typer.echo("\n" + printable(f"{model.name}:{model.version}: {model.licence.notice}"))
