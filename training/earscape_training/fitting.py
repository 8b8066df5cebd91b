"""The training loop that all models share."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import keras
import numpy as np
from numpy.random import Generator
from rich.console import Console

from earscape.arrays import Floats
from earscape_training.energy import Ledger
from earscape_training.teacher import COMPONENTS

Batch = tuple[dict[str, Floats], dict[str, Floats], dict[str, Floats]]  # inputs, targets, weights
Batches = Callable[[Generator], Iterator[Batch]]

_T = TypeVar("_T")
_CHECKPOINT_STEPS = 500
_RECYCLED_EXAMPLES = 6000

console = Console(stderr=True, markup=False, highlight=False)


def recycle(rng: Generator, make: Callable[[], _T], size: int, uses: int = 4) -> Iterator[list[_T]]:
    """Yield batches in which each example turns up about `uses` times.

    Mixing a sound costs more than learning from it, and each use gets another crop and microphone.
    """
    kept = [make() for _ in range(size)]
    while True:
        kept = [*kept, *(make() for _ in range(size // uses))][-_RECYCLED_EXAMPLES:]
        yield [kept[index] for index in rng.choice(len(kept), size, replace=False)]


def student(
    network: keras.Model, loss: object, steps: int, peak_rate: float, lesson_weight: float
) -> keras.Model:
    """Return a network with a head from its last `context` to the teacher's lesson, compiled."""
    lesson = keras.layers.Dense(COMPONENTS)(network.output["context"][:, -1])
    model = keras.Model(network.input, {"logits": network.output["logits"], "lesson": lesson})
    model.compile(
        _one_cycle(steps, peak_rate),
        loss={"logits": loss, "lesson": "mean_squared_error"},
        loss_weights={"logits": 1.0, "lesson": lesson_weight},
        jit_compile=False,  # XLA is half as fast as oneDNN on these convolutions
    )
    return model


def _one_cycle(steps: int, peak: float) -> keras.Optimizer:
    """Return AdamW with a rate that rises to `peak` and falls along a cosine to nearly 0."""
    rise = max(1, steps // 20)
    rate = keras.optimizers.schedules.CosineDecay(
        peak / 25, max(1, steps - rise), 0.003, warmup_target=peak, warmup_steps=rise
    )
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05, beta_2=0.99, global_clipnorm=2.0)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    return optimizer


def fit(
    model: keras.Model,
    make_batches: Batches,
    steps: int,
    seed: int,
    folder: Path,
) -> None:
    """Train a compiled model up to `steps`, going on from the checkpoint in `folder` if any."""
    checkpoint = folder / "checkpoint.weights.h5"
    model.optimizer.build(model.trainable_variables)
    if checkpoint.exists():
        model.load_weights(checkpoint)
    done = int(model.optimizer.iterations.numpy())
    if done:
        console.print(f"Resuming from step {done}.")
    batches = make_batches(np.random.default_rng([seed, done]))
    losses, ledger = [], Ledger(folder)
    for step in range(done + 1, steps + 1):
        losses.append(model.train_on_batch(*next(batches), return_dict=True)["loss"])
        if step % _CHECKPOINT_STEPS == 0 or step == steps:
            console.print(f"Step {step} of {steps}: loss {np.mean(losses):.3f}")
            losses.clear()
            unfinished = checkpoint.with_name(f"unfinished.{checkpoint.name}")
            model.save_weights(unfinished)
            unfinished.replace(checkpoint)
            ledger.record()
