"""A training example with its targets, and a batch of examples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape_training.loop.teacher import COMPONENTS

Batch = tuple[dict[str, Floats], dict[str, Floats], dict[str, Floats]]  # inputs, targets, weights
Batches = Callable[[Generator], Iterator[Batch]]


@dataclass(frozen=True)
class Example:
    """Frames, with whichever of the targets are known."""

    frames: Floats
    label: int | None
    distillation_targets: Floats | None = None  # (parts, COMPONENTS)
    unknown: bool = False  # that it is surely none of the labels
    snr_db: float | None = None


def batch_of(examples: Sequence[Example], windows: int = 1, parts: int = 1) -> Batch:
    """Stack examples into a batch, in which a target that is not known weighs nothing.

    Args:
        examples: Their frames must have one shape.
        windows: How many windows the network scores in an example.
        parts: How many distillation targets an example has.
    """

    def repeated(values: Sequence[float], times: int) -> Floats:
        return np.array(values, np.float32)[:, None].repeat(times, axis=1)

    absent = np.zeros((parts, COMPONENTS), np.float32)
    distillation = [e.distillation_targets for e in examples]
    inputs = {"frames": np.stack([e.frames for e in examples])}
    targets = {
        "logits": repeated([e.label or 0 for e in examples], windows),
        "distillation": np.stack([absent if known is None else known for known in distillation]),
        "unknown": repeated([e.unknown for e in examples], windows)[..., None],
        "snr_db": repeated([e.snr_db or 0 for e in examples], windows)[..., None],
    }
    weights = {
        "logits": repeated([e.label is not None for e in examples], windows),
        "distillation": repeated([known is not None for known in distillation], parts),
        "unknown": repeated([e.label is not None or e.unknown for e in examples], windows),
        "snr_db": repeated([e.snr_db is not None for e in examples], windows),
    }
    return inputs, targets, weights
