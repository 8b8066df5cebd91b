"""What decoders produce."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earscape.audio.arrays import Floats

# Over all channels: 1 MB of floats, and a 10 s clip in one piece.
BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True)
class Block:
    """A run of samples with full scale at 1. All blocks of a stream have one rate and width."""

    samples: Floats  # (samples, channels)
    rate_hz: int


class AudioShape(NamedTuple):
    """The length of a recording, and the rate and width of its blocks."""

    duration_s: float
    rate_hz: int
    channels: int


def silence(count: int, rate_hz: int, channels: int) -> Iterator[Block]:
    """Yield blocks that hold `count` zeros in each channel."""
    step = BLOCK_SAMPLES // channels
    for start in range(0, count, step):
        yield Block(np.zeros((min(step, count - start), channels), np.float32), rate_hz)
