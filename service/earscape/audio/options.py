"""What a caller may say about audio, whatever the task."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from earscape.audio.enums import Encoding


class AudioOptions(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """How to read audio."""

    gain_db: float = Field(default=0, ge=-60, le=60, description="Applied before analysis.")
    channel: int | None = Field(
        default=None,
        ge=0,
        description="Counted from 0. By default the strongest is followed, and chainsaws are "
        "looked for on each.",
    )
    encoding: Encoding | None = Field(default=None, description="For headerless samples only.")
    sample_rate: int | None = Field(default=None, gt=0, description="In Hz, with `encoding`.")
    channels: int | None = Field(
        default=None, gt=0, description="Interleaved, with `encoding`. The default is 1."
    )

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.encoding and not self.sample_rate:
            raise ValueError("headerless samples need sample_rate as well as encoding")
        return self
