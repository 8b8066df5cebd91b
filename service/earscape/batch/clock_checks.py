"""What is odd about files' times. Such a file is named, and analysed all the same."""

from collections import Counter
from collections.abc import Iterator, Sequence

from earscape.batch.chains import TOUCH_S
from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome

# Recorders fall back to 1970, 1980 or 2000 when their batteries run out.
_EARLIEST_YEAR = 2005
_MOST_NAMED = 10


def time_notes(jobs: Sequence[Job], *, needs_times: bool) -> Iterator[str]:
    """Yield a sentence on the files with a reset clock, and one on those with no time."""
    if reset := [job for job in jobs if job.start and job.start.year < _EARLIEST_YEAR]:
        yield (
            f"Dated before {_EARLIEST_YEAR}, as if a clock was reset: {named(reset)}. "
            "A clock_error_s in --sources can mend their times."
        )
    if needs_times and (undated := [job for job in jobs if not (job.start or job.is_pipe)]):
        yield (
            f"No time in the metadata or the name, so each stands alone: {named(undated)}. "
            "--start-time puts a source's files one after another."
        )


def named(jobs: Sequence[Job]) -> str:
    """Return the first few files' names, and how many more there are."""
    more = f" and {len(jobs) - _MOST_NAMED:,} more" if len(jobs) > _MOST_NAMED else ""
    return ", ".join(job.name for job in jobs[:_MOST_NAMED]) + more


class OverlapCheck:
    """Notices a file that covers the same time as another of its source."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[float, float, str]] = {}  # a start, an end and a name
        self._counts: Counter[str] = Counter()

    def note_for(self, job: Job, outcome: Outcome) -> str | None:
        """Take the next file, and return a sentence if it overlaps an earlier one."""
        if outcome.start_s is None:
            return None
        source = job.source.name
        own = (outcome.start_s, outcome.start_s + outcome.duration_s, job.name)
        start_s, end_s, name = self._latest.get(source, (0, 0, ""))
        if own[1] > end_s:
            self._latest[source] = own
        # A file from before the latest one is in a chain of its own, which began within another.
        if own[0] >= end_s - min(TOUCH_S, 0.9 * (end_s - start_s)):
            return None
        self._counts[source] += 1
        if self._counts[source] > _MOST_NAMED:
            return None
        other = name if own[1] > start_s else f"earlier files of {source}"
        return (
            f"{job.name} overlaps {other} in time, and both are counted. If it is a copy, leave it "
            "out; if it is another recorder's, --sources can tell them apart."
        )

    def last_notes(self) -> Iterator[str]:
        """Yield a sentence for each source that had more than were named."""
        for source, count in self._counts.items():
            if count > _MOST_NAMED:
                yield f"{count - _MOST_NAMED:,} more files of {source} overlap others in time."
