"""Writing the sources' health to the store, with an alert for each change."""

import logging
import time
from datetime import UTC, datetime

from sqlalchemy import Connection

from earscape.monitor.store.alerts import add_alert
from earscape.monitor.store.schema import sources
from earscape.monitor.store.sources import add_effort
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.messages import health_alert
from earscape.monitor.watch.source import Health, Source

_WRITE_EVERY_S = 30  # unless something changes: a memory card wears with each write

_log = logging.getLogger(__name__)


class HealthWriter:
    """Is called about once a second, by one thread."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._written_at = -float("inf")
        self._faults: dict[int, str | None] = {}
        self._counted_s: dict[int, float] = {}

    def write(self, *, force: bool = False) -> None:
        """Write each source's row, if one has changed or that is due.

        Raises:
            StoreError: The store cannot be written. The next call makes up for it.
        """
        context = self._context
        found = [
            (source, source.diagnose(context.config.dead_after_s), source.heard_s)
            for source in list(context.sources.values())
        ]
        faults = {source.id: source.fault for source, _, _ in found}
        changed = faults != self._faults or any(s.health != health for s, health, _ in found)
        if not (force or changed or time.monotonic() - self._written_at > _WRITE_EVERY_S):
            return
        with context.store.writing() as connection:
            for source, health, heard_s in found:
                self._write(connection, source, health, heard_s)
        for source, health, heard_s in found:
            if health != source.health:
                level = logging.WARNING if health.is_down else logging.INFO
                _log.log(level, "%s is %s.", source.name, health)
                context.notifier.wake()
            source.health = health
            self._counted_s[source.id] = heard_s
        self._faults = faults
        self._written_at = time.monotonic()

    def _write(
        self, connection: Connection, source: Source, health: Health, heard_s: float
    ) -> None:
        now = time.time()
        connection.execute(
            sources.update().filter_by(id=source.id),
            {
                "health": health,
                "fault": source.fault,
                "heard_at": source.heard_at,
                "checked_at": now,
            },
        )
        if source.live:
            new_s = heard_s - self._counted_s.get(source.id, 0)
            start = datetime.fromtimestamp(now - new_s, UTC).astimezone(source.zone)
            add_effort(connection, source.id, start, new_s)
        if health.is_down != source.health.is_down and self._context.notifier.targets:
            add_alert(connection, health_alert(source, health))
