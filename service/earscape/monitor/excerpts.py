"""Clips from audio that is on the disk, in one pass however many there are."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from earscape.audio.blocks import Block
from earscape.monitor.history import MARGIN_S, AudioHistory, between
from earscape.monitor.store.clips import Clip


class Excerpt(NamedTuple):
    """The part of an event that its clip should hold."""

    start_s: float
    end_s: float
    channel: int | None


def cut_clips(
    blocks: Iterable[Block], excerpts: Sequence[Excerpt], new_history: Callable[[], AudioHistory]
) -> Iterator[Clip | None]:
    """Yield a clip for each excerpt, and decode no further than the last one needs.

    Args:
        blocks: The audio.
        excerpts: In order of their starts, which count from the first block.
        new_history: Makes what converts one clip's audio.
    """
    unread = iter(blocks)
    held: deque[tuple[float, Block]] = deque()  # each with its end
    read_s = 0.0
    for excerpt in excerpts:
        from_s = max(0, excerpt.start_s - MARGIN_S)
        until_s = excerpt.end_s + MARGIN_S
        while True:
            while held and held[0][0] <= from_s:
                held.popleft()
            if read_s >= until_s or (block := next(unread, None)) is None:
                break
            read_s += _length_s(block)
            held.append((read_s, block))
        first_s = held[0][0] - _length_s(held[0][1]) if held else 0
        history = new_history()
        for part in between((block for _, block in held), from_s - first_s, until_s - first_s):
            history.push(part)
        yield history.cut(excerpt.start_s - from_s, excerpt.end_s - from_s, excerpt.channel)


def _length_s(block: Block) -> float:
    return len(block.samples) / block.rate_hz
