"""The commands around egocentric scoring: features, participants' means and groups."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from earscape.audio.options import AudioOptions
from earscape.batch.request import Format, SourceOptions
from earscape.cli.fields import flags_from
from earscape.cli.flags import ModelsFolder
from earscape.cli.shared import given, open_engine
from earscape.io.console import table_text
from earscape.tasks.egocentric import EgocentricOptions

app = typer.Typer()


@app.command()
@flags_from("options", EgocentricOptions, only={"model", "start_time", *AudioOptions.model_fields})
@flags_from("asked", SourceOptions, without={"timezone"})
def features(
    path: Annotated[Path, typer.Argument(help="An audio file or a folder; - is standard input.")],
    *,
    output: Annotated[
        Path, typer.Option(help="A new .npy, .csv or .csv.gz file, or for a folder a new folder.")
    ],
    output_format: Annotated[
        Literal["npy", "csv", "csv.gz"], typer.Option("--format", help="For a folder's files.")
    ] = "npy",
    options: EgocentricOptions,
    asked: SourceOptions,
    models: ModelsFolder = None,
) -> None:
    """Write the features that egocentric scoring needs, so that the audio can stay where it is."""
    from earscape.batch.extraction import extract_file, extract_folder
    from earscape.batch.preparation import plan_for
    from earscape.settings import Settings
    from earscape.tasks.egocentric import EGOCENTRIC

    plan = plan_for(EGOCENTRIC, options, asked, given(Settings, models=models))
    if path.is_dir():
        bad_files = extract_folder(plan, path, output, f".{output_format}", asked)
        raise typer.Exit(int(bad_files > 0))
    extract_file(plan, path, output, asked)


@app.command()
@flags_from("options", EgocentricOptions, only={"model"})
def participant_mean(
    paths: Annotated[list[Path], typer.Argument(help="One participant's files or folder.")],
    options: EgocentricOptions,
    models: ModelsFolder = None,
) -> None:
    """Print a participant's mean features, as /v1/egocentric takes them in participant_mean."""
    from earscape.batch.jobs import find_jobs

    files = [Path(job.name) for job in find_jobs(paths, features=True)]
    mean = open_engine(models).participant_mean(files, options)
    typer.echo(",".join(f"{value:.9g}".replace("e+", "e") for value in mean))  # + is a URL's space


@app.command()
@flags_from("options", EgocentricOptions, only={"model", "step_s", "max_gap_s"})
@flags_from("asked", SourceOptions, without={"timezone"})
def change_rates(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="A table of participant, group and file, or a folder for each participant.",
            exists=True,
        ),
    ],
    *,
    output_format: Annotated[
        Literal["table", "json", "csv"], typer.Option("--format", help="CSV is by participant.")
    ] = "table",
    output: Annotated[Path | None, typer.Option(help="A new file.")] = None,
    options: EgocentricOptions,
    asked: SourceOptions,
    models: ModelsFolder = None,
) -> None:
    """Compare how often groups of participants change place."""
    from earscape.batch.change_rates import compare_change_rates
    from earscape.batch.preparation import plan_for
    from earscape.batch.writers import WRITERS
    from earscape.io.atomic import atomic_file, refuse_to_replace
    from earscape.settings import Settings
    from earscape.tasks.egocentric import EGOCENTRIC

    if output:
        refuse_to_replace(output)
    plan = plan_for(EGOCENTRIC, options, asked, given(Settings, models=models))
    comparison, bad_files = compare_change_rates(plan, paths, asked)
    people = [row.model_dump() for row in comparison.participants]
    model = plan.model().reference
    accents = not all(f"{row['participant']}{row['group']}".isascii() for row in people)
    csv_writer = WRITERS[Format.CSV](model, for_spreadsheet=accents and output is not None)
    origin = {"step_s": comparison.step_s, "model": model}
    content = {
        "json": f"{comparison.model_dump_json()}\n".encode(),
        "csv": csv_writer.of_rows(
            [row | {"source": row["participant"]} | origin for row in people]
        ),
        "table": (
            f"{table_text(people)}\n{table_text([row.model_dump() for row in comparison.groups])}\n"
            f"Step: {comparison.step_s:g} s. p: {comparison.p_value or 'not defined'}.\n"
        ).encode(),
    }[output_format]
    if output:
        with atomic_file(output) as file:
            file.write(content)
    else:
        typer.echo(content, nl=False)
    raise typer.Exit(int(bad_files > 0))
