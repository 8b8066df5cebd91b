"""What was heard around each prompt."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from earscape.batch.chains import TOUCH_S
from earscape.batch.jobs import Job
from earscape.batch.outcomes import Outcome
from earscape.batch.prompts.reading import Prompt, Prompts, Recordings
from earscape.batch.zones import unix_s
from earscape.errors import InvalidOptionError, InvalidTableError
from earscape.tasks.results import UNKNOWN, Row
from earscape.tasks.summary import Tally


class Reach(NamedTuple):
    """How far around a prompt to look."""

    before_s: float
    after_s: float


class _Piece(NamedTuple):
    start_s: float
    end_s: float
    label: str | None = None
    source: str = ""


class _Index:
    """Finds the pieces that meet a span, by bisection."""

    def __init__(self, pieces: Sequence[_Piece]) -> None:
        self._pieces = sorted(pieces, key=lambda piece: piece.start_s)
        self._reached_s = list(accumulate((piece.end_s for piece in self._pieces), max))

    def within(self, start_s: float, end_s: float) -> list[_Piece]:
        first = bisect_right(self._reached_s, start_s)
        end = bisect_left(self._pieces, end_s, key=lambda piece: piece.start_s)
        return [piece for piece in self._pieces[first:end] if piece.end_s > start_s]


def prompt_rows(
    prompts: Prompts,
    outcomes: Mapping[str, Outcome],
    reach: Reach,
    labels: Sequence[str],
    model: str,
) -> Iterator[Row]:
    """Yield each prompt's own cells, and the time under each label around it.

    Raises:
        InvalidTableError: A prompt falls in several recordings at once.
    """

    @cache
    def index_of(recordings: Recordings, is_clock_time: bool) -> _Index:
        pieces = []
        for job in recordings.jobs:
            outcome = outcomes.get(job.name)
            if outcome and (origin_s := outcome.start_s if is_clock_time else 0) is not None:
                pieces += [
                    _Piece(origin_s + s.start_s, origin_s + s.end_s, s.label, job.source.name)
                    for s in outcome.heard
                ]
        return _Index(pieces)

    for prompt in prompts.rows:
        index = index_of(prompt.recordings, prompt.is_clock_time)
        pieces = index.within(prompt.time_s - reach.before_s, prompt.time_s + reach.after_s)
        tally = _tally(prompt, pieces, reach)
        seconds = tally.seconds_by_label
        heard_s = sum(seconds.values()) + tally.unknown_s
        longest = next(iter(seconds), None)
        found = {
            "scene": UNKNOWN if tally.unknown_s > seconds.get(longest or "", 0) else longest,
            "coverage": round(heard_s / sum(reach), 3),
            "changes": tally.changes if heard_s else None,
            **{f"{label}_s": seconds.get(label, 0.0) if heard_s else None for label in labels},
            "unknown_s": round(tally.unknown_s, 3) if heard_s else None,
            "source": pieces[0].source if pieces else prompt.recordings.source,
            "model": model,
        }
        cells = dict(zip(prompts.columns, prompt.cells, strict=True))
        # A survey may well have a column of its own with one of these names.
        yield cells | {f"heard_{name}" if name in cells else name: v for name, v in found.items()}


def check_zone(prompts: Prompts, assumed_utc: Collection[Job], reach: Reach) -> None:
    """Refuse to take files' times for UTC if more prompts would fit them in the prompts' own zone.

    Raises:
        InvalidOptionError: They would.
    """
    assumed = set(assumed_utc)

    @cache
    def index_of(recordings: Recordings, local: bool) -> _Index:
        pieces = []
        for job in recordings.dated:
            offset = job.start.utcoffset() if job.start and local and job in assumed else None
            start_s = (
                unix_s(job.start) - (offset.total_seconds() if offset else 0) if job.start else 0
            )
            pieces.append(_Piece(start_s, start_s + job.duration_s))
        return _Index(pieces)

    def fitting(*, local: bool) -> int:
        return sum(
            bool(index_of(p.recordings, local).within(p.time_s - reach[0], p.time_s + reach[1]))
            for p in prompts.rows
            if p.is_clock_time
        )

    zone = next((job.start.tzinfo for job in assumed if job.start and job.start.utcoffset()), None)
    if zone and (as_local := fitting(local=True)) > (as_utc := fitting(local=False)):
        raise InvalidOptionError(
            f"The files' times state no zone. {as_local:,} prompts fall in them if they are in "
            f"{zone}, and {as_utc:,} if in UTC; say which with --recorder-timezone."
        )


def _tally(prompt: Prompt, pieces: Sequence[_Piece], reach: Reach) -> Tally:
    tally = Tally()
    first_s = prompt.time_s - reach.before_s
    reached_s = first_s
    for piece in pieces:
        start_s = max(piece.start_s, first_s)
        end_s = min(piece.end_s, prompt.time_s + reach.after_s)
        if start_s < min(reached_s, end_s) - TOUCH_S:
            raise InvalidTableError(
                f"Line {prompt.line} of the prompts falls in several recordings at once; add "
                "a participant column, with the name of each one's folder."
            )
        tally.add(piece.label, max(0, end_s - max(start_s, reached_s)))
        reached_s = max(reached_s, end_s)
    return tally
