"""What the results of all tasks share."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field

from earscape.models.model import Model
from earscape.models.scored import AudioInfo
from earscape.observability.energy import Usage
from earscape.tasks.clock import ClockTime, Timed, add_clock_times, clock_time, is_unix_time

UNKNOWN = "unknown"
"""Stands in place of a label wherever a sound that is none of the labels is counted or exported."""

Silent = Annotated[bool, Field(description="Digital silence: nothing was heard.")]
Unknown = Annotated[bool, Field(description="The sound is none of the model's labels.")]
Row = dict[str, Any]


class Stretch(NamedTuple):
    """A time with one label, which is `UNKNOWN` for an unknown sound and None for silence."""

    start_s: float
    end_s: float
    label: str | None
    confidence: float
    channel: int | None = None
    wearer_speaking: bool | None = None


class ClipScore(NamedTuple):
    """One answer for a whole clip: the index of its label, and a score for each label."""

    answer: int
    scores: Sequence[float]


class ModelId(BaseModel):
    """The model that answered."""

    name: str
    version: str

    @property
    def reference(self) -> str:
        """`name:version`, as the `model` option takes it."""
        return f"{self.name}:{self.version}"


class Recorder(BaseModel):
    """What a file says of the device that made it."""

    serial: str | None = None
    latitude: float | None = Field(default=None, description="In degrees.")
    longitude: float | None = Field(default=None, description="In degrees.")


class Envelope(BaseModel):
    """What the engine adds to every task's findings, and to a stream's totals."""

    duration_s: float
    silent: bool = Field(description="All of the audio is digital silence: nothing was heard.")
    clipped: bool = Field(description="More than 0.1% of the samples are at full scale.")
    start_time: ClockTime = None
    end_time: ClockTime = None
    model: ModelId
    usage: Usage


def envelope(audio: AudioInfo, start: datetime | None, model: Model, usage: Usage) -> Row:
    """Return the fields of an `Envelope`."""
    return {
        "duration_s": audio.duration_s,
        "silent": audio.silent,
        "clipped": audio.clipped,
        "start_time": start,
        "end_time": clock_time(start, audio.duration_s),
        "model": ModelId(name=model.name, version=model.version),
        "usage": usage,
    }


class Result(Envelope):
    """A task's answer for one recording."""

    recorder: Recorder | None = Field(default=None, exclude_if=lambda recorder: recorder is None)

    def spans(self) -> Iterable[Timed]:
        """Return all the parts that should get clock times."""
        return ()

    def set_clock(self, start: datetime | None, *, exact: bool = False) -> None:
        """Give it and all its parts their times of day.

        Args:
            start: When the recording starts, if that is known.
            exact: Believe `start` even if the frames are timed in Unix time. Otherwise they give
                the time, and `start` only its zone.
        """
        first_s = next((span.start_s for span in self.spans()), 0)
        origin = start
        if is_unix_time(first_s):
            if not (start and exact):
                start = datetime.fromtimestamp(first_s, (start and start.tzinfo) or UTC)
            origin = clock_time(start, -first_s)
        self.start_time = start
        self.end_time = clock_time(start, self.duration_s)
        add_clock_times(origin, self.spans())

    @abstractmethod
    def rows(self) -> list[Row]:
        """Return at least one row for a table, each with the same columns."""

    @abstractmethod
    def stretches(self) -> list[Stretch]:
        """Return what it says about the recording's time, in order."""

    def predictions(self) -> list[str]:
        """Return the labels that it decides on, for the metrics."""
        return [stretch.label for stretch in self.stretches() if stretch.label]

    def clip_score(self, labels: Sequence[str], span_s: tuple[float, float]) -> ClipScore:
        """Return one answer for evaluation.

        Args:
            labels: The model's labels.
            span_s: The part to answer for, where a result tells its parts apart.
        """
        raise NotImplementedError(f"A {type(self).__name__} has no single answer.")


def counted_as(label: str, *, silent: bool, unknown: bool) -> str | None:
    """Return the label of a `Stretch`."""
    if silent:
        return None
    return UNKNOWN if unknown else label
