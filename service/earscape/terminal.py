"""Rows as aligned columns, for people."""

from collections.abc import Sequence
from typing import Any

from earscape.safe_text import printable

Row = dict[str, Any]

_FLAGS = {"silent", "clipped", "unknown"}


def table_text(rows: Sequence[Row], decimals: int = 2) -> str:
    """Return the columns that say something. Nothing is cut or wrapped."""
    if not rows:
        return ""
    names = [name for name in rows[0] if any(_says_something(name, row[name]) for row in rows)]
    lines = [names, *([_cell(row[name], decimals) for name in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _says_something(name: str, value: object) -> bool:
    return (
        value is not None and name != "unknown_probability" and (name not in _FLAGS or bool(value))
    )


def _cell(value: object, decimals: int) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.{decimals}f}" if isinstance(value, float) else printable(str(value))
