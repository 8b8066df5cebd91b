"""What passes between a task and the pipeline: how to score, and the scored windows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats
from earscape.models.model import Model


@dataclass(frozen=True)
class PipelineConfig:
    """How a task wants its windows scored.

    Attributes:
        model: What scores them.
        each_channel: Score every channel, and keep the one whose first label scores highest.
        max_gap_s: For recordings in bursts, the longest gap that a window may span.
        mask_column: In a file of features, the column that says when the wearer speaks.
        mean: Subtracted from every frame.
        foreground_detector: Tells when the wearer speaks, where no mask does.
        level_offset_db: Added to every A-weighted level.
    """

    model: Model
    each_channel: bool = False
    max_gap_s: float | None = None
    mask_column: str | None = None
    mean: Floats | None = None
    foreground_detector: Model | None = None
    level_offset_db: float = 0


@dataclass(frozen=True, slots=True)
class Scored:
    """One or more consecutive windows. Each array has a row for each of them."""

    starts_s: list[float]
    ends_s: list[float]
    silent: NDArray[np.bool_]
    scores: Floats  # (windows, labels)
    unknown: Floats  # 0 from a model that cannot tell
    snr_db: Floats | None = None
    embeddings: Floats | None = None  # (windows, width)
    channels: list[int] | None = None  # the clearest, or the one followed for longest so far
    wearer_speaking: NDArray[np.bool_] | None = None  # None if there is no way to tell
    padding_s: float = 0  # how much of the last window was made up
    powers: Floats | None = None  # (windows, frames): A-weighted, and NaN where made up

    def __len__(self) -> int:
        return len(self.starts_s)

    def times(self) -> Iterator[tuple[float, float, bool]]:
        """Yield each window's start, its end, and whether it is digital silence."""
        return zip(self.starts_s, self.ends_s, self.silent.tolist(), strict=True)


@dataclass(frozen=True)
class AudioInfo:
    """What is known about a recording or a stream once it has ended."""

    duration_s: float
    silent: bool
    clipped: bool
    level_dbfs: float
