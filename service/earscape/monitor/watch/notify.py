"""Sending the store's waiting alerts."""

import logging
from collections.abc import Sequence
from pathlib import Path
from threading import Event as Flag

from earscape.errors import EarscapeError
from earscape.monitor.store import Store
from earscape.monitor.store.alerts import (
    Alert,
    mark_delivered,
    next_alert,
    settle_alerts,
)
from earscape.monitor.watch.target import Target

_FIRST_WAIT_S = 1.0
_LONGEST_WAIT_S = 30.0

_log = logging.getLogger(__name__)


class Notifier:
    """Sends each alert to each target once, in order. A target that is down delays no other.

    Args:
        store: Whose outbox to empty.
        targets: Where to.
        attach_clips: Whether an incident's clip goes with its alert.
    """

    def __init__(self, store: Store, targets: Sequence[Target], *, attach_clips: bool) -> None:
        self.targets = targets
        self._store = store
        self._attach_clips = attach_clips
        keys = [target.key for target in targets]
        for index, target in enumerate(targets):  # two may differ only in their secrets
            target.key += f"-{keys[:index].count(keys[index])}"
        self._keys = [target.key for target in targets]

    def wake(self) -> None:
        """Have the outbox looked at now."""
        for target in self.targets:
            target.has_work.set()

    def deliver(self, target: Target, stopping: Flag) -> None:
        """Send one target its alerts until the watcher stops, and try again after each failure."""
        wait_s = _FIRST_WAIT_S
        while not stopping.is_set():
            target.has_work.clear()
            try:
                emptied = self._send_waiting(target, stopping)
            except EarscapeError as error:
                _log.error("%s", error)
                emptied = False
            if emptied:
                wait_s = _FIRST_WAIT_S
                target.has_work.wait(_LONGEST_WAIT_S)
                continue
            target.failures += 1
            if wait_s == _FIRST_WAIT_S:
                _log.warning("%s did not take an alert, which waits in the store.", target.name)
            stopping.wait(wait_s)
            wait_s = min(2 * wait_s, _LONGEST_WAIT_S)

    def _send_waiting(self, target: Target, stopping: Flag) -> bool:
        with self._store.writing() as connection:
            settle_alerts(connection, self._keys)
            waiting = next_alert(connection, target.key)
        while waiting and not stopping.is_set():
            alert_id, alert = waiting
            if not target.send(alert, self._clip_of(alert)):
                return False
            self._record(alert_id, target, stopping)
            _log.info("Sent %r to %s.", alert.title, target.name)
            with self._store.reading() as connection:
                waiting = next_alert(connection, target.key)
        return True

    def _record(self, alert_id: int, target: Target, stopping: Flag) -> None:
        """Insist on recording a delivery, or a full disk would have it sent again and again."""
        while True:
            try:
                with self._store.writing() as connection:
                    mark_delivered(connection, alert_id, target.key)
                    settle_alerts(connection, self._keys)
            except EarscapeError:
                if stopping.wait(_FIRST_WAIT_S):
                    raise
            else:
                return

    def _clip_of(self, alert: Alert) -> Path | None:
        if not (self._attach_clips and alert.event_id):
            return None
        path = self._store.clip_path(alert.event_id)
        return path if path.is_file() else None
