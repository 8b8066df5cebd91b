"""The commands that run a task on files and folders, with no server."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from earscape.cli.flags import (
    Channel,
    Cluster,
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
    Plot,
    RecorderZone,
    StartTime,
    Step,
    Workers,
    Zone,
)
from earscape.cli.shared import given
from earscape.cli.wearables import mean_of
from earscape.tasks.enums import Aggregation, Format

app = typer.Typer()


@app.command()
def scene(
    paths: Paths,
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    plot: Plot = None,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    timezone: Zone = None,
    recorder_timezone: RecorderZone = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Tell the scene of each file, and the hearing program for it."""
    _run("scene", "Options", **locals())


@app.command()
def timeline(
    paths: Paths,
    aggregation: Annotated[Aggregation | None, typer.Option(show_default="steady")] = None,
    context_windows: Annotated[
        int | None, typer.Option(help="For the averages and sum_softmax.", show_default="10")
    ] = None,
    at: Annotated[
        Path | None, typer.Option(help="A table of prompts: give one row for each.", exists=True)
    ] = None,
    before: Annotated[
        float, typer.Option(min=1, max=1e6, help="With --at: the seconds to look back.")
    ] = 300,
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    plot: Plot = None,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    timezone: Zone = None,
    recorder_timezone: RecorderZone = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Tell the scenes of each file over time."""
    _run("timeline", "TimelineOptions", **locals())


@app.command()
def chainsaw(
    paths: Paths,
    threshold: Annotated[
        float | None, typer.Option(help="Lower finds more.", show_default="the model's")
    ] = None,
    ranked: Annotated[bool, typer.Option(help="Order all files' events for review.")] = False,
    clips: Annotated[Path | None, typer.Option(help="A new folder for each event's sound.")] = None,
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    plot: Plot = None,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    timezone: Zone = None,
    recorder_timezone: RecorderZone = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Tell when a chainsaw ran in each file."""
    _run("chainsaw", "ChainsawOptions", **locals())


@app.command()
def egocentric(
    paths: Annotated[
        list[Path], typer.Argument(help="Audio, features as NPY or a table, or folders of them.")
    ],
    step_s: Step = None,
    max_gap_s: MaxGap = None,
    mask_column: Annotated[
        str | None, typer.Option(help="1 while the wearer speaks.", show_default="foreground")
    ] = None,
    mean_from: Annotated[
        list[Path] | None,
        typer.Option(help="The participant's files or folder, for a model that needs their mean."),
    ] = None,
    output_format: OutputFormat = Format.TABLE,
    output: Output = None,
    plot: Plot = None,
    model: ModelName = None,
    models: ModelsFolder = None,
    gain_db: Gain = None,
    channel: Channel = None,
    start_time: StartTime = None,
    timezone: Zone = None,
    recorder_timezone: RecorderZone = None,
    encoding: PcmEncoding = None,
    sample_rate: PcmRate = None,
    channels: PcmChannels = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Tell where the wearer of a badge was."""
    _run("egocentric", "EgocentricOptions", **locals())


def _run(
    task: str,
    options_type: str,
    *,
    models: Path | None,
    mean_from: list[Path] | None = None,
    **flags: Any,
) -> None:
    """Run the task. The exit status is 1 if any file was bad."""
    from earscape.batch.run import Request, run_task
    from earscape.batch.work import engine_for
    from earscape.settings import Settings
    from earscape.tasks import options as kinds

    request = Request(**{f.name: flags.pop(f.name) for f in fields(Request) if f.name in flags})
    settings, options = given(Settings, models=models), given(getattr(kinds, options_type), **flags)
    if mean_from:
        mean = mean_of(engine_for(settings), mean_from, options)
        options = options.model_copy(update={"participant_mean": mean})
    raise typer.Exit(int(run_task(task, request, options, settings) > 0))
