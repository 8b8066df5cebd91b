"""What the threads of one watcher share."""

import logging
from dataclasses import dataclass, field
from datetime import tzinfo
from threading import Event as Flag

from sqlalchemy import select

from earscape.models.scored import PipelineConfig
from earscape.monitor.embedding import embed
from earscape.monitor.store import Store, schema
from earscape.monitor.store.alerts import add_incident_alert
from earscape.monitor.store.clips import Clip, enforce_cap
from earscape.monitor.store.events import Event, save_event
from earscape.monitor.store.sources import delete_unused_source, save_source
from earscape.monitor.watch.active_model import ActiveModel
from earscape.monitor.watch.config import WatchConfig
from earscape.monitor.watch.messages import incident_alert
from earscape.monitor.watch.notify import Notifier
from earscape.monitor.watch.sites import Sites
from earscape.monitor.watch.source import Health, Source

_log = logging.getLogger(__name__)


@dataclass
class Context:
    """The store, the model, the notifier and the sources of a watcher."""

    config: WatchConfig
    store: Store
    model: ActiveModel
    notifier: Notifier
    sites: Sites
    stopping: Flag = field(default_factory=Flag)
    sources: dict[str, Source] = field(default_factory=dict)

    def source(
        self,
        name: str,
        address: str,
        *,
        live: bool,
        zone: tzinfo | None,
        position: tuple[float, float] | None = None,
    ) -> Source:
        """Return a source by name. A new one takes its health from the store, if it is there."""
        known = self.sources.get(name)
        if known and position in {None, known.position}:
            return known
        latitude, longitude = position or (None, None)
        with self.store.writing() as connection:
            source_id = save_source(
                connection, name, address=address, latitude=latitude, longitude=longitude
            )
            row = connection.execute(select(schema.sources).filter_by(id=source_id)).one()
        health = Health(row.health or Health.WAITING)
        source = known or Source(
            source_id, name, address, live, zone, health=health, heard_at=row.heard_at
        )
        source.position = None if row.latitude is None else (row.latitude, row.longitude)
        return self.sources.setdefault(name, source)

    def drop_if_unused(self, source: Source) -> None:
        """Forget a source that has never had any audio."""
        if not (source.has_files or source.heard_at):
            with self.store.writing() as connection:
                if delete_unused_source(connection, source.id):
                    del self.sources[source.name]

    def save(
        self,
        source: Source,
        event: Event,
        clip: Clip | None,
        scoring: PipelineConfig,
        event_id: int | None,
    ) -> int:
        """Store an event as `save_event` does, and in the same transaction its incident's alert."""
        embedding = embed(clip, scoring) if clip else None
        with self.store.writing() as connection:
            saved_id = save_event(self.store, connection, event, clip, embedding, event_id)
            if self._alerts_of(event):
                alert = incident_alert(source, event, saved_id)
                add_incident_alert(connection, alert, event, self.config.incident_gap_s)
            enforce_cap(self.store, connection)
        if event_id is None and not (event.near_miss or event.heard_before):
            source.events += 1
            fields = {"event": saved_id, "start": event.start.isoformat(timespec="seconds")}
            _log.info("%s at %s.", event.label, source.name, extra={"fields": fields})
        self.notifier.wake()
        return saved_id

    def _alerts_of(self, event: Event) -> bool:
        if event.near_miss or not self.notifier.targets:
            return False
        labels = self.config.alert_on
        return event.label in labels if labels else self.model.task.finds_events
