"""What decoders produce."""

from dataclasses import dataclass

from earscape.audio.arrays import Floats

# Over all channels: 1 MB of floats, and a 10 s clip in one piece.
BLOCK_SAMPLES = 1 << 18


@dataclass(frozen=True)
class Block:
    """A run of samples with full scale at 1. All blocks of a stream have one rate and width."""

    samples: Floats  # (samples, channels)
    rate_hz: int
