"""Following a stream or a microphone for ever."""

import logging
import random
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from earscape.audio.blocks import Block
from earscape.errors import EarscapeError
from earscape.monitor.findings import Moment
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.follower import Follower
from earscape.monitor.watch.source import Source

Connect = Callable[[], Iterable[Block]]
"""Opens a live source, and gives its audio until it ends or raises an `EarscapeError`."""

_FIRST_WAIT_S = 1.0
_LONGEST_WAIT_S = 30.0
_SAVE_EVERY_S = 10
_MAX_DRIFT = 0.01

_log = logging.getLogger(__name__)


class StreamClock:
    """Dates a stream's audio by this machine's clock.

    Audio can arrive late but never early, so the stream began at the earliest time that any block
    implies. That estimate may creep later, to follow a recorder whose clock runs slow.
    """

    def __init__(self) -> None:
        self._origin = float("inf")
        self._duration_s = 0.0

    def advance(self, seconds: float, now: float) -> None:
        """Note that so much more audio had arrived by a time."""
        self._duration_s += seconds
        self._origin = min(self._origin + _MAX_DRIFT * seconds, now - self._duration_s)

    def time_of(self, offset_s: float) -> datetime:
        """Return when a recent point of the stream was recorded."""
        return datetime.fromtimestamp(self._origin + offset_s, UTC)


def follow_live(context: Context, source: Source, connect: Connect) -> None:
    """Follow a source until the watcher stops, and connect again whenever it fails."""
    wait_s = _FIRST_WAIT_S
    while not context.stopping.is_set():
        began = time.monotonic()
        heard_s = source.heard_s
        try:
            follow_blocks(context, source, connect())
            cause = "The stream ended."
        except (EarscapeError, OSError) as error:
            cause = str(error)
        except Exception as error:  # noqa: BLE001 (unattended; a traceback could quote the URL)
            cause = f"An unexpected {type(error).__name__}."
        if context.stopping.is_set():
            return
        if cause != source.fault:
            _log.warning("%s: %s Connecting again.", source.name, cause)
        source.fail(cause)
        if source.heard_s > heard_s and time.monotonic() - began > _LONGEST_WAIT_S:
            wait_s = _FIRST_WAIT_S
        # At random, so that the cameras of one recorder do not all call at once.
        context.stopping.wait(wait_s * random.uniform(0.5, 1))  # noqa: S311
        wait_s = min(2 * wait_s, _LONGEST_WAIT_S)


def follow_blocks(context: Context, source: Source, blocks: Iterable[Block]) -> None:
    """Follow one connection, and change models within it when the watcher does."""
    follower, clock = _start(context, source)
    try:
        for block in blocks:
            if follower.scoring is not context.model.scoring:
                previous = follower
                follower, clock = _start(context, source)
                previous.finish()
            seconds = len(block.samples) / block.rate_hz
            clock.advance(seconds, time.time())
            follower.push(block)
            source.hear(seconds, silent=follower.is_silent_for(seconds))
            if context.stopping.is_set():
                return
    finally:
        follower.finish()


def _start(context: Context, source: Source) -> tuple[Follower, StreamClock]:
    clock = StreamClock()

    def locate(offset_s: float) -> Moment:
        return Moment(clock.time_of(offset_s).astimezone(source.zone))

    return Follower(context, source, locate, _SAVE_EVERY_S), clock
