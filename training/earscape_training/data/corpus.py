"""Labelled recordings, and random excerpts of them."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import StratifiedGroupKFold

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape_training.augment.effects import RATE_HZ, change_speed, log_uniform, normalise
from earscape_training.data.levels import rms
from earscape_training.data.spool import Spooled

# A group is drawn in proportion to this power of its length, which counts up to a minute.
_LENGTH_POWER = 0.3
_FULL_GROUP_S = 60


@dataclass(frozen=True, eq=False)
class Recording:
    """One row of a corpus table. A `group` is one original recording, talker, artist or room."""

    file: str
    label: str
    group: str
    samples: Spooled = field(repr=False)
    validation: bool = False
    place: str = ""
    note: str = ""
    origin: str = ""
    licence: str = ""
    credit: str = ""
    source: str = ""


def fingerprint(recordings: Iterable[Recording]) -> list[object]:
    """Return all that training reads from the recordings, with a checksum for their audio."""
    return [
        (r.file, r.label, r.group, r.validation, r.place, r.note, r.origin, checksum(r.samples))
        for r in recordings
    ]


def checksum(values: Spooled) -> int:
    """Return the CRC-32 of spooled values, without holding them all in memory."""
    crc = 0
    for piece in values.pieces(60 * RATE_HZ):
        crc = zlib.crc32(piece[:].data, crc)
    return crc


def duration_s(recordings: Iterable[Recording]) -> float:
    """Return the recordings' total length."""
    return sum(len(r.samples) for r in recordings) / RATE_HZ


def split_by_group(
    recordings: Sequence[Recording], folds: int
) -> Iterator[tuple[list[Recording], list[Recording]]]:
    """Yield recordings to train on and to hold out, with each label spread over the folds.

    Raises:
        InvalidOptionError: No label has as many groups as there are folds.
    """
    labels = [r.label for r in recordings]
    groups = [r.group for r in recordings]
    if folds > max(len({r.group for r in recordings if r.label == label}) for label in set(labels)):
        raise InvalidOptionError(f"No label has the {folds} groups that {folds} folds need.")
    for kept, held_out in StratifiedGroupKFold(folds).split(labels, labels, groups):
        yield [recordings[i] for i in kept], [recordings[i] for i in held_out]


class Pool:
    """Recordings to draw from, weighted by group so that one long recording cannot dominate."""

    def __init__(self, recordings: Iterable[Recording]) -> None:
        self.recordings: Sequence[Recording] = list(recordings)
        group_s: dict[str, float] = defaultdict(float)
        for r in self.recordings:
            group_s[r.group] += len(r.samples) / RATE_HZ
        self.groups = len(group_s)
        rates = {g: min(s, _FULL_GROUP_S) ** _LENGTH_POWER / s for g, s in group_s.items()}
        self._bounds = np.cumsum([len(r.samples) * rates[r.group] for r in self.recordings])

    def __len__(self) -> int:
        return len(self.recordings)

    def pick(self, rng: Generator) -> Recording:
        """Draw one recording."""
        return self.recordings[int(np.searchsorted(self._bounds, rng.random() * self._bounds[-1]))]

    def excerpt(self, rng: Generator, length: int, max_speed: float = 1, tries: int = 1) -> Floats:
        """Draw a stretch of one recording, which repeats if it is too short.

        Args:
            rng: The source of randomness.
            length: How many samples to return.
            max_speed: It plays up to this many times faster or slower.
            tries: The loudest of this many stretches is taken.

        Returns:
            Samples at unit RMS, with no constant offset.
        """
        source = self.pick(rng).samples
        speed = log_uniform(rng, 1 / max_speed, max_speed) if rng.random() < 0.7 else 1.0
        span = int(length * speed) + 8
        starts = [int(rng.integers(max(1, len(source) - span))) for _ in range(tries)]
        stretch = max((source[start : start + span] for start in starts), key=rms)
        # Data sets pad short events with zeros, which would teach nothing.
        if rms(stretch) < 1e-5:
            stretch = source[:span]
        stretch = np.resize(stretch - stretch.mean(), span)
        return normalise(change_speed(stretch, speed)[:length])
