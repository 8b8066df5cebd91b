"""What a caller may ask of a task, the same through every interface."""

from datetime import datetime

from pydantic import Field, field_validator

from earscape.audio.options import AudioOptions
from earscape.tasks.enums import Aggregation


class Options(AudioOptions, frozen=True):
    """The options of every task."""

    model: str | None = Field(
        default=None,
        max_length=200,
        description="`name` or `name:version`. The default is the model named after the task.",
    )
    start_time: datetime | None = Field(
        default=None, description="When the audio starts, in ISO 8601. Adds clock times."
    )

    @field_validator("start_time", mode="before")
    @classmethod
    def _read_iso_time(cls, value: object) -> object:
        # pydantic would take 20260314 for seconds since 1970. In a URL, an offset's + is a space.
        if not isinstance(value, str):
            return value
        date, separator, time = value.strip().replace(" ", "T", 1).partition("T")
        return datetime.fromisoformat(date + separator + time.replace(" ", "+"))


class TimelineOptions(Options, frozen=True):
    """The options of a timeline."""

    aggregation: Aggregation = Field(
        default=Aggregation.STEADY, description="How labels follow from recent windows."
    )
    context_windows: int = Field(
        default=10,
        ge=1,
        le=250,
        description="How many windows `moving_average`, `exponential` and `sum_softmax` look at.",
    )


class ChainsawOptions(Options, frozen=True):
    """The options of chainsaw detection."""

    threshold: float | None = Field(
        default=None, gt=0, le=1, description="Lower finds more. The default is the model's own."
    )


class EgocentricOptions(Options, frozen=True):
    """The options of egocentric scoring."""

    step_s: float = Field(
        default=60, ge=1, le=86400, description="The step that changes of place are counted in."
    )
    max_gap_s: float = Field(
        default=0.5, ge=0, le=5, description="The longest gap in `frameTime` that is bridged."
    )
    mask_column: str | None = Field(
        default=None,
        description="The column that is 1 while the wearer speaks. The default is `foreground`.",
    )
    participant_mean: tuple[float, ...] | None = Field(
        default=None,
        description="For a model trained with it: the mean of each feature, with commas between.",
    )

    @field_validator("participant_mean", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.strip("[] \n").split(",") if isinstance(value, str) else value
