"""The options of the chainsaw task."""

from pydantic import Field

from earscape.tasks.options import WindowOptions


class ChainsawOptions(WindowOptions, frozen=True):
    """The options of chainsaw detection."""

    threshold: float | None = Field(
        default=None, gt=0, le=1, description="Lower finds more. The default is the model's own."
    )
