"""A correction to a model's logits, which acts only near the embeddings that it was taught.

An embedding is centred, projected and scaled to unit length. Its similarity to each centre is
`exp((cosine - 1) / width)`, and the logits move by the similarities times the weights. graph.py
has the same steps in ONNX, and export/corrected.py in TensorFlow.
"""

import io
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from earscape.audio.arrays import Floats
from earscape_training.data.model_files import CORRECTION_FILE, read_arrays

SCORE_FLOOR = 1e-6
"""Added to each score before its logarithm, which bounds how far a correction has to go."""
UNKNOWN_FLOOR = 1e-4
NEW_LABEL_LOGIT = -9.0
"""That of a label that the model was not trained on, away from its examples."""
LENGTH_FLOOR = 1e-6

_BATCH_WINDOWS = 8192


@dataclass(frozen=True)
class Kernel:
    """Measures how alike two embeddings are, from 0 to 1."""

    mean: Floats  # (width,)
    projection: Floats  # (width, dimensions)
    width: float

    def directions(self, embeddings: Floats) -> Floats:
        """Return (windows, dimensions), each of unit length."""
        projected = (embeddings - self.mean) @ self.projection
        lengths = np.linalg.norm(projected, axis=1, keepdims=True)
        return np.asarray(projected / (lengths + LENGTH_FLOOR), np.float32)

    def similarities(self, directions: Floats, centres: Floats) -> Floats:
        """Return (windows, centres)."""
        return np.asarray(np.exp((directions @ centres.T - 1) / self.width), np.float32)


@dataclass(frozen=True)
class Correction:
    """What an adapted model adds to its parent."""

    kernel: Kernel
    centres: Floats  # (centres, dimensions)
    weights: Floats  # (centres, labels + 1), of which the last is for `unknown`

    @property
    def labels(self) -> int:
        """How many labels the adapted model has."""
        return int(self.weights.shape[1]) - 1

    def apply(self, embeddings: Floats, logits: Floats) -> Floats:
        """Return corrected logits, (windows, labels + 1), for the uncorrected model's."""
        corrected = with_new_labels(logits, self.labels)
        for first in range(0, len(logits), _BATCH_WINDOWS):
            batch = slice(first, first + _BATCH_WINDOWS)
            directions = self.kernel.directions(embeddings[batch])
            corrected[batch] += self.kernel.similarities(directions, self.centres) @ self.weights
        return corrected

    def as_file(self) -> bytes:
        """Return the content of `correction.npz`."""
        file = io.BytesIO()
        np.savez(file, centres=self.centres, weights=self.weights, **asdict(self.kernel))
        return file.getvalue()


def read_correction(folder: Path) -> Correction | None:
    """Return a model's correction, or None if it has not been adapted.

    Raises:
        ModelDamagedError: The file cannot be read.
    """
    path = folder / CORRECTION_FILE
    if not path.is_file():
        return None
    arrays = read_arrays(path, ("mean", "projection", "width", "centres", "weights"))
    kernel = Kernel(arrays["mean"], arrays["projection"], float(arrays["width"]))
    return Correction(kernel, arrays["centres"], arrays["weights"])


def logits_of(scores: Floats, unknown: Floats) -> Floats:
    """Return (windows, labels + 1): the logarithms of the scores, then the logit of `unknown`."""
    odds = (unknown + UNKNOWN_FLOOR) / (1 + UNKNOWN_FLOOR - unknown)
    return np.asarray(np.log(np.column_stack([scores + SCORE_FLOOR, odds])), np.float32)


def outputs_of(logits: Floats) -> tuple[Floats, Floats]:
    """Return the scores and `unknown` that some logits stand for."""
    raised = np.exp(logits[:, :-1] - logits[:, :-1].max(axis=1, keepdims=True))
    unknown = (1 + np.tanh(logits[:, -1] / 2)) / 2  # a sigmoid that cannot overflow
    return raised / raised.sum(axis=1, keepdims=True), unknown


def with_new_labels(logits: Floats, labels: int) -> Floats:
    """Return a copy of some logits with columns for more labels, before that of `unknown`."""
    known = logits.shape[1] - 1
    return np.insert(logits, [known] * (labels - known), NEW_LABEL_LOGIT, axis=1)
