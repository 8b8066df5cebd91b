"""How far a long job has come, on standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, Self, TypeVar

from earscape.io.safe_text import printable

_T = TypeVar("_T")
_TERMINAL_PERIOD_S, _LOG_PERIOD_S = 0.2, 10


class Progress:
    """One line that is redrawn on a terminal, or a line now and then in a log.

    A job that ends before the first is due prints nothing.
    """

    def __init__(self, title: str, total: float, done: float = 0) -> None:
        self._title, self._total = title, total
        self._done = self._done_before = done
        self._on_terminal = sys.stderr.isatty()
        self._showing = False
        self._started_s = time.monotonic()
        self._due_s = self._started_s + (1 if self._on_terminal else _LOG_PERIOD_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def advance(self, amount: float = 1, note: str = "") -> None:
        """Count more work as done."""
        self._done += amount
        if (now_s := time.monotonic()) < self._due_s or self._done == self._done_before:
            return
        pace_s = (now_s - self._started_s) / (self._done - self._done_before)
        left = timedelta(seconds=round(pace_s * max(0, self._total - self._done)))
        facts = filter(None, [f"{self._done / self._total:.0%}", note, f"{left} left"])
        self.clear()
        sys.stderr.write(f"{self._title}: {', '.join(facts)}" + "\n" * (not self._on_terminal))
        sys.stderr.flush()
        self._showing = self._on_terminal
        self._due_s = now_s + (_TERMINAL_PERIOD_S if self._on_terminal else _LOG_PERIOD_S)

    def clear(self) -> None:
        """Make room for another message, until the next advance."""
        if self._showing:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
            self._showing, self._due_s = False, 0


def tracked(title: str, items: Sequence[_T]) -> Iterator[_T]:
    """Yield the items, and show how many are left."""
    with Progress(title, len(items)) as progress:
        for item in items:
            yield item
            progress.advance()


def say(message: str) -> None:
    """Tell the user something on the way."""
    sys.stderr.write(f"{message}\n")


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
