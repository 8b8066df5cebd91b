"""`earscape models`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from earscape.cli.flags import ModelsFolder, Registry
from earscape.cli.shared import announce_model, need_tensorflow, open_engine, some_sounds
from earscape.io.atomic import atomic_folder
from earscape.io.console import table_text
from earscape.io.safe_text import printable
from earscape.models.paths import own_models
from earscape_training.enums import ExportFormat

app = typer.Typer(help="List, import, promote, export and remove models.", no_args_is_help=True)

Reference = Annotated[str, typer.Argument(help="name or name:version.")]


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
    rows = (model.model_dump() for model in catalogue.models)
    typer.echo(table_text([{name: row[name] for name in columns} for row in rows]), nl=False)
    remarks: dict[str, list[str]] = {}
    for model in catalogue.models:
        if model.error:
            typer.echo("\n" + printable(model.error))
        elif model.licence and model.licence.notice:
            remarks.setdefault(model.licence.notice, []).append(f"{model.name}:{model.version}")
    for notice, names in remarks.items():
        typer.echo("\n" + printable(f"{', '.join(names)}: {notice}"))


@app.command("import")
def import_(
    source: Annotated[
        Path,
        typer.Argument(help="A YAMNet-shaped .tflite, a SavedModel or an ONNX file.", exists=True),
    ],
    models: Registry = None,
    name: Annotated[str | None, typer.Option(show_default="yamnet, or after the file")] = None,
    labels: Annotated[
        Path | None, typer.Option(help="For a YAMNet-shaped model: one name a line.", exists=True)
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(exists=True, show_default="manifest.json beside the model")
    ] = None,
) -> None:
    """Add a model from elsewhere to your folder, as its name's next version."""
    from earscape_training.yamnet.importing import import_model

    announce_model(import_model(source, own_models(models), name, labels, manifest))


@app.command()
def promote(
    model: Annotated[str, typer.Argument(help="name:version.")], models: Registry = None
) -> None:
    """Make a version the one that its name alone means. Promote an older one to roll back."""
    from earscape.models.store import promote_model

    promote_model(own_models(models), model)
    typer.echo(printable(f"{model} is now the default."))


@app.command()
def export(
    model: Reference,
    output: Annotated[Path, typer.Option(help="A new folder.")],
    formats: Annotated[
        list[ExportFormat] | None,
        typer.Option("--format", help="May be repeated.", show_default="all"),
    ] = None,
    examples: Annotated[
        Path | None,
        typer.Option(
            help="Audio to fix int8's ranges and check on.",
            exists=True,
            show_default="simulated sounds",
        ),
    ] = None,
    models: ModelsFolder = None,
) -> None:
    """Write a model for other runtimes and for phones. Needs the train extra."""
    need_tensorflow("Exporting")
    found = open_engine(models).registry.find(model)
    sounds = some_sounds(examples)
    with atomic_folder(output) as folder:
        from earscape_training.export.forms import export_model

        rows = [asdict(form) for form in export_model(found, folder, formats or (), sounds)]
    typer.echo(table_text(rows), nl=False)


@app.command()
def remove(model: Reference, models: Registry = None) -> None:
    """Delete one version of a model from your folder."""
    from earscape.models.store import remove_model

    typer.echo(printable(f"Removed {remove_model(own_models(models), model)}."))
