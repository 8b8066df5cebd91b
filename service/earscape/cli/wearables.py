"""The commands around egocentric scoring: features, participants' means and groups."""

import gzip
from pathlib import Path
from typing import Annotated, BinaryIO, Literal, cast

import typer

from earscape.audio.options import AudioOptions
from earscape.cli.fields import flags_from
from earscape.cli.flags import ModelsFolder
from earscape.cli.shared import open_engine, source_at
from earscape.errors import InvalidOptionError, naming
from earscape.io.atomic import atomic_file
from earscape.io.console import table_text
from earscape.io.folders import recordings_in
from earscape.io.studies import files_by_participant, read_study_table
from earscape.models.manifest import EgocentricManifest
from earscape.tasks.egocentric import EgocentricOptions
from earscape.tasks.egocentric.groups import Shift, compare_groups

app = typer.Typer()


@app.command()
@flags_from("options", EgocentricOptions, only={"model", *AudioOptions.model_fields})
def features(
    path: Annotated[Path, typer.Argument(help="An audio file; - is standard input.")],
    output: Annotated[Path, typer.Option(help="A new .npy, .csv or .csv.gz file.")],
    options: EgocentricOptions,
    models: ModelsFolder = None,
) -> None:
    """Write the features that egocentric scoring needs, so that the audio can stay where it is."""
    from earscape.io import feature_files as files

    name = output.name.lower()
    if not name.endswith((".npy", ".csv", ".csv.gz")):
        raise InvalidOptionError("--output must end in .npy, .csv or .csv.gz.")
    columns, frames = open_engine(models).features(source_at(path), options)
    with atomic_file(output) as file, naming(path):
        if name.endswith(".npy"):
            files.write_npy(file, columns, frames)
        elif name.endswith(".csv"):
            files.write_table(file, columns, frames)
        else:
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as zipped:
                files.write_table(cast("BinaryIO", zipped), columns, frames)


@app.command()
@flags_from("options", EgocentricOptions, only={"model"})
def participant_mean(
    paths: Annotated[list[Path], typer.Argument(help="One participant's files or folder.")],
    options: EgocentricOptions,
    models: ModelsFolder = None,
) -> None:
    """Print a participant's mean features, as /v1/egocentric takes them in participant_mean."""
    files = [
        f
        for path in paths
        for f in (recordings_in(path, features=True) if path.is_dir() else [path])
    ]
    mean = open_engine(models).participant_mean(files, options)
    typer.echo(",".join(f"{value:.9g}".replace("e+", "e") for value in mean))  # + is a URL's space


@app.command()
@flags_from("options", EgocentricOptions, only={"model", "step_s", "max_gap_s"})
def change_rates(
    table: Annotated[Path, typer.Argument(help="A table of participant, group and file.")],
    options: EgocentricOptions,
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    models: ModelsFolder = None,
) -> None:
    """Compare how often groups of participants change place."""
    engine = open_engine(models)
    needs_mean = (
        engine.registry.get("egocentric", options.model)
        .manifest_as(EgocentricManifest)
        .subtracts_participant_mean
    )
    shifts = []
    for (participant, group), paths in files_by_participant(
        read_study_table(table, ["participant", "group"])
    ).items():
        mean = engine.participant_mean(paths, options) if needs_mean else None
        for path in paths:
            with naming(path):
                result = engine.egocentric(
                    path, options.model_copy(update={"participant_mean": mean})
                )
            shifts.append(Shift.of(participant, group, result.stretches(), options.step_s))
    comparison = compare_groups(shifts, options.step_s)
    if output_format == "json":
        typer.echo(comparison.model_dump_json())
        return
    for rows in (comparison.participants, comparison.groups):
        typer.echo(table_text([row.model_dump() for row in rows]))
    typer.echo(f"Step: {comparison.step_s:g} s. p: {comparison.p_value or 'not defined'}.")
