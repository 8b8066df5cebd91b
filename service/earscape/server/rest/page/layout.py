"""The one shape in which the page shows every task's result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from earscape.observability.energy import Usage

_TOUCHING_S = 0.02


class Kind(StrEnum):
    """What a part or a bar stands for, which decides how it is drawn."""

    LABEL = "label"
    UNKNOWN = "unknown"
    SILENT = "silent"
    NEAR_MISS = "near_miss"


@dataclass
class Part:
    """A span of the recording. Only a `LABEL` has a label."""

    start_s: float
    end_s: float
    kind: Kind
    label: str | None = None
    score: float | None = None
    program: str | None = None
    channel: int | None = None


@dataclass
class Bar:
    """A score, or a share of the time."""

    kind: Kind
    label: str | None
    share: float


@dataclass
class Curve:
    """Each window's score at its middle, and the score that an event needs."""

    times_s: list[float]
    scores: list[float | None]  # None in digital silence
    threshold: float


@dataclass
class Report:
    """A result in words, bars and spans."""

    answer: str
    sentences: list[str]
    program: str | None = None
    bars_title: str = ""
    bars: list[Bar] = field(default_factory=list)
    parts_title: str = ""
    parts: list[Part] = field(default_factory=list)
    curve: Curve | None = None
    facts: dict[str, str] = field(default_factory=dict)
    start_s: float = 0
    end_s: float = 0
    usage: Usage | None = None


def joined(parts: Iterable[Part]) -> list[list[Part]]:
    """Group parts into runs that touch or overlap, and are of one kind and label."""
    runs: list[list[Part]] = []
    for part in parts:
        last = runs[-1][-1] if runs else None
        same = last and (last.kind, last.label) == (part.kind, part.label)
        if last and same and part.start_s - last.end_s < _TOUCHING_S:
            runs[-1].append(part)
        else:
            runs.append([part])
    return runs


def spanning(run: list[Part], score: float | None) -> Part:
    """Return one part for a whole run."""
    return replace(run[0], end_s=run[-1].end_s, score=score)
