"""A result as rows: one for each segment or event, or one for the whole file."""

from typing import Any, NamedTuple

from earscape.tasks.chainsaw import review_order
from earscape.tasks.results import Result

Row = dict[str, Any]

_LEFT_OUT: dict[str, Any] = {
    **dict.fromkeys(("model", "usage", "windows", "scores", "summary"), True),
    "segments": {"__all__": {"scores"}},
}


class Stretch(NamedTuple):
    """A time in a file with one label. It has none where the microphone was dead."""

    start_s: float
    end_s: float
    label: str | None
    confidence: float


def rows_of(file: str, result: Result, *, clocked: bool) -> list[Row]:
    """Return the rows. If any file of a run has clock times, all rows have their columns."""
    fields = result.model_dump(mode="json", exclude=_LEFT_OUT)
    times = dict.fromkeys(("start_time", "end_time") if clocked else ())
    flags = {"silent": result.silent, "clipped": result.clipped}
    if "segments" in fields:
        return [
            _unknown_last({"file": file, **_around(row, times), "clipped": result.clipped})
            for row in fields["segments"]
        ]
    if "events" in fields:
        # A file with no saw gets a row too, so that it cannot be taken for one that was skipped.
        none = {"start_s": None, "end_s": None, "probability": fields["probability"], "rank": None}
        events = [_around(row, times) for row in fields["events"] or [none]]
        return [{"file": file, "detected": fields["detected"], **row, **flags} for row in events]
    first = {name: fields[name] for name in ("label", "confidence", "duration_s")}
    return [{"file": file, **first, **flags, **times, **fields}]


def stretches_of(rows: list[Row], duration_s: float) -> list[Stretch]:
    """Return what a file's rows say about its time, with neighbours of one label joined."""
    stretches: list[Stretch] = []
    for row in (row for row in rows if row.get("detected", True)):
        label = None if row["silent"] else row.get("label", "chainsaw")
        confidence = row["probability" if "detected" in row else "confidence"]
        new = Stretch(row.get("start_s", 0), row.get("end_s", duration_s), label, confidence)
        if stretches and (last := stretches[-1]).label == label and new.start_s - last.end_s < 0.02:
            total = last.confidence * (last.end_s - last.start_s) + confidence * (
                new.end_s - last.end_s
            )
            stretches[-1] = last._replace(
                end_s=new.end_s, confidence=total / (new.end_s - last.start_s)
            )
        else:
            stretches.append(new)
    return stretches


def rank(rows: list[Row]) -> None:
    """Order the events of all files as each file's own are ranked."""
    rows.sort(
        key=lambda row: review_order(row["probability"], row["start_s"] or 0, row["end_s"] or 0)
    )
    for number, row in enumerate((row for row in rows if row["detected"]), 1):
        row["rank"] = number


def _around(row: Row, times: Row) -> Row:
    return {name: value for name, value in row.items() if name not in times} | {
        name: row.get(name) for name in times
    }


def _unknown_last(row: Row) -> Row:
    """Keep the other columns where a program that counts them finds them."""
    row["unknown"] = row.pop("unknown")
    return row
