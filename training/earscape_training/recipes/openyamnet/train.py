"""`earscape train scene --arch yamnet`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import keras
import numpy as np

from earscape.errors import InvalidOptionError, InvalidTableError
from earscape.io.console import say
from earscape_training.data.clip import SPEECH
from earscape_training.data.corpus import Recording, fingerprint
from earscape_training.data.reading import read_corpus
from earscape_training.data.scenes import ENVIRONMENTS, QUIET, described, in_order
from earscape_training.enums import Split
from earscape_training.loop.folds import cross_validated
from earscape_training.loop.publish import (
    Trained,
    credits_for,
    draft_manifest,
    provenance,
    rehearsal_of,
)
from earscape_training.loop.run import Run
from earscape_training.loop.start import RANDOM
from earscape_training.nn.heads import with_heads
from earscape_training.recipes.openyamnet import network
from earscape_training.recipes.openyamnet.epochs import fit_epochs
from earscape_training.recipes.openyamnet.recipe import Recipe
from earscape_training.recipes.openyamnet.windows import LabelledClip, clips_in
from earscape_training.yamnet.weights import (
    FEATURES,
    HOP_FRAMES,
    WINDOW_FRAMES,
    Yamnet,
    read_yamnet,
)

_TRAINING_TO_VALIDATION = 7  # as 70 is to 10


def train_openyamnet(run: Run, recipe: Recipe) -> Path:
    """Fine-tune YAMNet, and return the new model's folder.

    Raises:
        InvalidOptionError: The run has no `init`, or has arguments of the compact network.
        InvalidTableError: The data cannot be read, has fewer than two labels, or is unmixed.
    """
    if not run.init:
        raise InvalidOptionError(f"--arch yamnet needs --init yamnet.tflite, or --init {RANDOM}.")
    if run.steps or run.teacher:
        raise InvalidOptionError("--arch yamnet takes --epochs, and neither --steps nor --teacher.")
    weights = None if run.init == RANDOM else read_yamnet(Path(run.init))
    recordings = read_corpus(run, (Split.TRAIN, Split.VALIDATION))
    labels = in_order({r.label for r in recordings})
    if len(labels) < 2:
        raise InvalidTableError(f"Training needs at least two labels, and found {labels}.")
    if {SPEECH, *ENVIRONMENTS} <= set(labels):
        raise InvalidTableError("These are the scenes' ingredients; run `earscape dataset` first.")
    train = partial(_train, run, recipe, weights, labels)
    return cross_validated(run, recordings, train).publish(run)


def _train(
    run: Run,
    recipe: Recipe,
    weights: Yamnet | None,
    labels: Sequence[str],
    recordings: Sequence[Recording],
) -> Trained:
    folder = run.folder([recipe, weights and weights.fingerprint, *fingerprint(recordings)])
    keras.utils.set_random_seed(run.seed)
    trunk = network.build(weights)
    trunk.trainable = recipe.layers == "all"
    model = with_heads(trunk, len(labels), sigmoid=True)
    model.get_layer("logits").bias.assign(np.full(len(labels), -np.log(len(labels) - 1)))
    end = fit_epochs(model, *_set_aside(recordings, labels), recipe, run.seed, folder)
    manifest = draft_manifest(
        task="scene",
        description=f"OpenYAMNet for {len(labels)} scenes.",
        labels=[described(name) for name in labels],
        silence_label=QUIET if QUIET in labels else None,
        features=FEATURES,
        window_frames=WINDOW_FRAMES,
        hop_frames=HOP_FRAMES,
        **provenance(
            run,
            folder,
            recordings,
            None,
            started_from="YAMNet" if weights else "random weights",
            architecture="yamnet",
            recipe=recipe.model_dump(),
            epochs=end.epochs,
            validation_loss=round(end.best_loss, 4),
            parameters=model.count_params(),
        ),
    )
    credited = credits_for(recordings, None)
    return Trained(model, manifest, folder, credited, rehearsal_of(recordings, manifest))


def _set_aside(
    recordings: Sequence[Recording], labels: Sequence[str]
) -> tuple[list[LabelledClip], list[LabelledClip]]:
    """Return clips to train on, and the data set's own validation clips or else some groups."""
    aside = {r for r in recordings if r.validation}
    if not aside:
        groups = (sorted({r.group for r in recordings if r.label == label}) for label in labels)
        chosen = {group for theirs in groups for group in theirs[1 :: _TRAINING_TO_VALIDATION + 1]}
        aside = {r for r in recordings if r.group in chosen}
        say(f"Setting {len(chosen)} groups aside for validation.")
    if not 0 < len(aside) < len(recordings):
        raise InvalidTableError("Training needs a validation split, or two recordings of a label.")
    training, validation = ([r for r in recordings if (r in aside) == side] for side in (0, 1))
    return clips_in(training, labels), clips_in(validation, labels)
