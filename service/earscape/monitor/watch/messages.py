"""The words of alerts."""

from datetime import UTC, datetime

from earscape.io.safe_text import printable
from earscape.monitor.store.alerts import Alert, AlertKind
from earscape.monitor.store.events import Event
from earscape.monitor.watch.source import Health, Source

_HEADLINES = {
    Health.LISTENING: "is back",
    Health.SILENT: "sends only digital silence",
    Health.STOPPED: "has stopped sending audio",
}


def incident_alert(source: Source, event: Event, event_id: int) -> Alert:
    """Return the alert of an incident's first event."""
    facts = {
        "Time": event.start.isoformat(timespec="seconds"),
        "Score": f"{event.score:.2f}",
        "Event": str(event_id),
    }
    title = printable(f"{event.label.capitalize()} at {source.name}")
    return Alert(AlertKind.INCIDENT, title, _body(source, facts), event_id)


def health_alert(source: Source, health: Health) -> Alert:
    """Return the alert of a source that has gone down, or come back."""
    facts = {"Time": _clock(source, datetime.now(UTC))}
    if health == Health.STOPPED:
        heard_at = source.heard_at
        last = _clock(source, datetime.fromtimestamp(heard_at, UTC)) if heard_at else "never"
        facts["Last heard"] = last
        if source.fault:
            facts["Cause"] = source.fault
    kind = AlertKind.SOURCE_DOWN if health.is_down else AlertKind.SOURCE_BACK
    return Alert(kind, printable(f"{source.name} {_HEADLINES[health]}"), _body(source, facts))


def _clock(source: Source, time: datetime) -> str:
    return time.astimezone(source.zone).isoformat(timespec="seconds")


def _body(source: Source, facts: dict[str, str]) -> str:
    where = {"Source": source.name}
    if source.position:
        where["Position"] = "{:.5f}, {:.5f}".format(*source.position)
    return "\n".join(printable(f"{name}: {value}") for name, value in (where | facts).items())
