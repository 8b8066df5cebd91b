"""The options of the egocentric task."""

from pydantic import Field, field_validator

from earscape.tasks.options import Options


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
