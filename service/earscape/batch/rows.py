"""A result as rows: one for each segment or event, or one for the whole file."""

from pydantic_core import to_jsonable_python

from earscape.tasks.chainsaw.results import review_order
from earscape.tasks.results import Result, Row, Stretch


def rows_of(file: str, result: Result, *, clocked: bool) -> list[Row]:
    """Return the rows. If any file of a run has clock times, all rows have their columns."""
    rows = []
    for row in to_jsonable_python(result.rows()):
        times = {name: row.pop(name, None) for name in ("start_time", "end_time")}
        rows.append({"file": file} | row | (times if clocked else {}))
    return rows


def joined(given: list[Stretch]) -> list[Stretch]:
    """Join neighbours of one label."""
    stretches: list[Stretch] = []
    for new in given:
        if (
            stretches
            and (last := stretches[-1]).label == new.label
            and new.start_s - last.end_s < 0.02
        ):
            total = last.confidence * (last.end_s - last.start_s) + new.confidence * (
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
