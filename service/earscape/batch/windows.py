"""Joining, cutting and moving runs of scored windows, whichever fields they have."""

from collections.abc import Sequence
from dataclasses import fields, replace
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from earscape.models.scored import Scored

_NAMES = [field.name for field in fields(Scored)]
_values_of = attrgetter(*_NAMES)


def named_values(windows: Scored) -> dict[str, Any]:
    """Return the fields by name, without copying them."""
    return dict(zip(_NAMES, _values_of(windows), strict=True))


def concatenated(runs: Sequence[Scored]) -> Scored:
    """Join runs into one, without the embeddings, which are most of their size."""
    lean = [_values_of(replace(run, embeddings=None)) for run in runs]
    return Scored(*map(_joined, zip(*lean, strict=True)))


def sliced(windows: Scored, first: int, end: int) -> Scored:
    """Return some of a run's windows."""
    parts: dict[str, Any] = {
        name: value[first:end]
        for name, value in named_values(windows).items()
        if isinstance(value, list | np.ndarray)
    }
    return replace(windows, **parts, padding_s=windows.padding_s if end >= len(windows) else 0)


def shifted(windows: Scored, seconds: float) -> Scored:
    """Return a run with later times."""
    return replace(
        windows,
        starts_s=[round(time_s + seconds, 3) for time_s in windows.starts_s],
        ends_s=[round(time_s + seconds, 3) for time_s in windows.ends_s],
    )


def _joined(values: Sequence[Any]) -> Any:
    if isinstance(values[-1], np.ndarray):
        return np.concatenate(values)
    if isinstance(values[-1], list):
        return list(chain.from_iterable(values))
    return values[-1]
