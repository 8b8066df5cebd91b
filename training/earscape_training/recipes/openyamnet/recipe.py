"""The paper's recipe. Each of its ablations changes one field."""

from typing import Literal

from pydantic import BaseModel, Field


class Recipe(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The defaults are the paper's."""

    layers: Literal["all", "last"] = "all"
    learning_rate: float = Field(default=1e-5, gt=0)
    epochs: int = Field(default=100, ge=1)
    halve_after: int = Field(default=3, ge=0)
    stop_after: int = Field(default=6, ge=0)
    focal_alpha: float = Field(default=0.25, gt=0, le=1)
    focal_gamma: float = Field(default=2, ge=0)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    class_weights: bool = False
    augment: bool = True
    augment_gain_db: float = Field(default=6, ge=0, le=60)
    augment_noise: float = Field(default=0.003, ge=0, le=1)
    augment_stretch: float = Field(default=0.1, ge=0, le=0.5)
