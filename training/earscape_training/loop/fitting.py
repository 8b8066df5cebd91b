"""The training loop that our own networks share."""

from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np

from earscape.io.console import Progress, say
from earscape_training.loop.checkpoint import Checkpoint
from earscape_training.loop.energy import EnergyLog
from earscape_training.loop.optimiser import one_cycle
from earscape_training.loop.targets import Batches
from earscape_training.loop.teacher import COMPONENTS

_CHECKPOINT_STEPS = 100
_UNKNOWN_WEIGHT = 0.5
_SNR_WEIGHT = 0.04  # for each decibel of error


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to learn."""

    steps: int
    peak_rate: float
    muon: bool = True  # or else AdamW
    distillation_weight: float = 12  # of the teacher's loss, against 1 for the labels'
    temperature: float = 1  # what the logits are divided by at the end, to calibrate them


def fit(
    network: keras.Model,
    loss: object,
    batches: Batches,
    schedule: Schedule,
    seed: int,
    folder: Path,
) -> None:
    """Train a network in place.

    Args:
        network: A trunk with its heads.
        loss: The Keras loss of the `logits`.
        batches: Makes an endless stream of batches from a random generator.
        schedule: How long and how fast to learn.
        seed: Seeds that generator.
        folder: Holds the checkpoint. If there is one already, training goes on from it.
    """
    model = _compiled(network, loss, schedule)
    checkpoint = Checkpoint(model, folder / "checkpoint.npz")
    if done := checkpoint.restore().get("step", 0):
        say(f"Resuming from step {done}.")
    stream = batches(np.random.default_rng([seed, done]))
    energy = EnergyLog(folder)
    with Progress("Training", schedule.steps, done) as progress:
        for step in range(done + 1, schedule.steps + 1):
            inputs, targets, weights = next(stream)
            losses = model.train_on_batch(
                inputs,
                {name: targets[name] for name in model.output},
                {name: weights[name] for name in model.output},
                return_dict=True,
            )
            note = f"step {step} of {schedule.steps}, loss {losses['logits_loss']:.3f}"
            progress.advance(note=note)
            if step % _CHECKPOINT_STEPS == 0 or step == schedule.steps:
                model.reset_metrics()
                checkpoint.save(step=step)
                energy.record()
    head = network.get_layer("logits")
    head.set_weights([weights / schedule.temperature for weights in head.get_weights()])


def _compiled(network: keras.Model, loss: object, schedule: Schedule) -> keras.Model:
    """Return the network with a head from its `context` to the teacher's targets, compiled."""
    # From zeros, since a random head's gradients would undo what a trained trunk knows.
    head = keras.layers.Dense(COMPONENTS, kernel_initializer="zeros", name="distillation")
    available = {**network.output, "distillation": head(network.output["context"])}
    objectives = {
        "logits": (loss, 1.0),
        "distillation": ("mean_squared_error", schedule.distillation_weight),
        "unknown": ("binary_crossentropy", _UNKNOWN_WEIGHT),
        "snr_db": ("huber", _SNR_WEIGHT),
    }
    outputs = {name: available[name] for name in objectives if name in available}
    model = keras.Model(network.input, outputs)
    model.compile(
        one_cycle(schedule.steps, schedule.peak_rate, muon=schedule.muon),
        loss={name: objectives[name][0] for name in outputs},
        loss_weights={name: objectives[name][1] for name in outputs},
        jit_compile=False,  # XLA is half as fast as oneDNN on these convolutions
    )
    return model
