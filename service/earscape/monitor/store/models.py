"""Which model the watcher should use: the review page chooses, and the watcher follows."""

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from earscape.monitor.store.schema import models


def set_model(connection: Connection, task: str, **columns: str | None) -> None:
    """Set columns of a task's row in `models`."""
    row = insert(models).values(task=task, **columns)
    connection.execute(row.on_conflict_do_update(set_=columns))


def note_given_model(connection: Connection, task: str, given: str | None) -> None:
    """Record the watcher's `--model`. A change of it overrules the review page's choice."""
    if connection.scalar(select(models.c.given).where(models.c.task == task)) != given:
        set_model(connection, task, given=given, chosen=None)


def note_batch_model(connection: Connection, task: str, given: str | None) -> None:
    """Record a batch run's `--model` as the one to adapt, unless a watcher has its own."""
    if connection.scalar(select(models.c.in_use).where(models.c.task == task)) is None:
        set_model(connection, task, given=given)


def chosen_model(connection: Connection, task: str) -> str | None:
    """Return the model that was chosen on the review page, if one was."""
    chosen: str | None = connection.scalar(select(models.c.chosen).where(models.c.task == task))
    return chosen
