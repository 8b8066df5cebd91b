"""The first message of a live stream."""

from typing import Self

from pydantic import Field, model_validator

from earscape.audio.enums import StreamEncoding
from earscape.tasks.enums import LiveTask
from earscape.tasks.options import ChainsawOptions, EgocentricOptions, TimelineOptions

_OPTIONS_OF = {
    LiveTask.SCENE: {"aggregation", "context_windows"},
    LiveTask.CHAINSAW: {"threshold"},
    LiveTask.EGOCENTRIC: {"step_s", "participant_mean"},
}
_NOT_FOR_ALL = {"max_gap_s", "mask_column"}.union(*_OPTIONS_OF.values())


class ListenConfig(TimelineOptions, ChainsawOptions, EgocentricOptions, frozen=True):
    """What to listen for and in which audio, with the options of that task's route."""

    task: LiveTask = LiveTask.SCENE
    encoding: StreamEncoding = StreamEncoding.PCM_S16LE  # type: ignore[assignment]
    changes_only: bool = Field(default=False, description="Send heartbeats in place of windows.")
    heartbeat_s: float = Field(default=10, ge=1, le=600, description="In seconds of audio.")
    offset_s: float = Field(default=0, ge=0, le=1e9, description="The time of the first sample.")
    last_label: str | None = Field(default=None, description="The decision before a resumption.")

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.encoding != StreamEncoding.OPUS and not self.sample_rate:
            raise ValueError("PCM needs sample_rate")
        if foreign := self.model_fields_set & _NOT_FOR_ALL - _OPTIONS_OF[self.task]:
            raise ValueError(f"{min(foreign)} is not an option of a live {self.task} task")
        return self
