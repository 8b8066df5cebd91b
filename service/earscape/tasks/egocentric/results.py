"""The result of the egocentric task."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from earscape.errors import EmptyAudioError
from earscape.tasks.clock import ClockTime
from earscape.tasks.results import ClipScore, Result, Row, Silent, Stretch, Unknown, counted_as
from earscape.tasks.summary import Summary, Transition


@dataclass(slots=True)
class PlaceSegment:
    """Where the wearer was for a few seconds."""

    start_s: float
    end_s: float
    label: str
    confidence: float
    scores: dict[str, float]
    wearer_speaking: Annotated[bool | None, Field(description="Null if there is no way to tell.")]
    silent: Silent
    start_time: ClockTime = None
    end_time: ClockTime = None
    unknown: Unknown = False

    @property
    def counted_as(self) -> str | None:
        """Its label in totals and exports."""
        return counted_as(self.label, silent=self.silent, unknown=self.unknown)

    def stretch(self) -> Stretch:
        """Return it as it is counted."""
        return Stretch(
            self.start_s, self.end_s, self.counted_as, self.confidence, None, self.wearer_speaking
        )

    def headline(self) -> tuple[str, float]:
        """Return its label and confidence."""
        return self.counted_as or "silent", self.confidence


class PlaceSummary(Summary):
    """Totals over a recording. Each step counts as the place in which most of it was spent."""

    steps: int = Field(description="How many steps had a place.")
    transitions: list[Transition] = Field(description="Commonest first.")
    coverage: float = Field(description="The share of `duration_s` whose frames were scored.")


class EgocentricResult(Result):
    """The places of a wearer over time."""

    summary: PlaceSummary
    segments: list[PlaceSegment] = Field(
        description="In order, with gaps where the badge had them."
    )

    def spans(self) -> Iterable[PlaceSegment]:
        """Return the segments."""
        return self.segments

    def rows(self) -> list[Row]:
        """Return a row for each segment."""
        rows = []
        for segment in self.segments:
            row = asdict(segment)
            del row["scores"]
            label = segment.counted_as or segment.label
            rows.append(row | {"label": label, "clipped": self.clipped})
        return rows

    def stretches(self) -> list[Stretch]:
        """Return the segments."""
        return [segment.stretch() for segment in self.segments]

    def clip_score(self, labels: Sequence[str], span_s: tuple[float, float]) -> ClipScore:
        """Return the mean over the audible segments whose middles lie in the span.

        Raises:
            EmptyAudioError: No segment does.
        """
        start_s, end_s = span_s
        inside = [s for s in self.segments if start_s <= (s.start_s + s.end_s) / 2 < end_s]
        if not inside:
            raise EmptyAudioError("No segment lies between the row's start and end.")
        if audible := [list(s.scores.values()) for s in inside if not s.silent]:
            scores = np.mean(audible, axis=0)
            return ClipScore(int(scores.argmax()), scores.tolist())
        return ClipScore(labels.index(inside[0].label), list(inside[0].scores.values()))
