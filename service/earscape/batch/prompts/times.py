"""A prompt's time, as surveys and spreadsheets write it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from warnings import catch_warnings

from earscape.errors import InvalidTableError
from earscape.io.tables import Table
from earscape.tasks.clock import is_unix_time

_SPREADSHEET_DAYS = range(40_000, 55_000)  # 2009 to 2050


def read_time(table: Table, line: int, column: str, cell: str) -> datetime | float:
    """Return a clock time, or seconds into one recording.

    Raises:
        InvalidTableError: The cell could mean two things, or nothing.
    """
    if column == "time_s":
        return table.number(line, column, cell)
    if not re.fullmatch(r"\d{1,7}([.,]\d*)?|\d{10}([.,]\d*|\d{3})?", cell):
        return _clock_time(line, cell)
    seconds = table.number(line, column, cell)
    if int(seconds) in _SPREADSHEET_DAYS:
        raise InvalidTableError(
            f"Line {line}: {cell} may be a date that a spreadsheet saved as a number; "
            "save it as text, or name the column time_s if it is in seconds."
        )
    unix_s = next(filter(is_unix_time, (seconds, seconds / 1000)), None)
    return seconds if unix_s is None else datetime.fromtimestamp(unix_s, UTC)


def in_zone(line: int, time: datetime, zone: tzinfo) -> datetime:
    """Give a time with no offset its zone.

    Raises:
        InvalidTableError: The clocks changed then, so that it happened twice or never.
    """
    earlier = time.replace(tzinfo=zone)
    if earlier.utcoffset() != earlier.replace(fold=1).utcoffset():
        raise InvalidTableError(
            f"Line {line}: {time} happened twice or never in {zone}, as the clocks changed; "
            f"write it with its offset, like {earlier.isoformat(' ')}."
        )
    return earlier


def _clock_time(line: int, cell: str) -> datetime:
    """Read a time in any spelling, if it says the same whatever is assumed."""
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell)  # a hundred times quicker

    from dateutil.parser import UnknownTimezoneWarning, parse  # noqa: PLC0415 (few runs need it)

    year_first = bool(re.match(r"\d{4}", cell))
    with (
        suppress(ValueError, OverflowError, UnknownTimezoneWarning),
        catch_warnings(action="error"),
    ):
        one: datetime = parse(cell, default=datetime(2001, 1, 1, 0))  # noqa: DTZ001
        other = parse(cell, default=datetime(2002, 2, 2, 1), dayfirst=not year_first)  # noqa: DTZ001
        # dateutil reads the offset in UTC+8 as POSIX does, which is the wrong way round.
        if one == other and not re.search("(UTC|GMT)[+-]", cell):
            return one
    raise InvalidTableError(
        f"Line {line}: time is {cell[:40]!r}, which is not one clear date and time; "
        "write it like 2026-03-14 09:05:00, or in seconds."
    )
