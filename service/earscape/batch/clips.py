"""Each event's sound, so that someone can listen before going out."""

import errno
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import soundfile

from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import read_blocks
from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome
from earscape.batch.sinks import derived_name
from earscape.errors import EarscapeError
from earscape.io.atomic import atomic_path

MARGIN_S = 2  # less than half of the gap that separates two events


class Excerpts:
    """Cuts spans, in order of time, out of files that follow one another."""

    def __init__(self, paths: Sequence[Path], options: AudioOptions) -> None:
        self._blocks = _blocks(paths, options)
        self._block = next(self._blocks, None)
        self._at = 0  # the number of that block's first sample

    def between(self, start_s: float, end_s: float) -> Iterator[Block]:
        """Yield the samples between two times, counted from the first file's start."""
        while block := self._block:
            start = round(start_s * block.rate_hz) - self._at
            end = round(end_s * block.rate_hz) - self._at
            if start < len(block.samples):
                yield Block(block.samples[max(0, start) : max(0, end)], block.rate_hz)
            if end <= len(block.samples):
                return
            self._at += len(block.samples)
            self._block = next(self._blocks, None)

    def close(self) -> None:
        """Close the file that is open."""
        self._blocks.close()


def add_clips(outcome: Outcome, jobs: Sequence[Job], options: AudioOptions, root: Path) -> None:
    """Write a file's events at the recording's own rate, and name them in its rows.

    Args:
        outcome: The file's.
        jobs: That file, and the later ones that its last event runs into.
        options: How to read them.
        root: The folder for all clips.

    Raises:
        OSError: A clip cannot be written.
    """
    names: list[str | None] = [None] * max(len(outcome.rows), len(outcome.started))
    if outcome.started:
        with closing(Excerpts([job.path for job in jobs], options)) as excerpts:
            for index, event in enumerate(outcome.started):
                name = derived_name(jobs[0].place, f"-{int(event.start_s):05d}s.wav")
                _write(
                    root / name, excerpts.between(event.start_s - MARGIN_S, event.end_s + MARGIN_S)
                )
                names[index] = name
    for row, clip in zip(outcome.rows, names, strict=False):
        row["clip"] = clip


def _blocks(paths: Sequence[Path], options: AudioOptions) -> Generator[Block]:
    with suppress(EarscapeError):  # a damaged file ends the sound, and is reported in its turn
        for path in paths:
            yield from read_blocks(path, options, Limits())


def _write(path: Path, blocks: Iterator[Block]) -> None:
    if (first := next(blocks, None)) is None:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    shape = (first.rate_hz, first.samples.shape[1])
    with atomic_path(path, overwrite=True) as draft:  # a resumed run may have written it
        try:
            with soundfile.SoundFile(os.fsencode(draft), "w", *shape, "PCM_16") as clip:
                for block in chain([first], blocks):
                    clip.write(block.samples.clip(-1, 1))
        except (soundfile.SoundFileError, AssertionError) as error:  # it asserts on a short write
            raise OSError(errno.EIO, "It cannot be written; is the disk full?", path) from error
