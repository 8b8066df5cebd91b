"""The audio of analysed files that touches a new stream."""

from collections.abc import Iterator
from contextlib import suppress

from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.source import read_blocks
from earscape.batch.chains import TOUCH_S
from earscape.errors import EarscapeError
from earscape.monitor.history import between
from earscape.monitor.store.files import AnalysedFile, files_around, stamp_of
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.source import Source

_CONTEXT_S = 20  # more than an event needs to begin, or to end


def neighbours(
    context: Context, source: Source, edge: float, *, before: bool
) -> Iterator[tuple[AnalysedFile, float, list[Block]]]:
    """Yield, in order, the 20 s that lead up to a time or on from it without a gap.

    Args:
        context: The watcher's.
        source: Whose files to look among.
        edge: The time, in seconds since 1970.
        before: Which side of it.

    Yields:
        Each file that is still as it was, where in it the audio starts, and that audio.
    """
    with context.store.reading() as connection:
        near = files_around(connection, context.model.task.model_task, source.id, edge, _CONTEXT_S)
    for file in _leading_up_to(edge, near) if before else _leading_on_from(edge, near):
        from_s = max(0, edge - _CONTEXT_S - file.start_time)
        until_s = edge + _CONTEXT_S - file.start_time
        blocks = []
        with suppress(EarscapeError, OSError):  # it may have been moved away since
            if stamp_of(file.path) == file.stamp:
                whole = read_blocks(file.path, context.model.options, Limits())
                blocks = list(between(whole, from_s, until_s))
        if blocks:
            yield file, from_s, blocks


def _leading_up_to(edge: float, files: list[AnalysedFile]) -> list[AnalysedFile]:
    chain = []
    for file in reversed(files):
        if abs(file.end_time - edge) <= TOUCH_S and file.start_time < edge:
            chain.append(file)
            edge = file.start_time
    return chain[::-1]


def _leading_on_from(edge: float, files: list[AnalysedFile]) -> list[AnalysedFile]:
    chain = []
    for file in files:
        if abs(file.start_time - edge) <= TOUCH_S and file.end_time > edge:
            chain.append(file)
            edge = file.end_time
    return chain
