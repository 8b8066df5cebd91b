"""The outbox. An alert is written in the transaction of its cause, and waits until it is sent."""

import time
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from earscape.monitor.store.events import Event
from earscape.monitor.store.schema import alerts, deliveries, events
from earscape.monitor.store.verdicts import Verdict

_WAITING = alerts.c.sent_at.is_(None)


class AlertKind(StrEnum):
    """What an alert is about."""

    INCIDENT = "incident"
    SOURCE_DOWN = "source_down"
    SOURCE_BACK = "source_back"


class Alert(NamedTuple):
    """A message for people, and the event whose clip may go with it."""

    kind: str
    title: str
    body: str
    event_id: int | None = None


def add_alert(connection: Connection, alert: Alert) -> int:
    """Put an alert in the outbox, and return its id."""
    row = alert._asdict() | {"created_at": time.time()}
    alert_id: int = connection.execute(alerts.insert().returning(alerts.c.id), row).scalar_one()
    return alert_id


def add_incident_alert(connection: Connection, alert: Alert, event: Event, gap_s: float) -> None:
    """Alert of an event, unless it is within `gap_s` of one of the same incident.

    An event that a reviewer has called wrong holds no later alert back.
    """
    this = events.c.id == alert.event_id
    if connection.scalar(select(events.c.alert_id).where(this)):
        return
    neighbour = select(events.c.alert_id).where(
        events.c.source_id == event.source_id,
        events.c.end_time >= event.start.timestamp() - gap_s,
        events.c.start_time <= event.end_time + gap_s,
        events.c.label == event.label,
        events.c.alert_id.is_not(None),
        events.c.verdict.is_distinct_from(Verdict.WRONG),
    )
    alert_id = connection.scalar(neighbour.limit(1)) or add_alert(connection, alert)
    connection.execute(events.update().where(this).values(alert_id=alert_id))


def next_alert(connection: Connection, target: str) -> tuple[int, Alert] | None:
    """Return the oldest waiting alert that a target has not had, with its id."""
    delivered = select(deliveries).where(
        deliveries.c.alert_id == alerts.c.id, deliveries.c.target == target
    )
    query = select(alerts).where(_WAITING, ~delivered.exists()).order_by(alerts.c.id).limit(1)
    row = connection.execute(query).first()
    return (row.id, Alert(row.kind, row.title, row.body, row.event_id)) if row else None


def mark_delivered(connection: Connection, alert_id: int, target: str) -> None:
    """Record that one target has had an alert."""
    connection.execute(deliveries.insert().values(alert_id=alert_id, target=target))


def settle_alerts(connection: Connection, targets: Collection[str]) -> None:
    """Stop the alerts that all of the targets have had from waiting."""
    reached = select(func.count()).where(
        deliveries.c.alert_id == alerts.c.id, deliveries.c.target.in_(targets)
    )
    settled = alerts.update().where(_WAITING, reached.scalar_subquery() == len(targets))
    connection.execute(settled.values(sent_at=time.time()))


def count_waiting(connection: Connection) -> int:
    """Return how many alerts some target has yet to get."""
    return connection.execute(select(func.count()).where(_WAITING)).scalar_one()
