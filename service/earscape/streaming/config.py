"""The first message of a live stream."""

from typing import Any, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from earscape.audio.enums import StreamEncoding
from earscape.errors import describe
from earscape.tasks import live_tasks
from earscape.tasks.options import Options


class ListenConfig(Options, frozen=True, extra="allow"):
    """What to listen for, and in which audio. It also takes the task's own live options."""

    task: str = Field(default="scene", description="What to listen for.")
    encoding: StreamEncoding = Field(  # type: ignore[assignment]
        default=StreamEncoding.PCM_S16LE, description="How the audio is stored."
    )
    changes_only: bool = Field(default=False, description="Send heartbeats in place of windows.")
    heartbeat_s: float = Field(default=10, ge=1, le=600, description="In seconds of audio.")
    offset_s: float = Field(default=0, ge=0, le=1e9, description="The time of the first sample.")
    last_label: str | None = Field(default=None, description="The decision before a resumption.")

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
        extra = self.model_extra or {}
        if foreign := extra.keys() - live_tasks()[self.task].option_names:
            raise ValueError(f"{min(foreign)[:60]} is not an option of a live {self.task} task")
        try:
            extra |= self.task_options().model_dump(include=set(extra))
        except ValidationError as error:
            raise ValueError(describe(error.errors())) from None
        return self
