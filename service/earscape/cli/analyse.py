"""The commands that run a task on files, with no server."""

from pathlib import Path
from typing import Annotated, Any

import typer

from earscape.choices import Aggregation
from earscape.cli.flags import (
    Channel,
    Gain,
    MaxGap,
    ModelName,
    ModelsFolder,
    Output,
    OutputFormat,
    Paths,
    PcmChannels,
    PcmEncoding,
    PcmRate,
    StartTime,
    Step,
)
from earscape.cli.formats import Format, writer
from earscape.cli.output import destination
from earscape.cli.shared import complain, given, open_engine, source_at
from earscape.cli.wearables import mean_of
from earscape.errors import EarscapeError, ModelDamagedError, ModelNotFoundError

app = typer.Typer()


@app.command()
def scene(
    paths: Paths,
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
) -> None:
    """Tell the scene of each file, and the hearing program for it."""
    _run("scene", "Options", **locals())


@app.command()
def timeline(
    paths: Paths,
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    aggregation: Annotated[Aggregation | None, typer.Option(show_default="steady")] = None,
    context_windows: Annotated[
        int | None, typer.Option(help="For the averages and sum_softmax.", show_default="10")
    ] = None,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
) -> None:
    """Tell the scenes of each file over time."""
    _run("timeline", "TimelineOptions", **locals())


@app.command()
def chainsaw(
    paths: Paths,
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    threshold: Annotated[
        float | None, typer.Option(help="Lower finds more.", show_default="the model's")
    ] = None,
    ranked: Annotated[bool, typer.Option(help="Order all files' events for review.")] = False,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
) -> None:
    """Tell when a chainsaw ran in each file."""
    _run("chainsaw", "ChainsawOptions", **locals())


@app.command()
def egocentric(
    paths: Annotated[list[Path], typer.Argument(help="Audio, or features as NPY or a table.")],
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    step_s: Step = None,
    max_gap_s: MaxGap = None,
    mask_column: Annotated[
        str | None, typer.Option(help="1 while the wearer speaks.", show_default="foreground")
    ] = None,
    mean_from: Annotated[
        list[Path] | None,
        typer.Option(help="The participant's files or folder, for a model that needs their mean."),
    ] = None,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
) -> None:
    """Tell where the wearer of a badge was."""
    _run("egocentric", "EgocentricOptions", **locals())


def _run(
    task: str,
    options_type: str,
    *,
    paths: list[Path],
    output_format: Format,
    output: Path | None,
    models: Path | None,
    ranked: bool = False,
    mean_from: list[Path] | None = None,
    **flags: Any,
) -> None:
    """Analyse each file; a bad one is reported and skipped, and the exit status says so."""
    from earscape import api

    engine, options = open_engine(models), given(getattr(api, options_type), **flags)
    if mean_from:
        mean = mean_of(engine, mean_from, options)
        options = options.model_copy(update={"participant_mean": mean})
    analyse = getattr(engine, task)
    failed = False
    with destination(output) as stream, writer(output_format, stream, ranked=ranked) as write:
        for path in paths:
            try:
                result = analyse(source_at(path), options)
            except (ModelNotFoundError, ModelDamagedError):
                raise
            except (EarscapeError, OSError) as error:
                complain(error, about=path)
                failed = True
            else:
                write(str(path), result)
    raise typer.Exit(int(failed))
