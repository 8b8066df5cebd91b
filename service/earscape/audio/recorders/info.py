"""What is known about a recording without decoding it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class TimeOrigin(StrEnum):
    """Where a recording's start time was found."""

    GUANO = "guano"
    WAMD = "wamd"
    AUDIOMOTH_COMMENT = "audiomoth_comment"
    BWF = "bwf"
    NAME = "name"


@dataclass(frozen=True)
class RecordingInfo:
    """What a file says about itself. A field is None if it does not say.

    Attributes:
        start: The time of the first sample. It is aware if the file states an offset, or is in UTC
            by its maker's definition. Otherwise it is naive: the recorder's own clock.
        origin: Where `start` was found.
        serial: The recorder's serial number. It is the file's own text, so escape it for output.
        latitude: In degrees north.
        longitude: In degrees east.
    """

    start: datetime | None = None
    origin: TimeOrigin | None = None
    serial: str | None = None
    latitude: float | None = None
    longitude: float | None = None
