"""The report on a chainsaw result: events, near misses, and the time that was not heard."""

from bisect import bisect_right
from collections.abc import Iterator

from earscape.server.rest.page.layout import Bar, Curve, Kind, Part, Report, joined, spanning
from earscape.server.rest.page.words import clock, counted, percent, spoken
from earscape.tasks.chainsaw import ChainsawResult

_NEAR_MISS_SHARE = 0.5  # of the threshold


def chainsaw_report(result: ChainsawResult, event_label: str) -> Report:
    """Return the report on a result, whose model calls its events `event_label`."""
    events = [
        Part(e.start_s, e.end_s, Kind.LABEL, event_label, e.probability, channel=e.channel)
        for e in result.events
    ]
    silences = _silences(result)
    misses = list(_near_misses(result))
    silent_s = sum(part.end_s - part.start_s for part in silences)
    heard = clock(result.duration_s - silent_s)
    found = counted(len(events), "event")
    answer = f"A {spoken(event_label)} ran" if events else f"No {spoken(event_label)}"
    sentences = [f"{found} in {heard}."]
    if silences:
        answer += "" if events else f" in the {heard} that was heard"
        sentences = [f"{found} in {heard} of sound.", not_heard(silent_s)]
    if misses:
        sentences.append(f"{len(misses)} near miss{'' if len(misses) == 1 else 'es'}.")
    return Report(
        answer,
        sentences,
        bars_title=f"Highest sustained score (an event needs {percent(result.threshold)})",
        bars=[Bar(Kind.LABEL, event_label, result.probability)],
        parts_title="Events and near misses" if misses else "Events",
        parts=sorted(events + misses + silences, key=lambda part: part.start_s),
        curve=Curve(
            times_s=[round((w.start_s + w.end_s) / 2, 2) for w in result.windows],
            scores=[None if w.silent else round(w.probability, 3) for w in result.windows],
            threshold=result.threshold,
        ),
    )


def not_heard(silent_s: float) -> str:
    """Return the sentence about a dead microphone's time."""
    return f"{clock(silent_s)} was not heard: the microphone was dead or muted."


def _silences(result: ChainsawResult) -> list[Part]:
    parts = (Part(w.start_s, w.end_s, Kind.SILENT) for w in result.windows if w.silent)
    silences = [spanning(run, None) for run in joined(parts)]
    if silences and result.windows[-1].silent:  # with what is too short for one more window
        silences[-1].end_s = result.duration_s
    return silences


def _near_misses(result: ChainsawResult) -> Iterator[Part]:
    """Yield the runs of windows that score half the threshold or more, and touch no event."""
    least = _NEAR_MISS_SHARE * result.threshold
    close = (
        Part(w.start_s, w.end_s, Kind.NEAR_MISS, score=w.probability, channel=w.channel)
        for w in result.windows
        if w.probability >= least
    )
    ends_s = [event.end_s for event in result.events]
    for run in joined(close):
        miss = spanning(run, max(part.score or 0 for part in run))
        following = bisect_right(ends_s, miss.start_s)
        if following == len(ends_s) or result.events[following].start_s >= miss.end_s:
            yield miss
