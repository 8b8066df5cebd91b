"""Progress and messages on standard error, and tables as text."""

import sys
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Self, TypeVar

from earscape.io.safe_text import printable

if TYPE_CHECKING:
    import rich.progress

Row = dict[str, Any]

_T = TypeVar("_T")
_FIRST_BAR_S = 1  # a shorter job shows nothing, and so never pays for importing Rich
_BAR_PERIOD_S = 0.2
_LOG_PERIOD_S = 10
_FLAGS = {"silent", "clipped", "unknown"}

_with_bars: set["Progress"] = set()


class Progress:
    """A bar on a terminal, or a line every ten seconds in a log.

    Args:
        title: What the job is called.
        total: The amount of work, in any unit.
        done: The amount that an earlier run has finished.
    """

    def __init__(self, title: str, total: float, done: float = 0) -> None:
        self._title = printable(title)
        self._total = total
        self._done = done
        self._done_at_start = done
        self._on_terminal = sys.stderr.isatty()
        self._bar: rich.progress.Progress | None = None
        self._started_s = time.monotonic()
        self._due_s = self._started_s + (_FIRST_BAR_S if self._on_terminal else _LOG_PERIOD_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hide()

    def advance(self, amount: float = 1, note: str = "") -> None:
        """Count `amount` more work as done, and show `note` beside the progress."""
        self._done += amount
        now_s = time.monotonic()
        if now_s < self._due_s or self._done == self._done_at_start:
            return
        pace_s = (now_s - self._started_s) / (self._done - self._done_at_start)
        left = timedelta(seconds=round(pace_s * max(0, self._total - self._done)))
        share = self._done / max(self._total, self._done)
        status = ", ".join(filter(None, [f"{share:.0%}", printable(note), f"{left} left"]))
        if self._on_terminal:
            self._draw(share, status)
            self._due_s = now_s + _BAR_PERIOD_S
        else:
            say(f"{self._title}: {status}")
            self._due_s = now_s + _LOG_PERIOD_S

    def clear(self) -> None:
        """Make room for a write to standard output, until the next advance."""
        if sys.stdout.isatty():
            self._hide()

    def _draw(self, share: float, status: str) -> None:
        self._bar = self._bar or _new_bar(self._title)
        self._bar.update(self._bar.task_ids[0], completed=share, status=status, refresh=True)
        if self not in _with_bars:
            _with_bars.add(self)
            self._bar.start()
            self._bar.console.show_cursor()  # or a killed run would leave it hidden

    def _hide(self) -> None:
        if self._bar and self in _with_bars:
            _with_bars.remove(self)
            self._bar.stop()
            self._due_s = 0


def tracked(title: str, items: Sequence[_T]) -> Iterator[_T]:
    """Yield the items, and show the progress through them."""
    with Progress(title, len(items)) as progress:
        for item in items:
            yield item
            progress.advance()


def say(message: str) -> None:
    """Write a message to standard error, with any control characters spelled out."""
    for progress in list(_with_bars):
        progress._hide()
    sys.stderr.write("".join(f"{printable(line)}\n" for line in message.split("\n")))


def table_text(rows: Sequence[Row], decimals: int = 2) -> str:
    """Lay rows out in aligned columns. Nothing is cut or wrapped.

    Args:
        rows: Dictionaries with the same keys. An empty column is left out, as is a flag that no
            row has set.
        decimals: How many digits of a float to show after the point.

    Returns:
        The header and the rows, each ended by a newline.
    """
    # Rich measures the cells, but its Table would take 24 s to lay out 100,000 rows.
    names = [name for name in (rows[0] if rows else ()) if _is_shown(name, rows)]
    columns = [
        _padded([printable(name), *(_cell(row[name], decimals) for row in rows)]) for name in names
    ]
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def _new_bar(title: str) -> "rich.progress.Progress":
    from rich import console, progress  # noqa: PLC0415 (it takes 60 ms)

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(20),
        progress.TextColumn("{task.fields[status]}", markup=False),
        console=console.Console(stderr=True),
        auto_refresh=False,  # its thread would not survive the fork of a worker
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task(title, total=1, status="")
    return bar


def _padded(cells: list[str]) -> list[str]:
    """Pad cells to one width on a terminal, where a character takes 0, 1 or 2 places."""
    if all(map(str.isascii, cells)):
        widths = list(map(len, cells))
    else:
        from rich.cells import cell_len  # noqa: PLC0415 (it takes 10 ms)

        widths = list(map(cell_len, cells))
    widest = max(widths)
    return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]


def _is_shown(name: str, rows: Sequence[Row]) -> bool:
    if name in _FLAGS:
        return any(row[name] for row in rows)
    return name != "unknown_probability" and any(row[name] is not None for row in rows)


def _cell(value: object, decimals: int) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.{decimals}f}" if isinstance(value, float) else printable(str(value))
