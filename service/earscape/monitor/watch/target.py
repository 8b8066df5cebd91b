"""Somewhere to send alerts, through Apprise."""

import hashlib
import logging
from pathlib import Path
from threading import Event as Flag
from typing import Any

from earscape.errors import InvalidOptionError
from earscape.monitor.store.alerts import (
    Alert,
    AlertKind,
)

_TYPES: dict[str, str] = {
    AlertKind.INCIDENT: "warning",
    AlertKind.SOURCE_DOWN: "failure",
    AlertKind.SOURCE_BACK: "success",
}


class Target:
    """One `--notify` URL, which is never logged or stored.

    Attributes:
        name: For logs.
        key: Stands for it in the store, and stays the same when its password is mended.

    Raises:
        InvalidOptionError: Apprise does not accept the URL.
    """

    def __init__(self, url: str, number: int) -> None:
        # Apprise's own messages can quote a URL's secrets, and so can those of what it calls.
        for library in ("apprise", "urllib3"):
            logging.getLogger(library).setLevel(logging.CRITICAL + 1)
        self._url = url
        self._service = self._open()
        if self._service is None:
            raise InvalidOptionError(
                f"--notify number {number} is not a URL that Apprise accepts, such as "
                "ntfys://HOST/TOPIC, mqtt://HOST/TOPIC or json://HOST/PATH for a webhook."
            )
        self.name = f"--notify number {number} ({self._service.service_name})"
        self.key = hashlib.sha256(self._service.url(privacy=True).encode()).hexdigest()[:12]
        self.failures = 0
        self.has_work = Flag()

    def send(self, alert: Alert, clip: Path | None) -> bool:
        """Send an alert, and tell whether it was accepted. A refused clip does not hold it up."""
        if clip and self._service.attachment_support and self._send(alert, str(clip)):
            return True
        return self._send(alert, None)

    def _send(self, alert: Alert, attachment: str | None) -> bool:
        from apprise import Apprise  # noqa: PLC0415
        from apprise.plugins.mqtt import NotifyMQTT  # noqa: PLC0415

        is_mqtt = isinstance(self._service, NotifyMQTT)
        if is_mqtt:  # at QoS 0 the broker confirms nothing, so a lost alert would count as sent
            self._service.qos = max(1, self._service.qos)
        sent = Apprise(self._service).notify(
            alert.body, alert.title, _TYPES[alert.kind], body_format="text", attach=attachment
        )
        if is_mqtt and not sent:  # its client would send the message again later, as we do
            self._service.client.disconnect()
            self._service.client.loop_stop()
            self._service = self._open()
        return bool(sent)

    def _open(self) -> Any:
        from apprise import Apprise  # noqa: PLC0415 (it takes 0.3 s, and only --notify needs it)

        return Apprise.instantiate(self._url)
