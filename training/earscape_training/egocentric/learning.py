"""Fitting and exporting a network that scores segments, wherever they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from earscape.arrays import Floats
from earscape.features.kinds import NamedFeatures
from earscape_training.egocentric.networks import SEGMENT_FRAMES, build
from earscape_training.export import export
from earscape_training.fitting import Batch, Batches, fit, student
from earscape_training.run import Run
from earscape_training.teacher import lesson_targets

BATCH_SIZE = 64


@dataclass(frozen=True)
class Example:
    """One segment, with what there is to learn from it."""

    frames: Floats
    label: int | None
    lesson: Floats | None = None


@dataclass(frozen=True)
class Problem:
    """What to learn, with which network, from which batches."""

    arch: str
    features: NamedFeatures
    labels: Sequence[str]
    batches: Batches

    def typical(self, batches: int) -> Floats:
        """Return some training segments, always the same ones."""
        some = islice(self.batches(np.random.default_rng(0)), batches)
        return np.concatenate([inputs["frames"] for inputs, _, _ in some])


def batch_of(examples: Sequence[Example]) -> Batch:
    """Return inputs, targets and weights."""
    labels = np.array([[example.label or 0] for example in examples], np.float32)
    labelled = np.array([[example.label is not None] for example in examples], np.float32)
    lessons, taught = lesson_targets([example.lesson for example in examples])
    return (
        {"frames": np.stack([example.frames for example in examples])},
        {"logits": labels, "lesson": lessons},
        {"logits": labelled, "lesson": taught},
    )


def learn(problem: Problem, run: Run, folder: Path) -> keras.Model:
    """Return the trained network."""
    keras.utils.set_random_seed(run.seed)
    model = build(problem.arch, problem.features, len(problem.labels), problem.typical(4))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    peak_rate = 4e-3 if problem.arch.startswith("compact") else 1e-3  # the latter is the paper's
    learner = student(model, loss, run.steps, peak_rate, lesson_weight=2.5)
    fit(learner, problem.batches, run.steps, run.seed, folder)
    return model


def to_onnx(model: keras.Model, problem: Problem, folder: Path) -> bytes:
    """Export the network for a run of whole segments."""
    width = problem.features.width

    def serve(frames: tf.Tensor) -> dict[str, tf.Tensor]:
        segments = tf.reshape(frames, (-1, SEGMENT_FRAMES, width))
        return {
            "scores": tf.nn.softmax(model({"frames": segments}, training=False)["logits"][:, 0])
        }

    examples = (
        {"frames": np.concatenate(part)} for part in np.split(problem.typical(1)[:8], [1, 3])
    )
    return export(model, serve, [tf.TensorSpec((None, width), name="frames")], examples, folder)
