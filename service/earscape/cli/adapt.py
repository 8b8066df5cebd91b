"""`earscape adapt`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from earscape.cli.flags import ModelsFolder
from earscape.cli.shared import advise_promotion, complain, open_engine
from earscape.io.console import say, table_text
from earscape.models.paths import own_models
from earscape_training.enums import Split

if TYPE_CHECKING:
    from earscape.models.adaptation import Adaptation

app = typer.Typer()


@app.command()
def adapt(
    data: Annotated[
        Path,
        typer.Argument(
            help="A data set in any training layout, a Raven or Audacity table, or a store.",
            exists=True,
        ),
    ],
    model: Annotated[str, typer.Option(help="The model to correct: name or name:version.")],
    name: Annotated[str, typer.Option(help="The new model's name.")],
    models: ModelsFolder = None,
    output_format: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
) -> None:
    """Correct a model from a few examples, in seconds, without forgetting what it knew."""
    adaptation = adapt_to(data, model, name, models)
    if output_format == "json":
        typer.echo(adaptation.model_dump_json())
    else:
        typer.echo(table_text([row.model_dump() for row in adaptation.rows], 3), nl=False)
    if adaptation.refusal:
        complain(f"{adaptation.refusal} Nothing was written.")
        raise typer.Exit(1)
    if adaptation.new_labels:
        say(f"New labels: {', '.join(adaptation.new_labels)}.")
    say(f"Wrote {adaptation.model}.")
    advise_promotion(open_engine(models).registry.find(str(adaptation.model)).folder)


def adapt_to(data: Path, model: str, name: str, models: Path | None) -> "Adaptation":
    """Adapt a model to a data set or to a store's verdicts. The review page calls this too.

    Args:
        data: The examples. Those of a test or validation split are left out.
        model: The parent, as name or name:version.
        name: The new model's.
        models: The user's folder of models, if it is not the usual one.

    Returns:
        Before and after, and the new model's name or the reason why there is none.

    Raises:
        EarscapeError: The model cannot be adapted, or the examples cannot be used.
    """
    from earscape.monitor.store import is_store
    from earscape_training.adapt.adapting import adapt as adapt_model
    from earscape_training.adapt.verdicts import verdict_clips
    from earscape_training.data.listing import clips_of

    if models:
        models.mkdir(parents=True, exist_ok=True)
    engine = open_engine(models)
    parent = engine.registry.find(model)
    if is_store(data):
        clips = verdict_clips(data, parent.manifest)
    else:
        clips = clips_of(data, {None, Split.TRAIN}, "Reading", unknown=True)
    return adapt_model(parent, clips, own_models(engine.settings.models), name)
