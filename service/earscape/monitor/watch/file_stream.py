"""Files that touch in time, analysed as one stream.

Files arrive one by one, in any order, and the watcher may be killed between two. So a stream is
not kept open for the next file. It begins with the last 20 s of any analysed files that it touches,
and ends with the first 20 s of any that follow. The store merges what is found twice.
"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from earscape.audio.blocks import Block
from earscape.batch.chains import TOUCH_S
from earscape.errors import ShuttingDownError
from earscape.io.safe_text import printable
from earscape.monitor.findings import Moment
from earscape.monitor.store.files import FileState, add_file
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.follower import Follower
from earscape.monitor.watch.neighbours import neighbours
from earscape.monitor.watch.source import Source

_LOCATED_S = 120


@dataclass(frozen=True)
class Recording:
    """A whole file, and when it starts."""

    state: FileState
    start: datetime


class FileStream:
    """One run of a source's files.

    Args:
        context: The watcher's.
        source: Whose files they are.
        start: When the first begins.
        first: Its first block, whose rate and width all of the stream must have.
    """

    def __init__(self, context: Context, source: Source, start: datetime, first: Block) -> None:
        self._context = context
        self._source = source
        self._zone = start.tzinfo
        self._shape = _shape(first)
        self._end_time = start.timestamp()
        self._follower = Follower(context, source, self._locate, save_every_s=None)
        self._files: deque[tuple[float, Path, float]] = deque()  # offset_s, path, start time
        self._unrecorded: tuple[Recording, float] | None = None
        self._follower.new_from_s = math.inf
        self._push_neighbours(before=True)
        self._follower.new_from_s = self._follower.duration_s

    def continues_with(self, recording: Recording, first: Block) -> bool:
        """Tell whether a file is the next of this stream."""
        touches = abs(recording.start.timestamp() - self._end_time) <= TOUCH_S
        same_model = self._follower.scoring is self._context.model.scoring
        return touches and same_model and _shape(first) == self._shape

    def add(self, recording: Recording, blocks: Iterable[Block]) -> None:
        """Analyse the next file.

        Raises:
            ShuttingDownError: The watcher is stopping. The file is read again at its next start.
            EarscapeError: The file is damaged, or the store cannot be written.
        """
        self._follower.save_open()
        self._record()
        offset_s = self._follower.duration_s
        self._begin(offset_s, recording.state.path, recording.start.timestamp())
        for block in blocks:
            if self._context.stopping.is_set():
                raise ShuttingDownError
            self._follower.push(block)
        self._unrecorded = (recording, self._follower.duration_s - offset_s)
        self._end_time = recording.start.timestamp() + self._unrecorded[1]

    def finish(self) -> None:
        """Close the stream, and record its last file."""
        self._follower.new_until_s = self._follower.duration_s
        if self._unrecorded:  # or the last file broke off, and nothing touches that
            self._push_neighbours(before=False)
        self._follower.finish()
        self._record()

    def _record(self) -> None:
        """Mark a file as analysed, which must come after its events are saved."""
        if self._unrecorded:
            recording, duration_s = self._unrecorded
            task = self._context.model.task.model_task
            with self._context.store.writing() as connection:
                start = recording.start
                add_file(connection, task, self._source.id, recording.state, start, duration_s)
            self._source.hear(duration_s, silent=self._follower.is_silent_for(duration_s))
            self._unrecorded = None

    def _push_neighbours(self, *, before: bool) -> None:
        for file, from_s, blocks in neighbours(
            self._context, self._source, self._end_time, before=before
        ):
            if _shape(blocks[0]) == self._shape:
                self._begin(self._follower.duration_s - from_s, file.path, file.start_time)
                for block in blocks:
                    self._follower.push(block)

    def _begin(self, offset_s: float, path: Path, start_time: float) -> None:
        self._files.append((offset_s, path, start_time))
        while len(self._files) > 1 and self._files[1][0] < self._follower.duration_s - _LOCATED_S:
            self._files.popleft()

    def _locate(self, time_s: float) -> Moment:
        begun = [file for file in self._files if file[0] <= time_s]
        offset_s, path, start_time = begun[-1] if begun else self._files[0]
        time = datetime.fromtimestamp(start_time + time_s - offset_s, self._zone)
        return Moment(time, printable(str(path)), round(time_s - offset_s, 3))


def _shape(block: Block) -> tuple[int, int]:
    return block.rate_hz, block.samples.shape[1]
