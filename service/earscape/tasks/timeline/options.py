"""The options of the scene tasks."""

import json
from typing import Annotated

from pydantic import Field, field_validator

from earscape.tasks.options import Options, WindowOptions
from earscape.tasks.smoothing import Aggregation

SplOffset = Annotated[
    float | None,
    Field(
        ge=0,
        le=200,
        description="dB SPL at 0 dBFS, as `level_dbfs` counts it. Calibrates `level_dba`.",
    ),
]
_Name = Annotated[str, Field(min_length=1, max_length=100)]


class SceneOptions(Options, frozen=True):
    """The options of a clip's scene."""

    spl_offset_db: SplOffset = None
    programs: dict[_Name, _Name] | None = Field(
        default=None,
        max_length=1000,
        description="Your own program for any labels, or in place of any of the model's programs: "
        "a JSON object, or `in_vehicle=car,beamforming=focus`.",
    )

    @field_validator("programs", mode="before")
    @classmethod
    def _read_pairs(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("{"):
            try:
                return json.loads(value)
            except (ValueError, RecursionError):
                raise ValueError("is not a valid JSON object") from None
        pairs = [pair.partition("=") for pair in value.split(",") if pair.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError("needs a JSON object, or pairs like in_vehicle=car,music=concert")
        return {name.strip(): program.strip() for name, _, program in pairs}


class TimelineOptions(SceneOptions, WindowOptions, frozen=True):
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
    hold_s: float = Field(
        default=10, ge=0, le=600, description="How long a pause in speech keeps its program."
    )
    scores: bool = Field(default=False, description="Add each window's scores.")
