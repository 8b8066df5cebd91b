"""What must be known about every file before any is analysed: its source, time and length."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from itertools import chain

from earscape.audio.blocks import AudioShape
from earscape.audio.limits import Limits
from earscape.audio.recorders import RecordingInfo, recording_info
from earscape.audio.source import probe
from earscape.batch.jobs import Job
from earscape.batch.plan import Plan
from earscape.batch.sources import SourceTable
from earscape.batch.workers import in_order
from earscape.errors import EarscapeError
from earscape.features.kinds import NamedFeatures
from earscape.features.reader import FrameReader
from earscape.io.feature_files import holds_features
from earscape.tasks.clock import clock_time, is_unix_time
from earscape.tasks.results import Recorder

_FILES_A_CALL = 500


@dataclass
class Survey:
    """The files whose times rest on an assumption, or whose source is not in the table."""

    assumed_utc: list[Job]
    unlisted: list[Job]


def survey(plan: Plan, jobs: Sequence[Job], table: SourceTable | None, workers: int) -> Survey:
    """Fill in each job's source, start, recorder and shape.

    A given `start_time` is that of each source's first file, and the others follow it one after
    another. Nothing is raised for a bad file, which is reported when its turn comes.
    """
    found = Survey([], [])
    elapsed_s: dict[str, float] = defaultdict(float)
    recorder_of = cache(Recorder)  # one for all the files of a recorder
    parts = [jobs[at : at + _FILES_A_CALL] for at in range(0, len(jobs), _FILES_A_CALL)]
    answers = in_order(_inspect_all, plan, parts, workers) if len(jobs) > 1 else None
    facts = chain.from_iterable(answers) if answers else [(_info(plan, job), None) for job in jobs]
    for job, (info, shape) in zip(jobs, facts, strict=True):
        if table:
            listed = table.find(job.path, info.serial)
            job.source = listed or job.source
            found.unlisted += [] if listed else [job]
        clock = plan.clock_of(job.source)
        job.shape = shape
        if given := plan.options.start_time:
            job.start = clock_time(clock.shown(given), elapsed_s[job.source.name])
            elapsed_s[job.source.name] += job.duration_s
        elif info.start:
            job.start = clock.true_time(info.start)
            found.assumed_utc += [] if info.start.tzinfo or clock.set_to else [job]
        placed = info if job.source.latitude is None else job.source
        if info.serial or placed.latitude is not None:
            job.recorder = recorder_of(
                serial=info.serial, latitude=placed.latitude, longitude=placed.longitude
            )
    return found


def _inspect_all(plan: Plan, jobs: Sequence[Job]) -> list[tuple[RecordingInfo, AudioShape | None]]:
    return [(info := _info(plan, job), _shape(plan, job, info)) for job in jobs]


def _info(plan: Plan, job: Job) -> RecordingInfo:
    if job.is_pipe:
        return RecordingInfo()
    with suppress(OSError, EarscapeError), job.path.open("rb") as file:
        info = recording_info(file, job.absolute)
        if not info.start and _takes_features(plan) and holds_features(file):
            first_s = next(_frame_times(plan, job), 0)
            if is_unix_time(first_s):
                return RecordingInfo(start=datetime.fromtimestamp(first_s, UTC))
        return info
    return recording_info(None, job.absolute)


def _shape(plan: Plan, job: Job, info: RecordingInfo) -> AudioShape | None:
    """Return the shape of a file that has a time. Features have a length, but no rate."""
    if job.is_pipe or not (info.start or plan.options.start_time):
        return None
    with suppress(OSError, EarscapeError), job.path.open("rb") as file:
        if not (_takes_features(plan) and holds_features(file)):
            return probe(job.absolute, plan.options)
        if plan.options.start_time and (times_s := list(_frame_times(plan, job))):
            frame_hop_s = plan.model().manifest.features.frame_hop_s
            return AudioShape(times_s[-1] - times_s[0] + frame_hop_s, 0, 0)
    return None


def _takes_features(plan: Plan) -> bool:
    return isinstance(plan.model().manifest.features, NamedFeatures) and not plan.options.encoding


def _frame_times(plan: Plan, job: Job) -> Iterator[float]:
    """Yield the first and the last time in each batch of a file of features."""
    reader = FrameReader(plan.model().manifest.features, plan.options, Limits())
    for frames in filter(len, reader.frames(job.path)):
        yield from frames.times_s[[0, -1]].tolist()
