"""What the results of all tasks share."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Protocol, Self, TypedDict

from pydantic import BaseModel, Field

from earscape.audio.level import FLOOR_DBFS
from earscape.errors import InvalidOptionError
from earscape.models.model import Model
from earscape.observability.energy import Usage

ClockTime = Annotated[
    datetime | None,
    Field(exclude_if=lambda time: time is None, description="Present if `start_time` was given."),
]
Unknown = Annotated[bool, Field(description="The sound is none of the model's labels.")]

# A result's cost is known only once it has been built.
_UNMETERED = Usage(cpu_s=0, energy_wh=0, co2_g=0, energy_source="estimated")


class ModelId(BaseModel):
    """The model that answered."""

    name: str
    version: str


class Result(BaseModel):
    """The fields of every task's result."""

    duration_s: float
    silent: bool = Field(description="All of the audio is digital silence: nothing was heard.")
    clipped: bool = Field(description="More than 0.1% of the samples are at full scale.")
    start_time: ClockTime = None
    end_time: ClockTime = None
    model: ModelId
    usage: Usage

    def predictions(self) -> list[str]:
        """Return the labels that the result decides on, for the metrics."""
        return []


class Shared(TypedDict):
    """The fields of `Result`, to hand to its subclasses."""

    duration_s: float
    silent: bool
    clipped: bool
    start_time: datetime | None
    end_time: datetime | None
    model: ModelId
    usage: Usage


class _Source(Protocol):
    @property
    def duration_s(self) -> float: ...
    @property
    def clipped(self) -> bool: ...


class _Timed(Protocol):
    start_s: float
    end_s: float
    start_time: datetime | None
    end_time: datetime | None


@dataclass(frozen=True)
class Heard:
    """What is known about a stream once it has ended."""

    shared: Shared
    level_dbfs: float = FLOOR_DBFS

    @classmethod
    def of(cls, model: Model, start: datetime | None, source: _Source, *, silent: bool) -> Self:
        """Gather the facts about a source that has been read to its end."""
        duration_s = round(source.duration_s, 3)
        shared = Shared(
            duration_s=duration_s,
            silent=silent,
            clipped=source.clipped,
            start_time=start,
            end_time=clock_time(start, duration_s),
            model=ModelId(name=model.name, version=model.version),
            usage=_UNMETERED,
        )
        return cls(shared)

    def add_clock_times(self, spans: Iterable[_Timed]) -> None:
        """Fill in times of day, if the caller gave a start."""
        add_clock_times(self.shared["start_time"], spans)


def add_clock_times(start: datetime | None, spans: Iterable[_Timed]) -> None:
    """Fill in times of day, if there is a start to count from."""
    if start:
        for span in spans:
            span.start_time = clock_time(start, span.start_s)
            span.end_time = clock_time(start, span.end_s)


def clock_time(start: datetime | None, offset_s: float) -> datetime | None:
    """Return the time `offset_s` after `start`, counted in UTC in case the clocks change."""
    if start is None:
        return None
    try:
        offset = timedelta(seconds=offset_s)
        if start.tzinfo is None:
            return start + offset
        return (start.astimezone(UTC) + offset).astimezone(start.tzinfo)
    except OverflowError as error:
        raise InvalidOptionError(
            f"start_time plus {offset_s:g} s is not a possible date."
        ) from error
