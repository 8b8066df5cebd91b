"""What a client says in a live stream, besides its audio."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from earscape.audio.enums import StreamEncoding
from earscape.errors import ProtocolError, describe, validated
from earscape.tasks import live_tasks
from earscape.tasks.options import Options
from earscape.tasks.timeline.options import SplOffset


class ListenConfig(Options, frozen=True, extra="allow"):
    """What to listen for, and in which audio. It also takes the task's own live options."""

    task: str = Field(default="scene", description=f"One of {', '.join(live_tasks())}.")
    encoding: StreamEncoding = Field(  # type: ignore[assignment]
        default=StreamEncoding.PCM_S16LE, description="How the audio is stored."
    )
    changes_only: bool = Field(default=False, description="Send heartbeats in place of windows.")
    heartbeat_s: float = Field(default=10, ge=1, le=600, description="In seconds of audio.")
    offset_s: float = Field(default=0, ge=0, le=1e9, description="The time of the first sample.")
    last_label: str | None = Field(default=None, description="The decision before a resumption.")
    last_program: str | None = Field(default=None, description="The program before a resumption.")

    def __init__(self, **fields: Any) -> None:
        # Declared so that type checkers accept the task's options too.
        super().__init__(**fields)

    def task_options(self) -> Options:
        """Return the task's own options."""
        options: Options = live_tasks()[self.task].options(**(self.model_extra or {}))
        return options

    @field_validator("task")
    @classmethod
    def _check_task(cls, name: str) -> str:
        if name not in live_tasks():
            raise ValueError(f"must be one of {', '.join(live_tasks())}")
        return name

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.encoding != StreamEncoding.OPUS and not self.sample_rate:
            raise ValueError("PCM needs sample_rate")
        if self.last_program and "programs" not in live_tasks()[self.task].option_names:
            raise ValueError(f"last_program is not an option of a live {self.task} task")
        extra = self.model_extra or {}
        if foreign := extra.keys() - live_tasks()[self.task].option_names:
            raise ValueError(f"{min(foreign)[:60]} is not an option of a live {self.task} task")
        try:
            extra |= self.task_options().model_dump(include=set(extra))
        except ValidationError as error:
            raise ValueError(describe(error.errors())) from None
        return self


class StreamUpdate(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """New values for some of a stream's config, which hold for the audio that follows."""

    gain_db: float | None = Field(default=None, ge=-60, le=60)
    sample_rate: int | None = Field(default=None, gt=0, description="Opus needs none.")
    spl_offset_db: SplOffset = None


def read_update(message: Mapping[str, Any]) -> StreamUpdate:
    """Read a message that follows the config, and is not audio.

    Raises:
        ProtocolError: It is not `{"update": {...}}`.
        InvalidOptionError: One of its fields cannot change, or is out of range.
    """
    if message.keys() != {"update"} or not isinstance(message["update"], Mapping):
        names = ", ".join(StreamUpdate.model_fields)
        raise ProtocolError(
            f"This is a second config. An update can change {names}; "
            "for anything else, open a new stream."
        )
    return validated(StreamUpdate, message["update"])
