"""The options of the timeline task."""

from pydantic import Field

from earscape.tasks.options import WindowOptions
from earscape.tasks.smoothing import Aggregation


class TimelineOptions(WindowOptions, frozen=True):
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
