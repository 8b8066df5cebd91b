"""The result of the chainsaw task."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from itertools import chain
from typing import Annotated

from pydantic import Field

from earscape.tasks.clock import ClockTime, Timed
from earscape.tasks.results import ClipScore, Result, Row, Silent, Stretch
from earscape.tasks.summary import Summary

Channel = Annotated[
    int | None,
    Field(description="Where it is clearest, from 0. Null for audio of more than 4 channels."),
]


@dataclass(slots=True)
class SawWindow:
    """One window's own score."""

    start_s: float
    end_s: float
    probability: float
    silent: Silent
    start_time: ClockTime = None
    end_time: ClockTime = None
    channel: Channel = None

    def headline(self) -> tuple[str, float]:
        """Return its score."""
        return "silent" if self.silent else "score", self.probability


@dataclass(slots=True)
class SawEvent:
    """A stretch in which a saw ran."""

    start_s: float
    end_s: float
    probability: Annotated[float, Field(description="The highest sustained score in it.")]
    rank: Annotated[int, Field(description="1 is the event to review first.")] = 0
    start_time: ClockTime = None
    end_time: ClockTime = None
    channel: Channel = None


class SawSummary(Summary):
    """Totals over a live stream."""

    detected: bool
    probability: float


class ChainsawResult(Result):
    """The chainsaws in a recording."""

    detected: bool = Field(description="Whether there is an event.")
    label: str = Field(
        # Results that were stored by release 0.4.0 have none.
        default_factory=lambda fields: "chainsaw" if fields.get("detected") else "environment",
        description="The model's first label if there is, and else its second.",
    )
    probability: float = Field(description="The highest sustained score in the recording.")
    threshold: float
    events: list[SawEvent] = Field(description="In order of time.")
    windows: list[SawWindow]

    def spans(self) -> Iterable[Timed]:
        """Return the windows and the events."""
        return chain(self.windows, self.events)

    def rows(self) -> list[Row]:
        """Return a row for each event, or one without, so that no file seems to be skipped."""
        none = dict.fromkeys(field.name for field in fields(SawEvent)) | {
            "probability": self.probability,
            "start_time": self.start_time,
            "end_time": self.end_time,
        }
        first = {"detected": self.detected}
        flags = {"silent": self.silent, "clipped": self.clipped, "label": self.label}
        return [first | row | flags for row in [asdict(event) for event in self.events] or [none]]

    def stretches(self) -> list[Stretch]:
        """Return the events."""
        return [
            Stretch(event.start_s, event.end_s, self.label, event.probability, event.channel)
            for event in self.events
        ]

    def predictions(self) -> list[str]:
        """Return one label for each event, or one for a quiet recording."""
        return [self.label] * max(1, len(self.events))

    def clip_score(self, labels: Sequence[str], span_s: tuple[float, float]) -> ClipScore:
        """Return whether a saw was found, and the sustained score."""
        scores = [self.probability, 1 - self.probability] + [0.0] * (len(labels) - 2)
        return ClipScore(labels.index(self.label), scores)


def review_order(probability: float, start_s: float, end_s: float) -> tuple[float, float]:
    """Sort the surest events first, and among those that are about as sure, the longest."""
    return -round(probability, 2), start_s - end_s
