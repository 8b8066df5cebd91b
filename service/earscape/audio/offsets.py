"""A dead microphone's offset, as a lossy codec returns it."""

from collections.abc import Iterable, Iterator

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block

_EDGE_S = 0.2  # how long an encoder takes to settle
_MIN_OFFSET = 3e-4
_MAX_RIPPLE = 1.5e-4  # -76 dBFS
_MAX_RIPPLE_OF_OFFSET = 0.01


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make a block constant if it is an offset, apart from what a lossy codec adds to one.

    An encoder takes the signal to be zero before and after the recording, so the offset comes back
    with a thump at each end, and with a faint ripple. The models would name a scene for those.
    """
    offsets = None
    for block in blocks:
        samples = block.samples
        edge = round(_EDGE_S * block.rate_hz)
        if len(samples) >= 3 * edge:
            offsets = _offsets(samples[edge:-edge])
        if offsets is None or len(offsets) != samples.shape[1]:
            yield block
        elif (np.abs(samples - offsets) <= 1.5 * np.abs(offsets) + _MAX_RIPPLE).all():
            yield Block(np.tile(offsets, (len(samples), 1)), block.rate_hz)
        else:
            yield block


def _offsets(samples: Floats) -> Floats | None:
    """Return each channel's offset, if there is one and nothing else."""
    for values in (samples[:: len(samples) // 16], samples):  # a glance rules out nearly all audio
        if not np.ptp(values, axis=0).max() < 20 * _MAX_RIPPLE:
            return None
    offsets: Floats = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    largest = np.abs(offsets).max()
    ripple = (samples - offsets).std(axis=0).max()
    is_flat = ripple < min(_MAX_RIPPLE, _MAX_RIPPLE_OF_OFFSET * largest)
    return offsets if largest > _MIN_OFFSET and is_flat else None
