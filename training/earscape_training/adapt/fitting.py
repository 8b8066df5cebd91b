"""Fit a correction: right on the user's examples, and harmless on the model's memory.

The loss has three terms. Cross-entropy pulls each of the user's windows to its label. A penalty
squares every move that lowers a remembered window's margin over another label; moves that raise
it are free, so a false alarm's correction may spread over all that is no saw. A small ridge keeps
the correction smooth. The sum is convex, and L-BFGS minimises it in a fraction of a second.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from earscape.audio.arrays import Floats
from earscape_training.adapt.correction import Correction, Kernel, outputs_of, with_new_labels
from earscape_training.adapt.examples import Example

_MOST_CENTRES = 256  # on the user's windows
_MEMORY_CENTRES = 128  # on remembered ones nearby, where they can cancel the correction
_MOST_WINDOWS = 2000
_FULL_EXAMPLE_WINDOWS = 16  # an example with more counts for more
_FULL_WEIGHT_EXAMPLES = 10  # past this many, their weight grows as its square root
_SHRINKAGE = 10
_LOW_UNKNOWN = 0.15
_NEW_LABEL_SLACK = 7.5
_JITTER = 0.01
_ITERATIONS = 40


@dataclass(frozen=True)
class Settings:
    """How far a correction reaches, and what holds it back.

    Attributes:
        width: Of the kernel, in cosine distance.
        penalty: The weight of the mean squared loss of margin over the memory.
        ridge: The weight of the correction's squared norm.
        unknown_weight: What a fall of `unknown` counts for, where the memory has it high.
        remembered: How many of the memory's windows count, the nearest first.
    """

    width: float
    penalty: float
    ridge: float
    unknown_weight: float = 2
    remembered: int = 2000


@dataclass(frozen=True)
class _Rows:
    """The windows of some examples."""

    directions: Floats
    logits: Floats
    truths: NDArray[np.intp]  # the last column stands for `unknown`
    weights: Floats

    def __getitem__(self, rows: NDArray[np.intp]) -> "_Rows":
        return _Rows(
            self.directions[rows], self.logits[rows], self.truths[rows], self.weights[rows]
        )


def kernel_for(trained: Sequence[Example], width: float) -> Kernel:
    """Return a kernel that plays down the few directions in which all sounds vary most."""
    embeddings = np.concatenate([example.embeddings for example in trained])
    variances, axes = np.linalg.eigh(np.cov(embeddings, rowvar=False, bias=True))
    projection = axes / np.sqrt(variances.clip(min=0) + _SHRINKAGE * variances.mean() + 1e-12)
    return Kernel(embeddings.mean(axis=0), projection.astype(np.float32), width)


def fit_correction(
    kernel: Kernel,
    examples: Sequence[Example],
    memory: Sequence[Example],
    labels: Sequence[str],
    settings: Settings,
) -> Correction:
    """Fit a correction.

    Args:
        kernel: From `kernel_for`.
        examples: What to teach, with only the windows to learn from.
        memory: What to keep.
        labels: The network's own, and then any new ones.
        settings: For the model's task.
    """
    rng = np.random.default_rng(0)
    taught = _rows(kernel, examples, labels)
    total = taught.weights.sum()
    taught = taught[rng.permutation(len(taught.truths))[:_MOST_WINDOWS]]
    taught.weights[:] *= min(total, np.sqrt(_FULL_WEIGHT_EXAMPLES * total)) / taught.weights.sum()

    centres = taught.directions[np.argsort(-_errors(taught), kind="stable")[:_MOST_CENTRES]]
    kept = _rows(kernel, memory, labels)
    penalty = settings.penalty / len(kept.truths)
    kept = kept[np.argsort(-(kept.directions @ centres.T).max(axis=1))[: settings.remembered]]
    centres = np.concatenate([centres, kept.directions[: 2 * _MEMORY_CENTRES : 2]])

    # In this basis the ridge is a plain sum of squares, and the problem is well conditioned.
    eigenvalues, vectors = np.linalg.eigh(kernel.similarities(centres, centres).astype(float))
    basis = (vectors / np.sqrt(eigenvalues.clip(min=0) + _JITTER)).astype(np.float32)
    taught_features = kernel.similarities(taught.directions, centres) @ basis
    kept_features = kernel.similarities(kept.directions, centres) @ basis
    slack = np.zeros(len(labels), np.float32)
    slack[memory[0].logits.shape[1] - 1 :] = _NEW_LABEL_SLACK  # they start far behind
    shape = (len(centres), len(labels) + 1)

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = flat.reshape(shape).astype(np.float32)
        entropy, entropy_slopes = _cross_entropy(taught, taught_features @ weights)
        lost, lost_slopes = _lost_margins(
            kept, kept_features @ weights, slack, settings.unknown_weight
        )
        value = entropy + penalty * lost + settings.ridge * float(flat @ flat)
        gradient = taught_features.T @ entropy_slopes + penalty * (kept_features.T @ lost_slopes)
        return value, gradient.ravel() + 2 * settings.ridge * flat

    options = {"maxiter": _ITERATIONS}
    best = minimize(loss, np.zeros(shape).ravel(), method="L-BFGS-B", jac=True, options=options)
    return Correction(kernel, centres, basis @ best.x.reshape(shape).astype(np.float32))


def _rows(kernel: Kernel, examples: Sequence[Example], labels: Sequence[str]) -> _Rows:
    lengths = np.array([len(example) for example in examples])
    columns = {name: column for column, name in enumerate(labels)}
    return _Rows(
        kernel.directions(np.concatenate([example.embeddings for example in examples])),
        with_new_labels(np.concatenate([example.logits for example in examples]), len(labels)),
        np.repeat([columns.get(example.label, len(labels)) for example in examples], lengths),
        np.repeat(1 / lengths.clip(max=_FULL_EXAMPLE_WINDOWS), lengths).astype(np.float32),
    )


def _errors(rows: _Rows) -> Floats:
    """Return how wrong each window is without a correction, to one decimal, so that ties mix."""
    _, slopes = _cross_entropy(rows, np.zeros_like(rows.logits))
    return np.asarray((np.abs(slopes).max(axis=1) / rows.weights).round(1))


def _cross_entropy(rows: _Rows, moves: Floats) -> tuple[float, Floats]:
    """Return the loss of labels and of `unknown`, and its slope by each logit."""
    outputs = np.column_stack(outputs_of(rows.logits + moves))
    targets = np.eye(moves.shape[1], dtype=np.float32)[rows.truths]
    known = 1 - targets[:, -1]
    # A labelled window's `unknown` need only be low. Pushing it to 0 would wear that output down.
    targets[:, -1] += known * np.minimum(outputs_of(rows.logits)[1], _LOW_UNKNOWN)
    logs = np.log(outputs + 1e-30)
    likelihoods = (targets * logs).sum(axis=1) + (1 - targets[:, -1]) * np.log(
        1 + 1e-7 - outputs[:, -1]
    )
    slopes = outputs - targets
    slopes[:, :-1] *= known[:, None]  # an unknown sound has no right label
    return float(-rows.weights @ likelihoods), slopes * rows.weights[:, None]


def _lost_margins(
    rows: _Rows, moves: Floats, slack: Floats, unknown_weight: float
) -> tuple[float, Floats]:
    """Return the sum of the squares of the harmful moves, and its slope by each logit."""
    own = (np.arange(len(moves)), rows.truths)
    known = rows.truths < moves.shape[1] - 1
    gains = (moves[:, :-1] - moves[own][:, None] - slack).clip(min=0) * known[:, None]
    wrong_way = np.where(known, 1, -unknown_weight).astype(np.float32)
    drifts = (moves[:, -1] * wrong_way).clip(min=0)
    slopes = 2 * np.column_stack([gains, drifts * wrong_way])
    slopes[own] -= 2 * gains.sum(axis=1)
    return float((gains * gains).sum() + drifts @ drifts), slopes
