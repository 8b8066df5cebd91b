"""One labelled recording of a data set, before it is read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.options import AudioOptions
from earscape.audio.source import Audio, read_blocks
from earscape.errors import EarscapeError, InvalidTableError
from earscape_training.data.spans import SpanReader
from earscape_training.enums import Split

RATE_HZ = 16000

# Labels of what scenes are mixed from, which are not classes themselves.
SPEECH = "speech"
ROOM_RESPONSE = "rir"
UNLABELLED = "other"

UNKNOWN = "unknown"
"""What our own results call a sound that has none of the model's labels."""

_I = TypeVar("_I")
_T = TypeVar("_T")


@dataclass(frozen=True)
class Clip:
    """A recording, or a part of one, with its label.

    Attributes:
        name: What the user calls it.
        audio: The whole recording.
        label: In lower case.
        group: One original recording, talker, artist or room.
        split: None if the data set names none.
        line: Its row's line in a table.
        details: Other cells of that row, such as `place` and `licence`.
        span_s: The start and end of the part that the label is for.
        rate_hz: The rate of the audio, if that is an array.
        spans: Shared by the clips of one table, so that a file is decoded once for all its rows.
    """

    name: str
    audio: Audio = field(repr=False)
    label: str
    group: str
    split: Split | None = None
    line: int | None = None
    details: dict[str, str] = field(default_factory=dict)
    span_s: tuple[float, float] | None = None
    rate_hz: int | None = None
    spans: SpanReader = field(default_factory=SpanReader, repr=False, compare=False)

    def __str__(self) -> str:
        return f"line {self.line}, {self.name}" if self.line else self.name

    def raw_blocks(self) -> Iterator[Block]:
        """Yield the labelled part, with the recording's own rate and channels."""
        if self.span_s and isinstance(self.audio, Path):
            return self.spans.blocks(self.audio, *self.span_s)
        return read_blocks(self.audio, AudioOptions(sample_rate=self.rate_hz), Limits())

    def blocks(self) -> Iterator[Floats]:
        """Yield the labelled part as mono samples at `RATE_HZ`."""
        return _as_mono(self.raw_blocks())

    def read(self) -> Floats:
        """Return all the samples of `blocks`."""
        return np.concatenate(list(self.blocks()))

    def with_samples(self, samples: Floats) -> "Clip":
        """Return the clip with other audio, at `RATE_HZ`, all of which has its label."""
        return replace(self, audio=samples, rate_hz=RATE_HZ, span_s=None)


def mono_blocks(audio: Audio, rate_hz: int | None = None) -> Iterator[Floats]:
    """Yield a file, or an array at `rate_hz`, as the service hears it: mono at `RATE_HZ`."""
    return _as_mono(read_blocks(audio, AudioOptions(sample_rate=rate_hz), Limits()))


def read_audio(audio: Audio, rate_hz: int | None = None) -> Floats:
    """Return all the samples of `mono_blocks`."""
    return np.concatenate(list(mono_blocks(audio, rate_hz)))


def read_each(
    items: Iterable[_I], read: Callable[[_I], _T], name: Callable[[_I], str] = str
) -> list[_T]:
    """Read every item, even after one has failed.

    Args:
        items: Files or clips.
        read: Reads one.
        name: What to call one in a message.

    Raises:
        InvalidTableError: Some could not be read. It has a note on each of them.
    """
    results = []
    faults = []
    for item in items:
        try:
            results.append(read(item))
        except EarscapeError as error:
            faults.append(f"{name(item)}: {error}")
        except OSError as error:
            faults.append(f"{name(item)}: {error.strerror or error}")
    if faults:
        refusal = InvalidTableError(f"{len(faults)} of the files cannot be read:")
        for fault in faults:
            refusal.add_note(fault)
        raise refusal
    return results


def _as_mono(blocks: Iterable[Block]) -> Iterator[Floats]:
    mono = MonoStream(RATE_HZ, Limits())
    yield from map(mono.push, blocks)
    yield mono.finish()
