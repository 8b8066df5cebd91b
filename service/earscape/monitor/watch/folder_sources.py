"""Which source a watched folder's file is from, and when it starts."""

import logging
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select

from earscape.audio.limits import Limits
from earscape.audio.recorders import RecordingInfo, recording_info
from earscape.audio.source import read_blocks
from earscape.io.names import normalise_name
from earscape.io.safe_text import printable
from earscape.monitor.store import schema
from earscape.monitor.store.files import has_file, state_of
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.file_stream import Recording
from earscape.monitor.watch.sites import position_of
from earscape.monitor.watch.source import Source

# A folder for each day or month is no source of its own: 20260314, 2026-03, 2026/03/14.
_DATED_FOLDERS = re.compile(r"(?:^|/)(?:19|20)\d\d(?:[-_./]?[01]\d(?:[-_./]?[0-3]\d)?)(?=/|$)")

_log = logging.getLogger(__name__)


class FolderSources:
    """The sources under one watched folder: itself, and each folder in it that has recordings.

    Args:
        context: The watcher's.
        folder: An absolute path.
        name: That of the source whose files are directly in it.
    """

    def __init__(self, context: Context, folder: Path, name: str) -> None:
        self.folder = folder
        self._context = context
        self._name = name
        self._address = printable(str(folder))
        self._warned: set[str] = set()
        with context.store.reading() as connection:
            query = select(schema.sources.c.name).filter_by(address=self._address)
            names = connection.scalars(query).all()
        site = context.sites.of_folder(str(folder))
        clock = context.sites.clock(site)
        for known in names or [site.name if site else name]:
            zone = clock.shown_in or clock.set_to
            context.source(known, self._address, live=False, zone=zone)

    @property
    def sources(self) -> list[Source]:
        """Those that are known so far."""
        return [s for s in list(self._context.sources.values()) if s.address == self._address]

    def is_new(self, path: Path) -> bool:
        """Tell whether a file is neither one of the store's own clips nor analysed already."""
        store = self._context.store
        if path.resolve().is_relative_to(store.folder):
            return False
        task = self._context.model.task.model_task
        with suppress(OSError), store.reading() as connection:
            return not has_file(connection, task, lambda: self._name_of(path, _info(path)), path)
        return True  # so that the attempt to read it is reported

    def source_of(self, path: Path, info: RecordingInfo | None = None) -> Source:
        """Return a file's source, with the position that the table or else the file gives."""
        info = info or RecordingInfo()
        site = self._context.sites.of_file(path, info.serial)
        position = position_of(site)
        if position is None and info.latitude is not None and info.longitude is not None:
            position = (info.latitude, info.longitude)
        clock = self._context.sites.clock(site)
        name = self._name_of(path, info)
        is_first = name not in self._context.sources
        zone = clock.shown_in or clock.set_to
        source = self._context.source(name, self._address, live=False, zone=zone, position=position)
        if is_first:  # the folder itself stood in until now, and would be reported dead
            for other in self.sources:
                if other is not source:
                    self._context.drop_if_unused(other)
        return source

    def identify(self, path: Path) -> tuple[Source, Recording]:
        """Return a file's source and its start.

        Raises:
            EarscapeError: It states no time, and cannot be decoded to tell its length.
            OSError: It cannot be read.
        """
        state = state_of(path)
        info = _info(path)
        source = self.source_of(path, info)
        source.has_files = True
        clock = self._context.sites.clock(self._context.sites.of_file(path, info.serial))
        if start := info.start and clock.true_time(info.start):
            if info.start and not (info.start.tzinfo or clock.set_to):
                self._warn_once(f"{source.name}: times with no zone are taken to be in UTC.")
            return source, Recording(state, start)
        self._warn_once(f"{source.name}: a file with no time is taken to end when it was written.")
        blocks = read_blocks(path, self._context.model.options, Limits())
        duration_s = sum(len(block.samples) / block.rate_hz for block in blocks)
        start = datetime.fromtimestamp(path.stat().st_mtime - duration_s, UTC)
        return source, Recording(state, start.astimezone(source.zone))

    def _name_of(self, path: Path, info: RecordingInfo) -> str:
        if site := self._context.sites.of_file(path, info.serial):
            return printable(site.name)
        within = _DATED_FOLDERS.sub("", path.parent.relative_to(self.folder).as_posix())
        name = printable(normalise_name(within.strip("./"))) or self._name
        known = self._context.sources.get(name)
        return f"{self._name}/{name}" if known and known.address != self._address else name

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            _log.warning("%s", message)


def _info(path: Path) -> RecordingInfo:
    with path.open("rb") as file:
        return recording_info(file, str(path))
