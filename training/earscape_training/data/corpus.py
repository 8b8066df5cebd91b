"""Labelled recordings, and random excerpts of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import StratifiedGroupKFold

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape_training.augment.effects import RATE_HZ, change_speed, log_uniform, normalise, rms
from earscape_training.data.spool import Spooled

# Past this length a group is no more varied, and is drawn no more often.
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


def fingerprint(recordings: Iterable[Recording]) -> list[object]:
    """Return what tells one corpus from another."""
    return [(r.file, r.label, r.group, r.place, len(r.samples)) for r in recordings]


def duration_s(recordings: Iterable[Recording]) -> float:
    """Return their total length."""
    return sum(len(r.samples) for r in recordings) / RATE_HZ


def split_by_group(
    recordings: Sequence[Recording], folds: int
) -> Iterator[tuple[list[Recording], list[Recording]]]:
    """Yield recordings to train on and to hold out, with each label spread over the folds."""
    labels, groups = [r.label for r in recordings], [r.group for r in recordings]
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
        self._bounds = np.cumsum(
            [
                len(r.samples) / group_s[r.group] * min(group_s[r.group], _FULL_GROUP_S) ** 0.5
                for r in self.recordings
            ]
        )

    def __len__(self) -> int:
        return len(self.recordings)

    def pick(self, rng: Generator) -> Recording:
        """Draw one recording."""
        return self.recordings[int(np.searchsorted(self._bounds, rng.random() * self._bounds[-1]))]

    def excerpt(self, rng: Generator, length: int, max_speed: float = 1, tries: int = 1) -> Floats:
        """Draw the loudest of `tries` stretches of one recording, which repeats if it is short.

        It is at unit RMS, and plays up to `max_speed` times faster or slower.
        """
        recording = self.pick(rng)
        speed = log_uniform(rng, 1 / max_speed, max_speed) if rng.random() < 0.7 else 1.0
        span = int(length * speed) + 8
        source = recording.samples
        starts = [int(rng.integers(max(1, len(source) - span))) for _ in range(tries)]
        stretch = max((source[start : start + span] for start in starts), key=rms)
        # Data sets pad short events with zeros, which would teach nothing.
        if rms(stretch) < 1e-5:
            stretch = source[:span]
        return normalise(change_speed(np.resize(stretch, span), speed)[:length])
