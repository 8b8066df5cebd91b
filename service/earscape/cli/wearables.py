"""The commands around egocentric scoring: features, participants' means and groups."""

import gzip
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO, Literal, cast

import typer

from earscape.cli.flags import (
    Channel,
    Gain,
    MaxGap,
    ModelName,
    ModelsFolder,
    PcmChannels,
    PcmEncoding,
    PcmRate,
    Step,
)
from earscape.cli.shared import given, open_engine, source_at
from earscape.errors import InvalidOptionError, InvalidTableError, naming
from earscape.io.atomic import atomic_file
from earscape.io.console import table_text

if TYPE_CHECKING:
    from earscape.api import EgocentricOptions, Engine

app = typer.Typer()


@app.command()
def features(
    path: Annotated[Path, typer.Argument(help="An audio file; - is standard input.")],
    output: Annotated[Path, typer.Option(help="A new .npy, .csv or .csv.gz file.")],
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
) -> None:
    """Write the features that egocentric scoring needs, so that the audio can stay where it is."""
    flags = {k: v for k, v in locals().items() if k not in {"path", "output", "models"}}
    from earscape.api import EgocentricOptions
    from earscape.features import files

    name = output.name.lower()
    if not name.endswith((".npy", ".csv", ".csv.gz")):
        raise InvalidOptionError("--output must end in .npy, .csv or .csv.gz.")
    columns, frames = open_engine(models).features(
        source_at(path), given(EgocentricOptions, **flags)
    )
    with atomic_file(output) as file, naming(path):
        if name.endswith(".npy"):
            files.write_npy(file, columns, frames)
        elif name.endswith(".csv"):
            files.write_table(file, columns, frames)
        else:
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as zipped:
                files.write_table(cast("BinaryIO", zipped), columns, frames)


@app.command()
def participant_mean(
    paths: Annotated[list[Path], typer.Argument(help="One participant's files or folder.")],
    model: ModelName = None,
    models: ModelsFolder = None,
) -> None:
    """Print a participant's mean features, as /v1/egocentric takes them in participant_mean."""
    from earscape.api import EgocentricOptions

    mean = mean_of(open_engine(models), paths, given(EgocentricOptions, model=model))
    typer.echo(",".join(f"{value:.9g}".replace("e+", "e") for value in mean))  # + is a URL's space


@app.command()
def change_rates(
    table: Annotated[Path, typer.Argument(help="A table of participant, group and file.")],
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    step_s: Step = None,
    max_gap_s: MaxGap = None,
    model: ModelName = None,
    models: ModelsFolder = None,
) -> None:
    """Compare how often groups of participants change place."""
    from earscape.api import EgocentricOptions
    from earscape.tasks.groups import Shift, compare_groups

    engine = open_engine(models)
    options = given(EgocentricOptions, model=model, step_s=step_s, max_gap_s=max_gap_s)
    needs_mean = engine.registry.get("egocentric", model).manifest.subtracts_participant_mean
    shifts = []
    for (participant, group), paths in _files_by_participant(table).items():
        mean = engine.participant_mean(paths, options) if needs_mean else None
        for path in paths:
            with naming(path):
                result = engine.egocentric(
                    path, options.model_copy(update={"participant_mean": mean})
                )
            shifts.append(Shift.of(participant, group, result.segments, options.step_s))
    comparison = compare_groups(shifts, options.step_s)
    if output_format == "json":
        typer.echo(comparison.model_dump_json())
        return
    for rows in (comparison.participants, comparison.groups):
        typer.echo(table_text([row.model_dump() for row in rows]))
    typer.echo(f"Step: {comparison.step_s:g} s. p: {comparison.p_value or 'not defined'}.")


def mean_of(
    engine: "Engine", paths: Iterable[Path], options: "EgocentricOptions"
) -> tuple[float, ...]:
    """Return the mean features of some files, and of all the files in any folder among them."""
    files = [f for path in paths for f in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])]
    return engine.participant_mean(files, options)


def _files_by_participant(table: Path) -> dict[tuple[str, str], list[Path]]:
    from earscape.io.tables import read_table

    files: dict[tuple[str, str], list[Path]] = defaultdict(list)
    with table.open("rb") as file:
        for line, row in read_table(file, ["participant", "group", "file"]).records():
            if not (row["participant"] and row["group"] and row["file"]):
                raise InvalidTableError(f"Line {line} needs a participant, a group and a file.")
            theirs, path = files[row["participant"], row["group"]], table.parent / row["file"]
            if path not in theirs:  # a training table has a row for each stay
                theirs.append(path)
    if not files:
        raise InvalidTableError("The table has a header but no rows.")
    return files
