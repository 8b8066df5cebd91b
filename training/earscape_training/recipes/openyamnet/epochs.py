"""The paper's loop: epochs of Adam, which slow down and stop when validation stops improving."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import keras
import numpy as np

from earscape.io.console import Progress, say, tracked
from earscape_training.loop.checkpoint import Checkpoint
from earscape_training.loop.energy import EnergyLog
from earscape_training.recipes.openyamnet.recipe import Recipe
from earscape_training.recipes.openyamnet.windows import LabelledClip, window_batches

# The windows of this many clips are shuffled together, and a checkpoint follows them.
_ROUND_CLIPS = 128


@dataclass
class Position:
    """How far training has come."""

    epochs: int = 0
    clips: int = 0  # of the next epoch
    best_loss: float = math.inf
    flat_epochs: int = 0

    def end_epoch(self, loss: float) -> None:
        """Count in an epoch's validation loss."""
        self.epochs += 1
        self.clips = 0
        self.flat_epochs = 0 if loss < self.best_loss else self.flat_epochs + 1
        self.best_loss = min(self.best_loss, loss)

    def halves(self, recipe: Recipe) -> bool:
        """Whether the rate should be halved now."""
        return (
            0 < recipe.halve_after <= self.flat_epochs and not self.flat_epochs % recipe.halve_after
        )

    def stops(self, recipe: Recipe) -> bool:
        """Whether training is over."""
        return self.epochs >= recipe.epochs or 0 < recipe.stop_after <= self.flat_epochs


def fit_epochs(
    network: keras.Model,
    training: Sequence[LabelledClip],
    validation: Sequence[LabelledClip],
    recipe: Recipe,
    seed: int,
    folder: Path,
) -> Position:
    """Train a network in place, and leave it with the weights of its best epoch.

    Args:
        network: YAMNet with its head.
        training: The clips to learn from.
        validation: The clips whose loss slows the rate and ends training.
        recipe: The optimiser's, the loss's and the augmentations' settings.
        seed: Seeds the order of the clips, and the augmentations.
        folder: Holds the checkpoints. If there are any already, training goes on from them.

    Returns:
        Where training ended.
    """
    classes = network.output["scores"].shape[-1]
    model = keras.Model(network.input["frames"], network.output["scores"][:, 0])
    loss = keras.losses.CategoricalFocalCrossentropy(
        recipe.focal_alpha, recipe.focal_gamma, label_smoothing=recipe.label_smoothing
    )
    model.compile(keras.optimizers.Adam(recipe.learning_rate), loss, jit_compile=False)
    counts = np.bincount([clip.label for clip in training], minlength=classes).clip(min=1)
    weights = (counts.mean() / counts if recipe.class_weights else np.ones(classes)).astype("f4")
    one_hot = np.eye(classes, dtype=np.float32)

    latest = Checkpoint(model, folder / "checkpoint.npz")
    best = Checkpoint(model, folder / "best.npz")
    at = Position(**latest.restore())
    energy = EnergyLog(folder)
    if at != Position():
        say(f"Resuming from clip {at.clips} of epoch {at.epochs + 1}.")
    while not at.stops(recipe):
        order = np.random.default_rng([seed, at.epochs]).permutation(len(training))
        with Progress(f"Epoch {at.epochs + 1}", len(order), at.clips) as progress:
            while clips := [training[index] for index in order[at.clips :][:_ROUND_CLIPS]]:
                rng = np.random.default_rng([seed, at.epochs, at.clips])
                batches = list(window_batches(rng, clips, recipe))
                for frames, labels in batches:
                    model.train_on_batch(frames, one_hot[labels], weights[labels])
                    progress.advance(len(clips) / len(batches))
                at.clips += len(clips)
                latest.save(**asdict(at))
                energy.record()
        validation_loss, accuracy = _validate(model, validation, one_hot)
        at.end_epoch(validation_loss)
        say(f"Epoch {at.epochs}: validation loss {validation_loss:.4f}, accuracy {accuracy:.3f}.")
        if not at.flat_epochs:
            best.save()
        if at.halves(recipe):
            model.optimizer.learning_rate.assign(model.optimizer.learning_rate / 2)
        latest.save(**asdict(at))
    best.restore()
    return at


def _validate(
    model: keras.Model, clips: Sequence[LabelledClip], one_hot: np.ndarray
) -> tuple[float, float]:
    """Return the loss and the accuracy over windows."""
    rng = np.random.default_rng(0)
    batches = (
        b for clip in tracked("Validating", clips) for b in window_batches(rng, [clip], None)
    )
    results = [(model.predict_on_batch(frames), labels) for frames, labels in batches]
    scores, labels = map(np.concatenate, zip(*results, strict=True))
    return float(model.loss(one_hot[labels], scores)), float((scores.argmax(1) == labels).mean())
