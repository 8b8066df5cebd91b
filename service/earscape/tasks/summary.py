"""How a stretch of labelled time divides, and how often it changes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol

from pydantic import BaseModel, Field


class Labelled(Protocol):
    """A stretch of time with a label."""

    start_s: float
    end_s: float
    label: str
    silent: bool


class Summary(BaseModel):
    """Totals over a recording. A dead microphone's time counts in `silent_s` alone."""

    seconds_by_label: dict[str, float] = Field(description="Longest first.")
    silent_s: float
    change_rate: float = Field(description="Changes of label for each step of `step_s`.")
    step_s: float
    changes_per_hour: float


def summarise(segments: Sequence[Labelled], step_s: float) -> Summary:
    """Add up segments of merged steps, which are in order and do not overlap."""
    seconds = seconds_by_label(segments)
    heard = (segment.label for segment in segments if not segment.silent)
    changes = sum(before != after for before, after in pairwise(heard))
    changes_per_s = changes / sum(seconds.values()) if changes else 0.0
    return Summary(
        seconds_by_label=seconds,
        silent_s=silent_seconds(segments),
        change_rate=round(changes_per_s * step_s, 6),
        step_s=step_s,
        changes_per_hour=round(changes_per_s * 3600, 2),
    )


def seconds_by_label(segments: Sequence[Labelled]) -> dict[str, float]:
    """Return the time heard under each label, longest first."""
    seconds: dict[str, float] = defaultdict(float)
    for segment in segments:
        if not segment.silent:
            seconds[segment.label] += segment.end_s - segment.start_s
    return {label: round(s, 3) for label, s in sorted(seconds.items(), key=lambda item: -item[1])}


def silent_seconds(segments: Sequence[Labelled]) -> float:
    """Return the time in which nothing was heard."""
    return round(sum(segment.end_s - segment.start_s for segment in segments if segment.silent), 3)
