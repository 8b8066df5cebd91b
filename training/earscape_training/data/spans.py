"""Parts of a long recording, read in one pass over it."""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path

from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import read_blocks
from earscape.errors import EmptyAudioError

_KEPT_BLOCKS = 32  # of about 1 MB, for a span that overlaps the one before it


class SpanReader:
    """Keeps its place in the last file that it read, so that spans in order cost one decoding."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._blocks: Generator[Block] | None = None
        self._kept: deque[tuple[int, Block]] = deque(maxlen=_KEPT_BLOCKS)  # with first samples

    def blocks(self, path: Path, start_s: float, end_s: float) -> Iterator[Block]:
        """Yield a file's samples between two times, or up to its end, at its own rate.

        Raises:
            EmptyAudioError: The span starts after the recording has ended.
            EarscapeError: The file cannot be decoded.
        """
        first, block = self._block_at(path, start_s)
        start = round(start_s * block.rate_hz)
        end = max(start + 1, round(end_s * block.rate_hz))
        if start >= first + len(block.samples):
            length_s = (first + len(block.samples)) / block.rate_hz
            raise EmptyAudioError(f"The span starts at {start_s:g} s, in {length_s:g} s of audio.")
        while len(samples := block.samples[start - first : end - first]):
            yield replace(block, samples=samples)
            start += len(samples)
            if start < end:
                first, block = self._block_at(path, start / block.rate_hz)

    def _block_at(self, path: Path, time_s: float) -> tuple[int, Block]:
        """Return the block that holds a time, or else the last one, and its first sample."""
        blocks = self._blocks
        if not blocks or path != self._path or self._has_passed(time_s):
            blocks = self._open(path)
        index = 0
        while True:
            if index == len(self._kept):
                if not self._decode_more(blocks):
                    return self._kept[-1]
                index = len(self._kept) - 1
            first, block = self._kept[index]
            if round(time_s * block.rate_hz) < first + len(block.samples):
                return first, block
            index += 1

    def _has_passed(self, time_s: float) -> bool:
        return not self._kept or round(time_s * self._kept[0][1].rate_hz) < self._kept[0][0]

    def _open(self, path: Path) -> Generator[Block]:
        if self._blocks:
            self._blocks.close()
        self._path = path
        self._blocks = read_blocks(path, AudioOptions(), Limits())
        self._kept.clear()
        return self._blocks

    def _decode_more(self, blocks: Generator[Block]) -> bool:
        self._blocks = None  # so that, after a fault, the next span meets it too
        block = next(blocks, None)
        self._blocks = blocks
        if block:
            first = self._kept[-1][0] + len(self._kept[-1][1].samples) if self._kept else 0
            self._kept.append((first, replace(block, samples=block.samples.copy())))
        elif not self._kept:
            raise EmptyAudioError("The file has no samples.")
        return block is not None
