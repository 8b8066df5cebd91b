"""Seconds into a recording as times of day."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Protocol

from pydantic import Field

from earscape.errors import InvalidOptionError

_UNIX_TIMES_S = (1e9, 1e10)  # from 2001 to 2286

ClockTime = Annotated[
    datetime | None,
    Field(exclude_if=lambda time: time is None, description="Present if the start is known."),
]


class Timed(Protocol):
    """Anything with a start and an end."""

    start_s: float
    end_s: float
    start_time: datetime | None
    end_time: datetime | None


def is_unix_time(time_s: float) -> bool:
    """Tell whether a frame's time counts from 1970, rather than from the recording's start."""
    return _UNIX_TIMES_S[0] < time_s < _UNIX_TIMES_S[1]


def add_clock_times(start: datetime | None, spans: Iterable[Timed]) -> None:
    """Fill in the spans' times of day, if there is a start to count from."""
    if start:
        for span in spans:
            span.start_time = clock_time(start, span.start_s)
            span.end_time = clock_time(start, span.end_s)


def clock_time(start: datetime | None, offset_s: float) -> datetime | None:
    """Return the time `offset_s` after `start`, counted in UTC in case the clocks change.

    Raises:
        InvalidOptionError: That is past the year 9999.
    """
    if start is None:
        return None
    try:
        offset = timedelta(seconds=offset_s)
        if start.tzinfo is None:
            return start + offset
        return (start.astimezone(UTC) + offset).astimezone(start.tzinfo)
    except OverflowError as error:
        raise InvalidOptionError(
            f"start_time plus {offset_s:g} s is not a possible date."
        ) from error
