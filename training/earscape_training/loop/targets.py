"""What there is to learn from an example, and a batch of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earscape.audio.arrays import Floats
from earscape_training.loop.fitting import Batch
from earscape_training.loop.teacher import COMPONENTS


@dataclass(frozen=True)
class Example:
    """Frames, with whichever of the answers are known."""

    frames: Floats
    label: int | None
    lessons: Floats | None = None  # (parts, COMPONENTS)
    unknown: bool = False  # that it is surely none of the labels


def batch_of(examples: Sequence[Example], windows: int = 1, parts: int = 1) -> Batch:
    """Return inputs, targets and weights. An answer that is not known weighs nothing."""

    def each(values: Sequence[float], times: int) -> Floats:
        return np.array(values, np.float32)[:, None].repeat(times, axis=1)

    none = np.zeros((parts, COMPONENTS), np.float32)
    return (
        {"frames": np.stack([e.frames for e in examples])},
        {
            "logits": each([e.label or 0 for e in examples], windows),
            "lesson": np.stack([none if e.lessons is None else e.lessons for e in examples]),
            "unknown": each([e.unknown for e in examples], windows)[..., None],
        },
        {
            "logits": each([e.label is not None for e in examples], windows),
            "lesson": each([e.lessons is not None for e in examples], parts),
            "unknown": each([e.label is not None or e.unknown for e in examples], windows),
        },
    )
