"""The silences that an AudioMoth leaves out of a triggered recording, a `T.WAV`.

In place of each it writes a marker of 256 samples. The first 32 are a count in binary, lowest bit
first, with 1 for one and -1 for zero, and the rest are 0. The marker stands for that many times
256 samples. Markers are found by content, so that a renamed file or a FLAC copy is restored too.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block, silence
from earscape.audio.limits import Limits
from earscape.errors import LimitExceededError

_NAME = re.compile(r"\dT\.\w+$")
_BITS = 32
_LETTERS = bytes.maketrans(b"\0\1\2", b"xbz")
_MARKER = 256
_STEP = np.float32(2**-15)
_MAX_SKIPPED = 2**31  # the recorder ends a file before it would grow past 4 GiB


def may_be_triggered(header: bytes, name: str) -> bool:
    """Whether the recorder's comment or the file's name says that silences were left out."""
    return b"threshold was" in header or b"trigger (" in header or bool(_NAME.search(name))


def with_silences(blocks: Iterable[Block], limits: Limits) -> Iterator[Block]:
    """Pass blocks on, with each marker replaced by the silence that it stands for."""
    skipped = 0
    for block, count in _split_at_markers(blocks):
        yield block
        if not count:
            continue
        skipped += count
        if skipped > _MAX_SKIPPED:
            raise LimitExceededError(
                "This triggered AudioMoth file claims to leave out more silence than the "
                "recorder can, so it is damaged."
            )
        limits.check_duration(skipped / block.rate_hz)
        yield from silence(count, block.rate_hz, 1)


def _split_at_markers(blocks: Iterable[Block]) -> Iterator[tuple[Block, int]]:
    """Yield the audio between markers, each piece with the number of samples skipped after it."""
    held: Block | None = None
    for block in blocks:
        if block.samples.shape[1] > 1:
            yield block, 0
            continue
        samples = np.concatenate([held.samples, block.samples]) if held else block.samples
        judged = len(samples) - len(block.samples) - _MARKER
        start = 0
        for offset, count in _markers(samples[:, 0]):
            if offset > judged:
                yield Block(samples[start:offset], block.rate_hz), count
                start = offset + _MARKER
        end = len(samples)
        if end and abs(samples[-1, 0]) <= _STEP:  # a marker may go on in the next block
            end = max(start, end - _MARKER - _BITS)
        held = Block(samples[end:], block.rate_hz) if end < len(samples) else None
        yield Block(samples[start:end], block.rate_hz), 0
    if held:
        yield held, 0


def _markers(mono: Floats) -> Iterator[tuple[int, int]]:
    """Yield the offset of each marker, and the number of samples that it stands for."""
    # A glance at one sample in 32 rules out nearly all audio.
    if b"\1" * 7 not in (mono[::_BITS] == 0).tobytes():
        return
    # One letter a sample: b for a bit, z for a zero and x for anything else.
    is_bit = np.abs(mono) == _STEP
    text = (is_bit + np.uint8(2) * (mono == 0)).tobytes().translate(_LETTERS)
    marker = b"b" * _BITS + b"z" * (_MARKER - _BITS)
    offset = -1
    while (offset := text.find(marker, offset + 1)) >= 0:
        if text.endswith(b"b" * _BITS, 0, offset):  # dither that stops
            continue
        bits = np.packbits(mono[offset : offset + _BITS] > 0, bitorder="little")
        if count := int.from_bytes(bits.tobytes(), "little"):
            yield offset, count * _MARKER
