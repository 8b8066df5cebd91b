"""What came of adapting a model, for the command and the review page to show."""

from pydantic import BaseModel, Field


class Comparison(BaseModel):
    """The share of some examples that a model gets right, before and after."""

    on: str = Field(description="Which examples, as a phrase to show.")
    label: str | None = Field(description="Null for all of their labels together.")
    count: int
    before: float
    after: float


class Adaptation(BaseModel):
    """One attempt to adapt a model."""

    parent: str = Field(description="As name:version.")
    model: str | None = Field(default=None, description="The new one, or null if none was written.")
    refusal: str | None = Field(default=None, description="Why none was written.")
    new_labels: list[str] = []
    rows: list[Comparison] = []
