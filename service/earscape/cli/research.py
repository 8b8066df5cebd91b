"""The commands around training that need no TensorFlow: data sets and evaluation."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from earscape.audio.options import AudioOptions
from earscape.cli.fields import flags_from
from earscape.cli.flags import DataSet, ModelsFolder
from earscape.cli.shared import open_engine, some_sounds
from earscape.io.atomic import atomic_file, atomic_folder, refuse_to_replace
from earscape.io.console import say, table_text
from earscape.models.paths import own_models
from earscape_training.enums import Split, Sweep

app = typer.Typer()


@app.command()
def dataset(
    source: DataSet,
    output: Annotated[Path, typer.Option(help="A new folder.")],
    levels: Annotated[
        Literal["shared", "each"],
        typer.Option(help="shared: one recorder made all the scenes. each: level every clip."),
    ] = "shared",
    leave_out: Annotated[list[str] | None, typer.Option(help="A label; may be repeated.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Build a set like AHEAD-DS: 10 s clips, half of them with speech, split 70/10/20."""
    from earscape_training.data.building import build_dataset

    with atomic_folder(output) as folder:
        counts = build_dataset(source, folder, levels, leave_out or (), seed)
    rows = [{"label": name, **{str(s): of[s] for s in Split}} for name, of in counts.items()]
    typer.echo(table_text(rows), nl=False)
    if thin := [name for name, of in counts.items() if len(of) < len(Split)]:
        say(f"Too few separate recordings to be in every split: {', '.join(map(repr, thin))}.")


@app.command()
@flags_from("options", AudioOptions, only={"gain_db"})
def evaluate(
    data: DataSet,
    model: Annotated[str, typer.Option(help="name or name:version, of any task.")] = "scene",
    models: ModelsFolder = None,
    split: Annotated[
        Split | None, typer.Option(show_default="test, or all if none is named")
    ] = None,
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    output: Annotated[
        Path | None, typer.Option(help="A new file for all figures, as JSON.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="A new HTML file, with plots.")] = None,
    sweep: Annotated[list[Sweep] | None, typer.Option(help="May be repeated.")] = None,
    speech: Annotated[
        Path | None, typer.Option(help="Sweep the SNR of this speech over the clips.", exists=True)
    ] = None,
    noise: Annotated[
        Path | None, typer.Option(help="Sweep the SNR of the clips over this noise.", exists=True)
    ] = None,
    write_thresholds: Annotated[
        bool,
        typer.Option(
            "--write-thresholds",
            help="Add a version to --models with the validation split's best thresholds.",
        ),
    ] = False,
    *,
    options: AudioOptions,
) -> None:
    """Measure a model on labelled recordings, through the serving path."""
    from earscape_training.evaluation import evaluate as steps
    from earscape_training.evaluation.scoring import Scorer

    engine = open_engine(models)
    scorer = Scorer(engine, model, options.gain_db)
    split = steps.choose_split(data, split, Split.VALIDATION if write_thresholds else Split.TEST)
    if write_thresholds:
        steps.check_not_for_testing(data, split)
    for path in filter(None, (output, report)):
        refuse_to_replace(path)
    varied = steps.Variations(sweep or (), some_sounds(speech), some_sounds(noise))
    result = steps.evaluate(scorer, data, split, varied)

    if output:
        with atomic_file(output) as file:
            file.write(result.model_dump_json().encode())
    if report:
        from earscape_training.evaluation.report import html_report

        with atomic_file(report) as file:
            file.write(html_report(result).encode(errors="backslashreplace"))
    if output_format == "json":
        typer.echo(result.model_dump_json())
    else:
        for rows in result.tables():
            typer.echo(table_text(rows, decimals=3))
    if write_thresholds:
        registry = own_models(engine.settings.models)
        say(f"Wrote {steps.add_with_thresholds(scorer.model, result.per_clip, registry)}.")
