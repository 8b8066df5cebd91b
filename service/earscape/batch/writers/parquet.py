"""Rows as Parquet, for R and pandas."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from earscape.batch.writers.base import Writer, encoded
from earscape.tasks.results import Row

_READERS = {
    "start_time": datetime.fromisoformat,
    "end_time": datetime.fromisoformat,
    "hour": datetime.fromisoformat,
    "day": date.fromisoformat,
}


class ParquetWriter(Writer):
    """One Parquet file, whose times and days have types of their own."""

    writes_rows = True
    is_binary = True

    def of_rows(self, rows: Sequence[Row]) -> bytes:
        """Return the file's content."""
        import pyarrow as pa  # noqa: PLC0415 (it takes 0.2 s to load)
        import pyarrow.parquet  # noqa: PLC0415

        names = rows[0] if rows else ()
        table = pa.table({name: _column(name, [row[name] for row in rows]) for name in names})
        content = pa.BufferOutputStream()
        pyarrow.parquet.write_table(table, content)
        return bytes(content.getvalue())


def _column(name: str, cells: list[Any]) -> list[Any]:
    if name in _READERS:
        try:
            return [cell and _READERS[name](cell) for cell in cells]
        except ValueError:  # a survey's own column of that name
            pass
    return [encoded(cell).decode() if isinstance(cell, str) else cell for cell in cells]
