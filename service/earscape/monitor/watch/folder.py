"""Following a folder for ever."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from earscape.audio.limits import Limits
from earscape.audio.source import read_blocks
from earscape.errors import EarscapeError, EmptyAudioError, ShuttingDownError
from earscape.io.safe_text import printable
from earscape.monitor.store.database import StoreError
from earscape.monitor.watch.arrivals import Arrivals
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.file_stream import FileStream, Recording
from earscape.monitor.watch.folder_sources import FolderSources
from earscape.monitor.watch.source import Source

_SCAN_EVERY_S = 1.0
_REST_PER_SCAN = 20  # so that listing a huge folder takes at most 5% of a core
_LONGEST_REST_S = 60

_log = logging.getLogger(__name__)


def follow_folder(context: Context, folder: FolderSources) -> None:
    """Analyse the files that arrive until the watcher stops. The folder may come and go."""
    arrivals = Arrivals(folder.folder, context.config.settle_s, folder.is_new)
    last_fault = None
    while not context.stopping.is_set():
        rest_s = _SCAN_EVERY_S
        try:
            began_s = time.thread_time()
            paths = arrivals.scan()
            rest_s += min(_REST_PER_SCAN * (time.thread_time() - began_s), _LONGEST_REST_S)
            analyse_files(context, folder, paths)
            last_fault = None
        except ShuttingDownError:
            return
        except (StoreError, OSError) as error:
            arrivals.forget()
            if (fault := printable(str(error))) != last_fault:
                _log.error("%s Trying again.", fault)
                for source in folder.sources:
                    source.fail(fault)
            last_fault = fault
        context.stopping.wait(rest_s)


def analyse_files(context: Context, folder: FolderSources, paths: Sequence[Path]) -> None:
    """Analyse whole files, each source's in order of time. A bad one is reported and left."""
    by_source: dict[str, list[Recording]] = defaultdict(list)
    for path in paths:
        try:
            source, recording = folder.identify(path)
            by_source[source.name].append(recording)
        except (EarscapeError, OSError) as error:
            _report(folder.source_of(path), path, error)
    for name, recordings in by_source.items():
        recordings.sort(key=lambda recording: recording.start.timestamp())
        _analyse_source(context, context.sources[name], recordings)


def _analyse_source(context: Context, source: Source, recordings: Sequence[Recording]) -> None:
    stream = None
    for recording in recordings:
        try:
            blocks = read_blocks(recording.state.path, context.model.options, Limits())
            if (first := next(blocks, None)) is None:
                raise EmptyAudioError("There is no audio.")
            if stream and not stream.continues_with(recording, first):
                stream.finish()
                stream = None
            stream = stream or FileStream(context, source, recording.start, first)
            stream.add(recording, chain([first], blocks))
        except Exception as error:  # noqa: BLE001 (one bad file must not end the watch)
            _report(source, recording.state.path, error)
            if stream:
                stream.finish()
            stream = None
    if stream:
        stream.finish()


def _report(source: Source, path: Path, error: Exception) -> None:
    """Report a file's fault, and raise what is no fault of the file's."""
    if isinstance(error, StoreError | ShuttingDownError):
        raise error
    cause = error.strerror if isinstance(error, OSError) and error.strerror else error
    source.fail(printable(f"{path.name}: {cause}"))
    is_expected = isinstance(error, EarscapeError | OSError)
    _log.warning("%s", printable(f"{path}: {cause}"), exc_info=None if is_expected else error)
