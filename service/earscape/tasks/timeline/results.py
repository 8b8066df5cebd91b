"""The result of the timeline task."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Annotated

from pydantic import Field

from earscape.tasks.clock import ClockTime
from earscape.tasks.results import Result, Row, Silent, Stretch, Unknown, counted_as
from earscape.tasks.summary import Levels, Summary

LevelDba = Annotated[float | None, Field(description="A-weighted, plus any `spl_offset_db`.")]
SnrDb = Annotated[
    float | None,
    Field(description="Of speech to noise. Null in silence, and from a model that cannot tell."),
]
_MEASURES = ("level_dba", "speech_probability", "snr_db")


@dataclass(slots=True)
class Span:
    """A window, or a segment of merged windows."""

    start_s: float
    end_s: float
    label: str
    confidence: float
    program: Annotated[str | None, Field(description="The hearing program to suggest.")]
    silent: Silent
    start_time: ClockTime = None
    end_time: ClockTime = None
    unknown: Unknown = False
    level_dba: LevelDba = None
    speech_probability: Annotated[float | None, Field(description="That people talk.")] = None
    snr_db: SnrDb = None
    scores: Annotated[
        dict[str, float],
        Field(exclude_if=lambda scores: not scores, description="A window's own, on request."),
    ] = field(default_factory=dict)

    @property
    def counted_as(self) -> str | None:
        """Its label in totals and exports."""
        return counted_as(self.label, silent=self.silent, unknown=self.unknown)

    def headline(self) -> tuple[str, float]:
        """Return its label and confidence."""
        return self.counted_as or "silent", self.confidence


class SceneSummary(Levels, Summary):
    """Totals over a recording's scenes and levels."""


class TimelineResult(Result):
    """The scenes of a recording over time."""

    summary: SceneSummary
    segments: list[Span] = Field(
        description="End to end. `steady` dates each change back to where it began."
    )
    windows: list[Span] = Field(description="One for each hop, as a live device would decide.")

    def spans(self) -> Iterable[Span]:
        """Return the windows and the segments."""
        return chain(self.windows, self.segments)

    def rows(self) -> list[Row]:
        """Return a row for each segment."""
        rows = []
        for span in self.segments:
            row = asdict(span)
            del row["scores"]
            measures = {name: row.pop(name) for name in _MEASURES}
            label = span.counted_as or span.label
            rows.append(row | {"label": label, "clipped": self.clipped} | measures)
        return rows

    def stretches(self) -> list[Stretch]:
        """Return the segments."""
        return [Stretch(s.start_s, s.end_s, s.counted_as, s.confidence) for s in self.segments]
