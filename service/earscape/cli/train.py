"""`earscape train`, the only part of this package that reaches into the `train` extra."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from earscape.errors import InvalidOptionError

app = typer.Typer(no_args_is_help=True)

Data = Annotated[
    Path, typer.Argument(help="A table of recordings, or a folder that has one.", exists=True)
]
Registry = Annotated[
    Path,
    typer.Option("--models", envvar="EARSCAPE_MODELS", help="The folder to add the model to."),
]
Name = Annotated[str, typer.Option(help="The model's name. It gets the next free version.")]
Steps = Annotated[int, typer.Option(min=1, help="How many batches to learn from.")]
Seed = Annotated[int, typer.Option(min=0)]
Runs = Annotated[Path, typer.Option(help="Where checkpoints and the SavedModel go.")]
TeacherFile = Annotated[
    Path | None, typer.Option(help="Google's yamnet.tflite.", exists=True, dir_okay=False)
]
Folds = Annotated[int, typer.Option(min=0, help="Cross-validate first, in this many folds.")]


@app.callback()
def train() -> None:
    """Train a model. Needs the train extra."""
    if find_spec("tensorflow") is None:
        raise InvalidOptionError(
            'Training needs TensorFlow: in a checkout, pip install ".[train]".'
        )


@app.command()
def scene(
    data: Data,
    models: Registry,
    name: Name = "scene",
    steps: Steps = 15_000,
    teacher: TeacherFile = None,
    seed: Seed = 0,
    runs: Runs = Path("runs"),
) -> None:
    """Train the scene model from random weights. Run it again to resume."""
    from earscape_training.run import Run
    from earscape_training.scene.train import train_scene

    typer.echo(train_scene(Run(data, models, name, steps, seed, runs, teacher)))


@app.command()
def chainsaw(
    data: Data,
    models: Registry,
    arch: Literal["compact", "frugal"] = "compact",
    name: Name = "chainsaw",
    steps: Steps = 3000,
    teacher: TeacherFile = None,
    threshold: Annotated[float, typer.Option(min=0.01, max=1, help="The model's default.")] = 0.4,
    folds: Folds = 0,
    seed: Seed = 0,
    runs: Runs = Path("runs"),
) -> None:
    """Train a chainsaw detector, from a label table or the parquet files of rfcx/frugalai."""
    from earscape_training.chainsaw.train import train_chainsaw
    from earscape_training.run import Run

    run = Run(data, models, name, steps, seed, runs, teacher, folds)
    typer.echo(train_chainsaw(run, arch, threshold))


@app.command()
def egocentric(
    data: Data,
    models: Registry,
    arch: Literal["compact", "tdnn-small", "tdnn-big", "mlp", "resnet18"] = "compact",
    subset: Annotated[
        Literal["full", "foreground"],
        typer.Option(help="foreground: only while the wearer speaks."),
    ] = "full",
    participant_mean: Annotated[
        bool, typer.Option(help="Subtract each participant's mean, which callers must then give.")
    ] = False,
    name: Name = "egocentric",
    steps: Steps = 3000,
    teacher: TeacherFile = None,
    folds: Folds = 0,
    seed: Seed = 0,
    runs: Runs = Path("runs"),
) -> None:
    """Train a model of places, from a study's table or from a corpus with a place column."""
    from earscape_training.egocentric.train import Recipe, train_egocentric
    from earscape_training.run import Run

    run = Run(data, models, name, steps, seed, runs, teacher, folds)
    typer.echo(train_egocentric(run, Recipe(arch, subset, participant_mean)))


@app.command()
def foreground(
    data: Data, models: Registry, steps: Steps = 2000, seed: Seed = 0, runs: Runs = Path("runs")
) -> None:
    """Train the detector of the wearer's own voice, from a corpus with a place column."""
    from earscape_training.egocentric.train import train_foreground
    from earscape_training.run import Run

    typer.echo(train_foreground(Run(data, models, "foreground", steps, seed, runs)))
