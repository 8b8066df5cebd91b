"""`earscape features`: audio to files of features that keep their clock times."""

import gzip
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, cast

from earscape.audio.recorders import recording_info
from earscape.batch.jobs import STANDARD_INPUT, Job, find_jobs
from earscape.batch.outcomes import fault_of
from earscape.batch.plan import Plan
from earscape.batch.request import SourceOptions
from earscape.batch.sinks import derived_name
from earscape.batch.sources import SourceTable
from earscape.batch.survey import survey
from earscape.batch.totals import zone_note
from earscape.batch.workers import in_order
from earscape.batch.zones import unix_s
from earscape.errors import EarscapeError, InvalidOptionError, naming
from earscape.features.frames import Frames
from earscape.io.atomic import atomic_file, refuse_full_folder
from earscape.io.console import Progress, say
from earscape.io.feature_files import write_npy, write_table
from earscape.observability.cores import usable_cores
from earscape.tasks.egocentric import EgocentricOptions

_FILES_A_CALL = 8


def extract_file(plan: Plan, path: Path, output: Path, asked: SourceOptions) -> None:
    """Write one recording's features. If the new name lacks its time, `frameTime` is Unix time.

    Raises:
        EarscapeError: The recording cannot be read, or the output exists or has no known suffix.
    """
    suffix = next((s for s in _WRITERS if output.name.lower().endswith(s)), None)
    if suffix is None:
        raise InvalidOptionError("--output must end in .npy, .csv or .csv.gz.")
    (job,) = find_jobs([path])
    table = SourceTable(asked.sources) if asked.sources else None
    assumed = survey(plan, [job], table, 1).assumed_utc
    start = _start_to_add(job, output.name, assumed=bool(assumed))
    with naming(path):
        _extract(plan, job, output, suffix, unix_s(start) if start else 0)
    if start and suffix == ".npy":
        say(f"NPY holds no time. To keep it, use .csv, or begin the name with {_stamp(start)}.")
    elif start and assumed:
        say(zone_note(1))


def extract_folder(
    plan: Plan, folder: Path, output: Path, suffix: str, asked: SourceOptions
) -> int:
    """Write each recording's features under its own path in `output`, with its time in its name.

    Returns:
        How many files were bad. Those are reported and skipped.

    Raises:
        EarscapeError: The folder has no recordings, or the output has something in it.
    """
    refuse_full_folder(output)
    workers = asked.workers or usable_cores()
    notes: list[str] = []
    jobs = find_jobs([folder], ours=[output], notes=notes)
    table = SourceTable(asked.sources) if asked.sources else None
    assumed = set(survey(plan, jobs, table, workers).assumed_utc)
    pairs = []
    for job in jobs:
        place = Path(job.name).relative_to(folder)
        start = _start_to_add(job, place.name, assumed=job in assumed)
        place = place.with_name(f"{_stamp(start)}_{place.name}") if start else place
        pairs.append((job, output / derived_name(place.as_posix(), suffix), suffix))
    calls = [pairs[at : at + _FILES_A_CALL] for at in range(0, len(pairs), _FILES_A_CALL)]
    bad_files = 0
    with Progress("Extracting", len(calls)) as progress:
        for faults in in_order(_extract_all, plan, calls, workers):
            bad_files += len(faults)
            for fault in faults:
                say(fault)
            progress.advance()
    say(
        "\n".join(
            [*notes, f"Wrote the features of {len(jobs) - bad_files:,} of {len(jobs):,} files."]
        )
    )
    return bad_files


def _start_to_add(job: Job, name: str, *, assumed: bool) -> datetime | None:
    """Return a file's start, unless a name says it already. An assumed zone is left unsaid."""
    start = job.start.replace(tzinfo=None) if job.start and assumed else job.start
    return None if start == recording_info(None, name).start else start


def _stamp(start: datetime) -> str:
    return f"S{start:%Y%m%dT%H%M%S}{start.microsecond // 1000:03}{start:%z}"


def _extract_all(plan: Plan, files: Sequence[tuple[Job, Path, str]]) -> list[str]:
    faults = []
    for job, output, suffix in files:
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            _extract(plan, job, output, suffix, 0)
        except (EarscapeError, OSError) as error:
            faults.append(f"earscape: {job.name}: {fault_of(error)}")
    return faults


def _extract(plan: Plan, job: Job, output: Path, suffix: str, origin_s: float) -> None:
    audio = sys.stdin.buffer if job.name == STANDARD_INPUT else job.path
    columns, stream = plan.engine.features(audio, EgocentricOptions.model_validate(plan.options))
    timed = (replace(frames, times_s=frames.times_s + origin_s) for frames in stream if len(frames))
    with atomic_file(output) as file:
        _WRITERS[suffix](file, columns, timed)


def _write_gzipped(file: BinaryIO, columns: Sequence[str], stream: Iterable[Frames]) -> None:
    with gzip.GzipFile("", "wb", 1, file, mtime=0) as zipped:
        write_table(cast("BinaryIO", zipped), columns, stream)


_WRITERS: dict[str, Callable[[BinaryIO, Sequence[str], Iterable[Frames]], None]] = {
    ".npy": write_npy,
    ".csv": write_table,
    ".csv.gz": _write_gzipped,
}
