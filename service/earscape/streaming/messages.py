"""What a live stream answers with."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from earscape.tasks.chainsaw import SawWindow
from earscape.tasks.egocentric import PlaceSegment, Transition
from earscape.tasks.results import ClockTime, Result
from earscape.tasks.summary import Summary
from earscape.tasks.timeline import Span

Window = Span | SawWindow | PlaceSegment


@dataclass(slots=True)
class Change:
    """The smoothed decision is new. The first of a stream has no previous label."""

    start_s: float
    end_s: float
    label: str
    previous_label: str | None
    confidence: float
    program: Annotated[str | None, Field(description="The hearing program to switch to.")]
    silent: bool = False
    start_time: ClockTime = None
    end_time: ClockTime = None


@dataclass(slots=True)
class Heartbeat:
    """The stream is alive, and would resume with this offset and label."""

    offset_s: float
    label: str | None


class StreamSummary(Summary, Result):
    """The last message: totals over the audio of this connection."""

    detected: bool | None = Field(default=None, description="For chainsaws.")
    probability: float | None = Field(default=None, description="For chainsaws.")
    transitions: list[Transition] = Field(default=[], description="For places.")


Message = Window | Change | Heartbeat | StreamSummary

_KINDS = {Change: "change", Heartbeat: "heartbeat", StreamSummary: "summary"}


def as_fields(value: object) -> Any:
    """Return a message or a result as JSON's types."""
    kind: type = type(value)
    return _adapter(kind).dump_python(value, mode="json")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def kind_of(message: Message) -> str:
    """Return the name of the field that carries a message."""
    return _KINDS.get(type(message), "window")
