"""One rate and width for audio that changes them midway, as joined files do."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import BLOCK_SAMPLES, Block
from earscape.audio.channels import StrongestChannel
from earscape.audio.resampler import Resampler
from earscape.errors import LimitExceededError

_MAX_GROWTH = 48  # such as from 8 kHz mono to 192 kHz stereo
_FREE_CHANGES = 50
_MAX_CHANGES_PER_S = 5


def conformed(blocks: Iterable[Block]) -> Iterator[Block]:
    """Convert blocks to the rate and channel count of the first."""
    first: tuple[int, int] | None = None
    duration_s = 0.0
    for changes, (shape, run) in enumerate(groupby(blocks, _shape)):
        if changes > _FREE_CHANGES + _MAX_CHANGES_PER_S * duration_s:
            raise LimitExceededError("The audio keeps changing its format; export it again.")
        first = first or shape
        for block in run if shape == first else _converted(run, shape, first):
            duration_s += len(block.samples) / block.rate_hz
            yield block


def _shape(block: Block) -> tuple[int, int]:
    return block.rate_hz, block.samples.shape[1]


def _converted(
    blocks: Iterable[Block], source: tuple[int, int], target: tuple[int, int]
) -> Iterator[Block]:
    source_rate_hz, source_channels = source
    rate_hz, channels = target
    growth = rate_hz * channels / (source_rate_hz * source_channels)
    if growth > _MAX_GROWTH:
        raise LimitExceededError(
            f"This joins audio of {rate_hz} Hz and {channels} channels to audio of "
            f"{source_rate_hz} Hz and {source_channels}; send the files one by one."
        )
    # Channels cannot be paired if their number changes, so the strongest stands for them all.
    selector = StrongestChannel(*source) if 1 < source_channels != channels else None
    resamplers = [Resampler(source_rate_hz, rate_hz) for _ in range(1 if selector else source[1])]

    def convert(samples: Floats, *, last: bool) -> Block:
        columns = [selector.push(samples, last=last)] if selector else samples.T
        pairs = zip(resamplers, columns, strict=True)
        planar = np.stack([resampler.push(column, last=last) for resampler, column in pairs])
        return Block(np.broadcast_to(planar.T, (planar.shape[1], channels)).copy(), rate_hz)

    step = int(BLOCK_SAMPLES / source_channels / max(growth, 1))
    for block in blocks:
        for start in range(0, len(block.samples), step):
            yield convert(block.samples[start : start + step], last=False)
    yield convert(np.empty((0, source_channels), np.float32), last=True)
