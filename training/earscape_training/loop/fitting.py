"""The training loop that our own networks share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import keras
import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.io.console import Progress, say
from earscape_training.augment.effects import choose
from earscape_training.loop.checkpoint import Checkpoint
from earscape_training.loop.energy import EnergyLog
from earscape_training.loop.optimiser import one_cycle
from earscape_training.loop.teacher import COMPONENTS

Batch = tuple[dict[str, Floats], dict[str, Floats], dict[str, Floats]]  # inputs, targets, weights
Batches = Callable[[Generator], Iterator[Batch]]

_T = TypeVar("_T")
_CHECKPOINT_STEPS = 100
_UNKNOWN_WEIGHT = 0.5


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to learn, and whether with Muon or with AdamW."""

    steps: int
    peak_rate: float
    orthogonal: bool = True
    lesson_weight: float = 12  # of the teacher's loss, against 1 for the labels'
    temperature: float = 1  # what the logits are divided by at the end, to calibrate them


class ExampleCache(Generic[_T]):
    """Gives each thing that it makes about `uses` times, and remembers the last `keep`.

    Mixing a sound and asking the teacher about it cost more than learning from it, and each use
    gets another talker and another microphone.
    """

    def __init__(self, make: Callable[[Generator], _T], uses: int, keep: int) -> None:
        self._make, self._uses, self._keep = make, uses, keep
        self._kept: list[_T] = []

    def __call__(self, rng: Generator) -> _T:
        """Return a new thing, or one made before."""
        if len(self._kept) >= self._uses and rng.random() * self._uses > 1:
            return choose(rng, self._kept)
        self._kept.append(self._make(rng))
        del self._kept[: -self._keep]
        return self._kept[-1]


def fit(
    network: keras.Model,
    loss: object,
    batches: Batches,
    plan: Schedule,
    seed: int,
    folder: Path,
    stage: str = "checkpoint",
) -> None:
    """Train a network, going on from this stage's checkpoint in `folder` if there is one."""
    model = _student(network, loss, plan)
    checkpoint = Checkpoint(model, folder / f"{stage}.npz")
    if done := checkpoint.restore().get("step", 0):
        say(f"Resuming from step {done}.")
    stream, ledger = batches(np.random.default_rng([seed, done])), EnergyLog(folder)
    with Progress("Training", plan.steps, done) as progress:
        for step in range(done + 1, plan.steps + 1):
            inputs, targets, weights = next(stream)
            wanted = ({name: given[name] for name in model.output} for given in (targets, weights))
            losses = model.train_on_batch(inputs, *wanted, return_dict=True)
            progress.advance(note=f"step {step} of {plan.steps}, loss {losses['logits_loss']:.3f}")
            if step % _CHECKPOINT_STEPS == 0 or step == plan.steps:
                model.reset_metrics()
                checkpoint.save(step=step)
                ledger.record()
    head = network.get_layer("logits")
    head.set_weights([weights / plan.temperature for weights in head.get_weights()])


def _student(network: keras.Model, loss: object, plan: Schedule) -> keras.Model:
    """Return the network with a head from its `context` to the teacher's lessons, compiled."""
    lesson = keras.layers.Dense(COMPONENTS, name="lesson")(network.output["context"])
    parts = {
        "logits": (network.output["logits"], loss, 1.0),
        "lesson": (lesson, "mean_squared_error", plan.lesson_weight),
    }
    if "unknown" in network.output:
        parts["unknown"] = (network.output["unknown"], "binary_crossentropy", _UNKNOWN_WEIGHT)
    outputs, losses, weights = (
        dict(zip(parts, column, strict=True)) for column in zip(*parts.values(), strict=True)
    )
    model = keras.Model(network.input, outputs)
    model.compile(
        one_cycle(plan.steps, plan.peak_rate, orthogonal=plan.orthogonal),
        loss=losses,
        loss_weights=weights,
        jit_compile=False,  # XLA is half as fast as oneDNN on these convolutions
    )
    return model
