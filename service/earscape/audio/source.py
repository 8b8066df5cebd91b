"""The forms in which a caller can hand over audio."""

import io
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from earscape.audio.blocks import BLOCK_SAMPLES, AudioShape, Block
from earscape.audio.decode import decode, stated_shape
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.pcm import PcmFormat
from earscape.audio.temporary import PIECE_BYTES, temporary_copy
from earscape.errors import InvalidOptionError
from earscape.io.cancellation import until_cancelled

File = str | os.PathLike[str] | bytes | BinaryIO
Audio = File | NDArray[Any]
"""A path, a file's bytes, an open binary file, or an array of (samples[, channels])."""


def read_blocks(audio: Audio, options: AudioOptions, limits: Limits) -> Generator[Block]:
    """Yield the samples in any form of audio.

    Args:
        audio: The recording. A file's format is told by its content, never by its name.
        options: How to read an array or headerless samples.
        limits: How long the audio may be.

    Yields:
        Blocks that all have the same rate and channel count.

    Raises:
        EarscapeError: The audio is empty, unsupported, damaged or past a limit.
        CancelledError: The task was abandoned.
    """
    if isinstance(audio, np.ndarray):
        yield from until_cancelled(_array_blocks(audio, options.sample_rate, limits))
        return
    pcm = pcm_format(options, limits)
    with opened(audio) as file:
        yield from decode(file, limits, pcm)


def probe(path: str | os.PathLike[str], options: AudioOptions) -> AudioShape:
    """Tell a file's length, rate and channel count, without decoding it if possible.

    The length is exact for lossless audio, and within a few frames for lossy audio. Gzipped,
    triggered and headerless files are read through.

    Args:
        path: An audio file.
        options: How to read headerless samples.

    Returns:
        The shape of what `read_blocks` will yield.

    Raises:
        EarscapeError: The audio is empty, unsupported or past a limit, or its header is damaged.
        OSError: The file cannot be read.
    """
    limits = Limits()
    pcm = pcm_format(options, limits)
    with opened(path) as file:
        if not pcm and (shape := stated_shape(file, os.fspath(path))):
            limits.check(shape.rate_hz, shape.channels, 0)
            return shape
        count = 0
        for block in decode(file, limits, pcm):
            count += len(block.samples)
    return AudioShape(count / block.rate_hz, block.rate_hz, block.samples.shape[1])


def pcm_format(options: AudioOptions, limits: Limits) -> PcmFormat | None:
    """Return how to read headerless samples, if the options say that they are."""
    if options.encoding and options.sample_rate:
        limits.check(options.sample_rate, options.channels or 1, 0)
        return PcmFormat(options.encoding, options.sample_rate, options.channels or 1)
    if options.sample_rate or options.channels:
        raise InvalidOptionError(
            "sample_rate and channels describe headerless samples, and need encoding with them."
        )
    return None


@contextmanager
def opened(source: File) -> Iterator[BinaryIO]:
    """Give a seekable file that starts where the source does.

    Raises:
        OverloadedError: The source needs a temporary copy, and there is no room for one.
    """
    if isinstance(source, bytes):
        yield io.BytesIO(source)
    elif isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file, opened(file) as seekable:
            yield seekable
    elif source.seekable() and source.tell() == 0:
        yield source
    else:  # a pipe: M4A needs seeking
        with temporary_copy(iter(partial(source.read, PIECE_BYTES), b"")) as copy:
            yield copy


def _array_blocks(array: NDArray[Any], rate_hz: int | None, limits: Limits) -> Iterator[Block]:
    if not rate_hz:
        raise InvalidOptionError("An array of samples needs sample_rate.")
    if array.ndim not in {1, 2} or not (array.dtype.kind == "f" or array.dtype == np.int16):
        raise InvalidOptionError(
            "An array must be float or int16, shaped (samples,) or (samples, channels); "
            f"this one is {array.dtype}, shaped {array.shape}."
        )
    samples = array[:, None] if array.ndim == 1 else array
    limits.check(rate_hz, samples.shape[1], len(samples))
    scale = np.float32(2**-15 if array.dtype == np.int16 else 1)
    step = BLOCK_SAMPLES // samples.shape[1]
    for start in range(0, len(samples), step):
        yield Block(samples[start : start + step].astype(np.float32) * scale, rate_hz)
