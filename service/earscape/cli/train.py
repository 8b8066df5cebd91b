"""`earscape train`, which reaches into the `train` extra."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from earscape.cli.flags import DataSet, Registry
from earscape.cli.shared import announce_model, given, need_tensorflow
from earscape.errors import InvalidOptionError
from earscape.models.paths import own_models

app = typer.Typer(no_args_is_help=True)

Name = Annotated[str, typer.Option(help="The model's name. It gets the next free version.")]
Steps = Annotated[
    int | None,
    typer.Option(min=1, help="How many batches to learn from.", show_default="to suit the start"),
]
Init = Annotated[
    str | None,
    typer.Option(help="A model to start from, or random.", show_default="the bundled model"),
]
Seed = Annotated[int, typer.Option(min=0)]
Runs = Annotated[Path, typer.Option(help="Where checkpoints and the SavedModel go.")]
TeacherFile = Annotated[
    Path | None, typer.Option(help="Google's yamnet.tflite.", exists=True, dir_okay=False)
]
Folds = Annotated[int, typer.Option(min=0, help="Cross-validate first, in this many folds.")]
OpenLicences = Annotated[
    bool,
    typer.Option(
        "--open-licences", help="Use only rows whose `licence` column allows commercial use."
    ),
]
WarmStart = Annotated[
    bool,
    typer.Option(
        "--warm-start", help="Train from --init as long and as fast as from random weights."
    ),
]


def _paper(default: str, text: str) -> Any:
    return typer.Option(help=f"yamnet: {text}", show_default=default)


@app.callback()
def train() -> None:
    """Train a model. Needs the train extra. Run a command again to resume it."""
    need_tensorflow("Training")


@app.command()
def scene(
    data: DataSet,
    models: Registry = None,
    arch: Annotated[
        Literal["compact", "yamnet"], typer.Option(help="yamnet needs --init FILE, or random.")
    ] = "compact",
    name: Name = "scene",
    init: Init = None,
    steps: Steps = None,
    teacher: TeacherFile = None,
    folds: Folds = 0,
    open_licences: OpenLicences = False,
    warm_start: WarmStart = False,
    seed: Seed = 0,
    runs: Runs = Path("runs"),
    layers: Annotated[Literal["all", "last"] | None, _paper("all", "Which learn.")] = None,
    learning_rate: Annotated[float | None, _paper("1e-5", "Adam's, at the start.")] = None,
    epochs: Annotated[int | None, _paper("100", "At most.")] = None,
    halve_after: Annotated[int | None, _paper("3", "Flat epochs; 0 is never.")] = None,
    stop_after: Annotated[int | None, _paper("6", "Flat epochs; 0 is never.")] = None,
    focal_alpha: Annotated[float | None, _paper("0.25", "The loss's scale.")] = None,
    focal_gamma: Annotated[float | None, _paper("2", "0 is cross-entropy.")] = None,
    label_smoothing: Annotated[float | None, _paper("0.1", "0 is none.")] = None,
    class_weights: Annotated[bool | None, _paper("no", "Rare labels count for more.")] = None,
    augment: Annotated[bool | None, _paper("yes", "The next three, half the time each.")] = None,
    augment_gain_db: Annotated[float | None, _paper("6", "Up or down; 0 is none.")] = None,
    augment_noise: Annotated[float | None, _paper("0.003", "Uniform; 0 is none.")] = None,
    augment_stretch: Annotated[float | None, _paper("0.1", "Of the length; 0 is none.")] = None,
) -> None:
    """Train a scene model, for the 14 scenes or for labels of your own."""
    from earscape_training.loop.run import Run
    from earscape_training.recipes.openyamnet.recipe import Recipe

    recipe = given(
        Recipe,
        layers=layers,
        learning_rate=learning_rate,
        epochs=epochs,
        halve_after=halve_after,
        stop_after=stop_after,
        focal_alpha=focal_alpha,
        focal_gamma=focal_gamma,
        label_smoothing=label_smoothing,
        class_weights=class_weights,
        augment=augment,
        augment_gain_db=augment_gain_db,
        augment_noise=augment_noise,
        augment_stretch=augment_stretch,
    )
    run = Run(
        data,
        own_models(models),
        name,
        runs,
        seed,
        steps,
        init,
        teacher,
        folds,
        open_licences,
        warm_start,
    )
    if arch == "yamnet":
        from earscape_training.recipes.openyamnet.train import train_openyamnet

        announce_model(train_openyamnet(run, recipe))
    elif recipe.model_fields_set:
        flag = min(recipe.model_fields_set).replace("_", "-")
        raise InvalidOptionError(f"--{flag} is for --arch yamnet.")
    else:
        from earscape_training.recipes.scene.train import train_scene

        announce_model(train_scene(run))


@app.command()
def chainsaw(
    data: DataSet,
    models: Registry = None,
    arch: Literal["compact", "frugal"] = "compact",
    name: Name = "chainsaw",
    init: Init = None,
    steps: Steps = None,
    teacher: TeacherFile = None,
    threshold: Annotated[float, typer.Option(min=0.01, max=1, help="The model's default.")] = 0.4,
    folds: Folds = 0,
    open_licences: OpenLicences = False,
    warm_start: WarmStart = False,
    seed: Seed = 0,
    runs: Runs = Path("runs"),
) -> None:
    """Train a chainsaw detector. The data may also be the parquet files of rfcx/frugalai."""
    from earscape_training.loop.run import Run
    from earscape_training.recipes.chainsaw.train import train_chainsaw

    run = Run(
        data,
        own_models(models),
        name,
        runs,
        seed,
        steps,
        init,
        teacher,
        folds,
        open_licences,
        warm_start,
    )
    announce_model(train_chainsaw(run, arch, threshold))


@app.command()
def egocentric(
    data: DataSet,
    models: Registry = None,
    arch: Literal["compact", "tdnn-small", "tdnn-big", "mlp", "resnet18"] = "compact",
    subset: Annotated[
        Literal["full", "foreground"],
        typer.Option(help="foreground: only while the wearer speaks."),
    ] = "full",
    participant_mean: Annotated[
        bool, typer.Option(help="Subtract each participant's mean, which callers must then give.")
    ] = False,
    name: Name = "egocentric",
    init: Init = None,
    steps: Steps = None,
    teacher: TeacherFile = None,
    folds: Folds = 0,
    open_licences: OpenLicences = False,
    warm_start: WarmStart = False,
    seed: Seed = 0,
    runs: Runs = Path("runs"),
) -> None:
    """Train a model of places, from recordings of them or from a study's table."""
    from earscape_training.loop.run import Run
    from earscape_training.recipes.egocentric.train import Recipe, train_egocentric

    run = Run(
        data,
        own_models(models),
        name,
        runs,
        seed,
        steps,
        init,
        teacher,
        folds,
        open_licences,
        warm_start,
    )
    announce_model(train_egocentric(run, Recipe(arch, subset, participant_mean)))


@app.command()
def foreground(
    data: DataSet,
    models: Registry = None,
    steps: Steps = None,
    seed: Seed = 0,
    runs: Runs = Path("runs"),
) -> None:
    """Train the detector of the wearer's own voice, from recordings of places and of speech."""
    from earscape_training.loop.run import Run
    from earscape_training.recipes.egocentric.train import train_foreground

    announce_model(train_foreground(Run(data, own_models(models), "foreground", runs, seed, steps)))
