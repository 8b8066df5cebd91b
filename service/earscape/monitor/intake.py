"""`--store`: a batch run's results into a store."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.audio.source import read_blocks
from earscape.batch.chains import Chain
from earscape.batch.jobs import Job
from earscape.batch.outcomes import joined
from earscape.errors import EarscapeError, InvalidOptionError
from earscape.features.kinds import ExternalFeatures
from earscape.io.safe_text import printable
from earscape.models.manifest import ChainsawManifest
from earscape.models.scored import PipelineConfig
from earscape.monitor.embedding import embed
from earscape.monitor.excerpts import Excerpt, cut_clips
from earscape.monitor.finders import EventFinder
from earscape.monitor.findings import Finding, Moment
from earscape.monitor.history import EXCERPT_S, AudioHistory
from earscape.monitor.store import Store
from earscape.monitor.store.clips import Clip, enforce_cap
from earscape.monitor.store.events import save_event
from earscape.monitor.store.files import add_file, has_file, state_of
from earscape.monitor.store.models import note_batch_model
from earscape.monitor.store.sources import save_source
from earscape.tasks.chainsaw import ChainsawResult
from earscape.tasks.clock import is_unix_time
from earscape.tasks.options import Options
from earscape.tasks.results import Result


class Intake:
    """A batch run's observer. It sends no alerts, since a card is weeks old when it is read.

    Times count from the first file that it was given of the current chain.

    Args:
        store: What to add to.
        scoring: The run's model, for the embeddings.
        options: The run's.
    """

    def __init__(self, store: Store, scoring: PipelineConfig, options: Options) -> None:
        self._store = store
        self._scoring = scoring
        self._options = options
        self._task = scoring.model.manifest.task
        self._expected: Job | None = None
        self._offsets_s: list[float] = []
        self._starts: list[datetime] = []
        self._end_s = 0.0
        self._jobs: Chain = []
        self._near_misses: EventFinder | None = None
        with store.writing() as connection:
            note_batch_model(connection, self._task, options.model)

    def has(self, job: Job) -> bool:
        """Tell whether a file has been analysed already, or is one of the store's own clips.

        Raises:
            InvalidOptionError: It is a pipe.
        """
        if job.is_pipe:
            raise InvalidOptionError("--store needs files, not standard input.")
        with suppress(OSError), self._store.reading() as connection:  # the run will report it
            is_own = job.path.resolve().is_relative_to(self._store.folder)
            return is_own or has_file(connection, self._task, lambda: job.source.name, job.path)
        return False

    def add(self, chain: Chain, index: int, result: Result) -> None:
        """Store a file's events and near misses, and only then that it has been analysed."""
        job = chain[index]
        if job is not self._expected:
            self._begin(chain[index:], result)
        self._expected = chain[index + 1] if index + 1 < len(chain) else None
        self._offsets_s.append(self._end_s)
        self._starts.append(_start_of(job, result))
        findings = sorted(self._findings(result), key=lambda finding: finding.start_s)
        self._end_s += result.duration_s
        place = job.recorder or job.source
        position = {"latitude": place.latitude, "longitude": place.longitude}
        for finding, clip in zip(findings, self._clips(findings), strict=True):
            embedding = embed(clip, self._scoring) if clip else None
            with self._store.writing() as connection:
                source_id = save_source(connection, job.source.name)
                event = finding.as_event(self._scoring.model, source_id, self._locate(finding))
                save_event(self._store, connection, event, clip, embedding)
                enforce_cap(self._store, connection)
        state = state_of(job.path)
        with self._store.writing(durable=False) as connection:
            source_id = save_source(connection, job.source.name, **position)
            add_file(connection, self._task, source_id, state, self._starts[-1], result.duration_s)

    def _begin(self, jobs: Chain, result: Result) -> None:
        self._jobs = jobs
        self._offsets_s = []
        self._starts = []
        self._end_s = 0
        if isinstance(result, ChainsawResult):
            manifest = self._scoring.model.manifest_as(ChainsawManifest)
            self._near_misses = EventFinder(manifest, result.threshold)

    def _findings(self, result: Result) -> Iterator[Finding]:
        stretches = joined(result.stretches())
        offset_s = self._end_s
        if stretches and is_unix_time(stretches[0].start_s):  # from a file of features
            offset_s -= stretches[0].start_s
        for found in stretches:
            if found.label:
                times_s = (offset_s + found.start_s, offset_s + found.end_s)
                yield Finding(*times_s, found.label, found.confidence, found.channel)
        if self._near_misses and isinstance(result, ChainsawResult):
            for window in result.windows:
                start_s = offset_s + window.start_s
                end_s = offset_s + window.end_s
                self._near_misses.push_window(replace(window, start_s=start_s, end_s=end_s))
            if self._expected is None:
                self._near_misses.finish()
            yield from (f for f in self._near_misses.take() if f.near_miss and f.closed)

    def _clips(self, findings: list[Finding]) -> Iterator[Clip | None]:
        model = self._scoring.model
        if findings and not isinstance(model.manifest.features, ExternalFeatures):
            first = self._index_at(findings[0].start_s)
            starts_s = (finding.start_s - self._offsets_s[first] for finding in findings)
            excerpts = [
                Excerpt(start_s, start_s + min(f.end_s - f.start_s, EXCERPT_S), f.channel)
                for start_s, f in zip(starts_s, findings, strict=True)
            ]
            new_history = partial(AudioHistory, model, self._options)
            yield from cut_clips(self._blocks(first), excerpts, new_history)
        else:
            yield from [None] * len(findings)

    def _blocks(self, first: int) -> Iterator[Block]:
        with suppress(EarscapeError, OSError):  # features, or a later file that the run will report
            for index in range(first, len(self._jobs)):
                yield from read_blocks(self._jobs[index].path, self._options, Limits())

    def _index_at(self, time_s: float) -> int:
        return max(0, bisect_right(self._offsets_s, time_s) - 1)

    def _locate(self, finding: Finding) -> Moment:
        index = self._index_at(finding.start_s)
        file_s = round(finding.start_s - self._offsets_s[index], 3)
        start = self._starts[index]
        time = datetime.fromtimestamp(start.timestamp() + file_s, start.tzinfo)
        return Moment(time, printable(self._jobs[index].absolute), file_s)


def _start_of(job: Job, result: Result) -> datetime:
    """Return when a file starts. One that does not say is taken to end when it was written."""
    if start := result.start_time:
        return start if start.tzinfo else start.replace(tzinfo=UTC)
    return datetime.fromtimestamp(job.path.stat().st_mtime - result.duration_s, UTC)
