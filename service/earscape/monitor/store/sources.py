"""Sources, and how much was heard from each."""

from datetime import datetime, time, timedelta

from sqlalchemy import Connection, exists, select
from sqlalchemy.dialects.sqlite import insert

from earscape.io.safe_text import printable
from earscape.monitor.store.schema import effort, events, files, sources


def save_source(connection: Connection, name: str, **columns: object) -> int:
    """Add a source if it is new, set those of the columns that are not None, and return its id."""
    this = sources.c.name == printable(name)
    connection.execute(insert(sources).values(name=printable(name)).on_conflict_do_nothing())
    if given := {column: value for column, value in columns.items() if value is not None}:
        connection.execute(sources.update().where(this), given)
    source_id: int = connection.execute(select(sources.c.id).where(this)).scalar_one()
    return source_id


def delete_unused_source(connection: Connection, source_id: int) -> bool:
    """Delete a source unless anything was heard from it, and tell whether that was done."""
    unused = [~exists().where(table.c.source_id == source_id) for table in (events, files, effort)]
    return bool(
        connection.execute(sources.delete().filter_by(id=source_id).where(*unused)).rowcount
    )


def add_effort(connection: Connection, source_id: int, start: datetime, heard_s: float) -> None:
    """Count audio towards the days that it was recorded on, in the zone of `start`."""
    while heard_s > 0:
        midnight = datetime.combine(start.date() + timedelta(days=1), time(), start.tzinfo)
        part_s = min(heard_s, midnight.timestamp() - start.timestamp())
        connection.execute(
            insert(effort)
            .values(day=start.date().isoformat(), source_id=source_id, heard_s=part_s)
            .on_conflict_do_update(set_={"heard_s": effort.c.heard_s + part_s})
        )
        heard_s -= part_s
        start = midnight
