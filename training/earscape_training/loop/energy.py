"""What fitting a model cost, kept beside its checkpoint so that a resumed run counts it all."""

import time
from functools import cache
from pathlib import Path

from earscape.io.atomic import atomic_file
from earscape.observability.energy import EnergyMeter, Usage
from earscape.observability.sampler import Sampler
from earscape.settings import Settings


class EnergyLog:
    """Charges the process's time, from now on, to one run's folder."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "usage.json"
        self._meter = _meter()
        self._since_s = time.process_time()

    @property
    def total(self) -> Usage:
        """What has been recorded so far."""
        if self._path.exists():
            return Usage.model_validate_json(self._path.read_bytes())
        return self._meter.usage(0)

    def record(self) -> None:
        """Add the time since the last record."""
        now_s = time.process_time()
        total = self.total + self._meter.usage(now_s - self._since_s)
        self._since_s = now_s
        with atomic_file(self._path, overwrite=True) as file:
            file.write(total.model_dump_json().encode())


@cache
def _meter() -> EnergyMeter:
    meter = EnergyMeter(Settings())
    Sampler(meter).start()
    return meter
