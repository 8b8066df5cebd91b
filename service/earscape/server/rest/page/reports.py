"""Each task's result as a report. Every count and span on the page is made here."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from earscape.server.rest.page.chainsaws import chainsaw_report, not_heard
from earscape.server.rest.page.layout import Bar, Kind, Part, Report, joined, spanning
from earscape.server.rest.page.words import clock, counted, named, percent, spoken
from earscape.tasks.chainsaw import ChainsawResult
from earscape.tasks.egocentric import EgocentricResult
from earscape.tasks.results import UNKNOWN, Result, Stretch
from earscape.tasks.scene import SceneResult
from earscape.tasks.summary import Tally
from earscape.tasks.timeline import TimelineResult

_MOST_SCORES = 5
_MOSTLY = 0.6
_UNKNOWN_SOUND = "Unknown sound"


def report_of(result: Result, labels: Sequence[str]) -> Report:
    """Return what the page shows of a result.

    Args:
        result: Any task's. One without a report of its own is shown by its stretches.
        labels: Its model's.
    """
    match result:
        case Result(silent=True):
            silence = Part(0, result.duration_s, Kind.SILENT)
            sentence = "The recording is digital silence: the microphone was dead or muted."
            report = Report("Nothing was heard", [sentence], parts=[silence])
        case SceneResult():
            report = _scene_report(result)
        case TimelineResult():
            report = _timeline_report(result)
        case EgocentricResult():
            report = _place_report(result)
        case ChainsawResult():
            report = chainsaw_report(result, labels[0])
        case _:
            report = _report_over_time(result, [_part(stretch) for stretch in result.stretches()])
    if result.clipped:
        report.sentences.append("The recording is clipped.")
    report.end_s = max([report.start_s + result.duration_s, *(p.end_s for p in report.parts)])
    report.facts["Model"] = f"{result.model.name}:{result.model.version}"
    report.usage = result.usage
    return report


def _scene_report(result: SceneResult) -> Report:
    best = sorted(result.scores.items(), key=lambda item: -item[1])[:_MOST_SCORES]
    report = Report(
        named(result.label),
        [f"{percent(result.confidence)} sure.", f"Speech: {percent(result.speech_probability)}."],
        program=result.program,
        bars_title="Top scores",
        bars=[Bar(Kind.LABEL, label, score) for label, score in best],
        facts={
            "Level": f"{result.level_dbfs:.0f} dBFS",
            "A-weighted": f"{result.level_dba:.0f} dBFS",
        },
    )
    if result.snr_db is not None and result.speech_probability >= 0.5:
        report.facts["Speech over noise"] = f"{result.snr_db:.0f} dB"
    if result.unknown:
        report.answer = _UNKNOWN_SOUND
        report.sentences = ["It is like none of the model's labels."]
        report.program = "keep the present one" if result.program else None
        report.bars_title = "Nearest labels"
    return report


def _timeline_report(result: TimelineResult) -> Report:
    parts = [_part(stretch) for stretch in result.stretches()]
    for part, segment in zip(parts, result.segments, strict=True):
        part.program = segment.program if part.label else None
    report = _report_over_time(result, parts)
    if result.summary.leq_dba is not None:
        report.facts["Leq, A-weighted"] = f"{result.summary.leq_dba:.0f} dBFS"
    return report


def _place_report(result: EgocentricResult) -> Report:
    runs = joined(map(_part, result.stretches()))
    parts = [spanning(run, run[0].score and fmean(p.score or 0 for p in run)) for run in runs]
    report = _report_over_time(result, parts)
    summary = result.summary
    changes = counted(sum(transition.count for transition in summary.transitions), "change")
    steps = f"counted in steps of {summary.step_s:g} s"
    report.sentences[0] = f"{changes} of place in {clock(result.duration_s)}, {steps}."
    if summary.coverage < 0.9:  # the rest of any recording is shorter than a segment
        report.sentences.append(f"{percent(summary.coverage)} of that time was scored.")
    report.start_s = parts[0].start_s if parts else 0  # a badge's features may start at any time
    return report


def _report_over_time(result: Result, parts: list[Part]) -> Report:
    tally = Tally()
    for stretch in result.stretches():
        tally.add(stretch.label, stretch.end_s - stretch.start_s)
    bars = _shares(tally)
    heard = [bar for bar in bars if bar.kind != Kind.SILENT]
    sentences = [f"{counted(tally.changes, 'change')} in {clock(result.duration_s)}."]
    if tally.unknown_s:
        sentences.append(f"{clock(tally.unknown_s)} is like none of the model's labels.")
    if tally.silent_s:
        sentences.append(not_heard(tally.silent_s))
    longest = heard[0].label if heard else None
    return Report(
        _headline(heard),
        sentences,
        program=next((part.program for part in parts if part.label == longest), None),
        bars_title="Share of the time",
        bars=bars,
        parts_title="Segments",
        parts=parts,
    )


def _shares(tally: Tally) -> list[Bar]:
    """Return how all of the time divides, longest first."""
    seconds = [Bar(Kind.LABEL, label, each_s) for label, each_s in tally.seconds_by_label.items()]
    seconds += [Bar(Kind.UNKNOWN, None, tally.unknown_s), Bar(Kind.SILENT, None, tally.silent_s)]
    present = sorted((bar for bar in seconds if bar.share > 0), key=lambda bar: -bar.share)
    return [Bar(bar.kind, bar.label, bar.share / _total(present)) for bar in present]


def _total(bars: Iterable[Bar]) -> float:
    return sum(bar.share for bar in bars)


def _headline(heard: list[Bar]) -> str:
    if not heard:
        return "Nothing was heard"
    longest = heard[0].label or _UNKNOWN_SOUND.lower()
    if len(heard) == 1:
        return named(longest)
    is_most = heard[0].share >= _MOSTLY * _total(heard)
    return f"{'Mostly' if is_most else 'Longest:'} {spoken(longest)}"


def _part(stretch: Stretch) -> Part:
    if stretch.label is None:
        return Part(stretch.start_s, stretch.end_s, Kind.SILENT)
    if stretch.label == UNKNOWN:
        return Part(stretch.start_s, stretch.end_s, Kind.UNKNOWN)
    return Part(stretch.start_s, stretch.end_s, Kind.LABEL, stretch.label, stretch.confidence)
