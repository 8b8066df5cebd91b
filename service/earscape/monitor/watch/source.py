"""A watched source, and whether it is alive."""

import time
from dataclasses import dataclass, field
from datetime import tzinfo
from enum import StrEnum

_LIVE_PATIENCE_S = 120
_FOLDER_PATIENCE_S = 3600
_MISSED_FILES = 3


class Health(StrEnum):
    """The state of a source."""

    WAITING = "waiting"  # for its first audio
    LISTENING = "listening"
    SILENT = "silent"  # it sends digital silence, as a dead microphone does
    STOPPED = "stopped"  # it sends nothing

    @property
    def is_down(self) -> bool:
        """Whether somebody should go and look."""
        return self in {Health.SILENT, Health.STOPPED}


@dataclass
class Source:
    """A source. Its own thread tells it what arrives, and the watcher's reads that.

    Attributes:
        id: In the store.
        name: For people.
        address: The folder or stream that is watched, without any password.
        live: Whether it is a stream or a microphone, and not a folder.
        zone: For its alerts and days. None is this machine's.
        position: Its latitude and longitude.
        has_files: Whether a file has been found for it since the watcher started.
        health: As last reported.
        fault: Why its last connection or file failed, until audio comes again.
        heard_at: When audio last arrived.
        heard_s: How much has, since the watcher started.
        faults: How many connections or files have failed since then.
        events: How many events it has had since then.
    """

    id: int
    name: str
    address: str
    live: bool
    zone: tzinfo | None = None
    position: tuple[float, float] | None = None
    has_files: bool = False
    health: Health = Health.WAITING
    fault: str | None = None
    heard_at: float | None = None
    heard_s: float = 0
    faults: int = 0
    events: int = 0
    _silent_s: float = 0
    _last_length_s: float = 0
    _heard_sound: bool = False
    _quiet_since: float = field(default_factory=time.monotonic)

    def hear(self, seconds: float, *, silent: bool | None) -> None:
        """Note a block or a file. `silent` is None if it is too early to tell."""
        self.fault = None
        self.heard_at = time.time()
        self.heard_s += seconds
        self._quiet_since = time.monotonic()
        self._last_length_s = seconds
        if silent is not None:
            self._silent_s = self._silent_s + seconds if silent else 0
            self._heard_sound |= not silent

    def fail(self, cause: str) -> None:
        """Note that a connection or a file failed."""
        self.fault = cause
        self.faults += 1

    def diagnose(self, dead_after_s: float | None) -> Health:
        """Return its health now. One that was down stays so until it has sent some sound."""
        usual_s = _LIVE_PATIENCE_S if self.live else _FOLDER_PATIENCE_S
        patience_s = dead_after_s or max(usual_s, _MISSED_FILES * self._last_length_s)
        if time.monotonic() - self._quiet_since > patience_s:
            self._heard_sound = False
            return Health.STOPPED
        if self._silent_s >= (dead_after_s or _LIVE_PATIENCE_S):
            self._heard_sound = False
            return Health.SILENT
        return Health.LISTENING if self._heard_sound else self.health
