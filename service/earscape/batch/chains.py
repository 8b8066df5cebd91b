"""Files to chains: those of one source that touch in time, and so are one stream."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from earscape.batch.jobs import Job
from earscape.batch.zones import unix_s

Chain = list[Job]

# Names are to the second, and a recorder may take another to close one file and open the next.
TOUCH_S = 2
# A chunk repeats a few seconds of its neighbour's work, which this makes about 3% of it.
CHUNK_S = 300
_LOOK_AHEAD_S = 60  # more than any model's history and window
_MOST_OPEN_CHAINS = 100  # recorders whose files are mixed in one source


class Chunk(NamedTuple):
    """A part of a chain, for one worker.

    Attributes:
        jobs: Its own files.
        following: The next files, whose first seconds it needs too. The last chunk has none.
        offset_s: Where it starts in the chain, by the files' headers. It is 0 for the first.
    """

    jobs: list[Job]
    following: list[Job]
    offset_s: float


def chains_of(jobs: Sequence[Job], *, join: bool) -> list[Chain]:
    """Put each source's dated files in order of time, where the first of them stood.

    Args:
        jobs: Surveyed files.
        join: Whether files that touch become one chain. Otherwise each is a chain of its own.
    """
    dated: dict[str, list[Job]] = defaultdict(list)
    for job in jobs:
        if job.start:
            dated[job.source.name].append(job)
    chains: list[Chain] = []
    for job in jobs:
        if not job.start:
            chains.append([job])
        elif theirs := dated.pop(job.source.name, None):
            theirs.sort(key=_start_s)
            chains += _joined(theirs) if join else ([each] for each in theirs)
    return chains


def chunks_of(chain: Chain) -> Iterator[Chunk]:
    """Cut a chain between files, in the same places however many workers there are."""
    left_s = sum(job.duration_s for job in chain)
    first = 0
    offset_s = 0.0
    length_s = 0.0
    for end, job in enumerate(chain, 1):
        length_s += job.duration_s
        if end == len(chain) or (length_s >= CHUNK_S and left_s - length_s >= _LOOK_AHEAD_S):
            yield Chunk(chain[first:end], covering(chain, end, _LOOK_AHEAD_S), offset_s)
            first = end
            offset_s += length_s
            left_s -= length_s
            length_s = 0


def covering(chain: Chain, first: int, seconds: float) -> list[Job]:
    """Return as many files, from the one numbered `first`, as it takes to cover some seconds."""
    end = first
    while end < len(chain) and seconds > 0:
        seconds -= chain[end].duration_s
        end += 1
    return chain[first:end]


def _joined(jobs: Sequence[Job]) -> list[Chain]:
    chains: list[Chain] = []
    open_chains: list[Chain] = []
    for job in jobs:
        open_chains = [c for c in open_chains[-_MOST_OPEN_CHAINS:] if _gap_s(c[-1], job) <= TOUCH_S]
        if fitting := [chain for chain in open_chains if _continues(chain[-1], job)]:
            # Where two recorders' files are mixed, each goes on from the name most like its own.
            max(fitting, key=lambda chain: _likeness(chain[-1], job)).append(job)
        else:
            chains.append([job])
            open_chains.append(chains[-1])
    return chains


def _continues(earlier: Job, later: Job) -> bool:
    if not (earlier.shape and later.shape and later.shape.rate_hz):
        return False
    serials = {job.recorder.serial for job in (earlier, later) if job.recorder} - {None}
    return (
        earlier.shape[1:] == later.shape[1:]
        and len(serials) < 2
        and _gap_s(earlier, later) >= -min(TOUCH_S, 0.9 * earlier.duration_s)
    )


def _likeness(earlier: Job, later: Job) -> int:
    return len(os.path.commonprefix([earlier.absolute, later.absolute]))  # noqa: RUF071


def _gap_s(earlier: Job, later: Job) -> float:
    return _start_s(later) - _start_s(earlier) - earlier.duration_s


def _start_s(job: Job) -> float:
    return unix_s(job.start) if job.start else 0
