"""What a live stream answers with."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from earscape.tasks.base import Window
from earscape.tasks.clock import ClockTime
from earscape.tasks.results import Envelope, Unknown
from earscape.tasks.summary import Levels, Summary, Transition

Dead = Annotated[bool, Field(description="The microphone is dead.")]


@dataclass(slots=True)
class Change:
    """The label or the program is new, or a scene's microphone has died or come back.

    The first of a stream has no previous label.
    """

    start_s: float
    end_s: float
    label: str
    previous_label: str | None
    confidence: float
    program: Annotated[str | None, Field(description="The hearing program to switch to.")]
    silent: Dead = False
    start_time: ClockTime = None
    end_time: ClockTime = None
    channel: Annotated[int | None, Field(description="Where a chainsaw is clearest.")] = None
    unknown: Unknown = False


@dataclass(slots=True)
class Heartbeat:
    """The stream is alive, and would resume with this offset, label and program."""

    offset_s: float
    label: str | None
    program: str | None = None
    silent: Dead = False
    unknown: Unknown = False


class StreamSummary(Levels, Summary, Envelope):
    """The last message: totals over the audio of this connection."""

    detected: bool | None = Field(default=None, description="For chainsaws.")
    probability: float | None = Field(default=None, description="For chainsaws.")
    transitions: list[Transition] = Field(default=[], description="For places.")


Message = Window | Change | Heartbeat | StreamSummary

WINDOW = "window"
KINDS: dict[type, str] = {Change: "change", Heartbeat: "heartbeat", StreamSummary: "summary"}
"""The field that carries each message. Every task's windows go in `WINDOW`."""


def kind_of(message: Message) -> str:
    """Return the name of the field that carries a message."""
    return KINDS.get(type(message), WINDOW)


def as_fields(value: object) -> Any:
    """Return a message or a result as JSON's types."""
    kind: type = type(value)
    return adapter(kind).dump_python(value, mode="json")


@cache
def adapter(kind: type) -> TypeAdapter[Any]:
    """Return what converts one type of message or result."""
    return TypeAdapter(kind)
