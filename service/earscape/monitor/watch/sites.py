"""What a watcher knows of its sources beforehand: the `--sources` table, and the zones."""

from pathlib import Path

from earscape.batch.sources import Source as Site
from earscape.batch.sources import SourceTable
from earscape.batch.zones import Clock, zone_named
from earscape.monitor.watch.config import WatchConfig


class Sites:
    """Looks files and streams up.

    Raises:
        EarscapeError: The table or a zone is wrong.
    """

    def __init__(self, config: WatchConfig) -> None:
        self._table = SourceTable(config.sources) if config.sources else None
        self._set_to = zone_named(config.recorder_timezone) if config.recorder_timezone else None
        self._shown_in = zone_named(config.timezone) if config.timezone else None

    def of_file(self, path: Path, serial: str | None = None) -> Site | None:
        """Return the row of a file's serial number, name or folder."""
        return self._table.find(path, serial) if self._table else None

    def of_folder(self, name: str) -> Site | None:
        """Return the row of a folder. A stream's name or URL counts as a folder's path."""
        return self.of_file(Path("/", name, "-"))

    def clock(self, site: Site | None) -> Clock:
        """Return what is known of a source's clock."""
        site = site or Site("")
        return Clock(site.zone or self._set_to, self._shown_in, site.clock_error_s)


def position_of(site: Site | None) -> tuple[float, float] | None:
    """Return a row's latitude and longitude, if it has them."""
    if site is None or site.latitude is None or site.longitude is None:
        return None
    return site.latitude, site.longitude
