"""One labelled recording of a data set, before it is read."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.source import Audio, read_blocks
from earscape.errors import EarscapeError, InvalidTableError
from earscape.tasks.options import Options
from earscape_training.enums import Split

RATE_HZ = 16000
# Labels of what scenes are mixed from, which are not classes themselves.
SPEECH, ROOM_RESPONSE, UNLABELLED = "speech", "rir", "other"

_I = TypeVar("_I")
_T = TypeVar("_T")


@dataclass(frozen=True)
class Clip:
    """A `group` is one original recording, talker, artist or room."""

    name: str
    audio: Audio = field(repr=False)
    label: str
    group: str
    split: Split | None = None
    line: int | None = None
    details: dict[str, str] = field(default_factory=dict)
    span_s: tuple[float, float] | None = None  # the part that the label is for
    rate_hz: int | None = None  # if the audio is an array

    def __str__(self) -> str:
        return f"line {self.line}, {self.name}" if self.line else self.name

    def blocks(self) -> Iterator[Floats]:
        """Yield the samples at `RATE_HZ`."""
        return mono_blocks(self.audio, self.rate_hz)


def mono_blocks(audio: Audio, rate_hz: int | None = None) -> Iterator[Floats]:
    """Yield a file, or an array at `rate_hz`, the way that the service hears it."""
    mono = MonoStream(RATE_HZ, Limits())
    yield from map(mono.push, read_blocks(audio, Options(sample_rate=rate_hz), Limits()))
    yield mono.finish()


def read_audio(audio: Audio, rate_hz: int | None = None) -> Floats:
    """Return all the samples of `mono_blocks`."""
    return np.concatenate(list(mono_blocks(audio, rate_hz)))


def read_each(
    items: Iterable[_I], read: Callable[[_I], _T], name: Callable[[_I], str] = str
) -> list[_T]:
    """Read every item, and then name all that could not be read, not just the first."""
    results, faults = [], []
    for item in items:
        try:
            results.append(read(item))
        except (EarscapeError, OSError) as error:
            faults.append(f"{name(item)}: {getattr(error, 'strerror', None) or error}")
    if faults:
        refusal = InvalidTableError(f"{len(faults)} of the files cannot be read:")
        for fault in faults:
            refusal.add_note(fault)
        raise refusal
    return results
