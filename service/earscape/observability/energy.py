"""From processor time to energy and carbon."""

import json
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

from earscape.errors import InvalidOptionError
from earscape.settings import Settings

JOULES_PER_WH = 3600
# The world's average in 2019 by the IEA, which CodeCarbon also falls back on.
_WORLD_G_PER_KWH = 475.0
_MEMORY_S = 60


class Usage(BaseModel):
    """What an answer cost."""

    cpu_s: float = Field(description="Processor time from decoding to the result.")
    energy_wh: float = Field(description="That time at the power of one busy core.")
    co2_g: float
    energy_source: Literal["measured", "estimated"] = Field(
        description="Whether that power comes from the processor's counters or from a setting."
    )

    def __add__(self, later: "Usage") -> "Usage":
        return Usage(
            cpu_s=round(self.cpu_s + later.cpu_s, 6),
            energy_wh=self.energy_wh + later.energy_wh,
            co2_g=self.co2_g + later.co2_g,
            energy_source=later.energy_source,
        )


class CpuClock:
    """Adds up the processor time that a thread spends in its `with` blocks."""

    seconds = 0.0

    def __enter__(self) -> Self:
        self._started_s = time.thread_time()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds += time.thread_time() - self._started_s


class EnergyMeter:
    """Knows what a second of processor time costs, from the start and better as samples come."""

    def __init__(self, settings: Settings) -> None:
        self.grid_g_per_kwh = _grid_intensity(settings)
        self.stated_watts = settings.watts_per_core
        self._measured_watts: float | None = None
        self._idle_watts = float("inf")
        self._joules = self._busy_s = 0.0

    def usage(self, cpu_s: float) -> Usage:
        """Price some processor time."""
        measured = self._measured_watts
        energy_wh = cpu_s * (measured or self.stated_watts) / JOULES_PER_WH
        return Usage(
            cpu_s=round(cpu_s, 6),
            energy_wh=energy_wh,
            co2_g=energy_wh * self.grid_g_per_kwh / 1000,
            energy_source="measured" if measured else "estimated",
        )

    def observe(self, joules: float, seconds: float, busy_s: float) -> None:
        """Take a reading of the whole machine's processors, and how long its cores were busy.

        The lowest power seen counts as idle draw, which is no request's doing.
        """
        if busy_s < 0.1 * seconds:
            self._idle_watts = min(self._idle_watts, joules / seconds)
            return
        idle_joules = seconds * self._idle_watts if self._idle_watts < float("inf") else 0
        kept = 0.5 ** (seconds / _MEMORY_S)
        self._joules = kept * self._joules + max(0, joules - idle_joules)
        self._busy_s = kept * self._busy_s + busy_s
        self._measured_watts = self._joules / self._busy_s


def _grid_intensity(settings: Settings) -> float:
    if settings.grid_g_per_kwh is not None:
        return settings.grid_g_per_kwh
    spec = find_spec("codecarbon")  # its table, without the time that importing it takes
    if not (settings.country and spec and spec.origin):
        return _WORLD_G_PER_KWH
    table = Path(spec.origin).parent / "data/private_infra/global_energy_mix.json"
    countries = json.loads(table.read_bytes())
    if settings.country.upper() not in countries:
        raise InvalidOptionError(
            f"There is no grid intensity for {settings.country!r}; give a three-letter ISO code "
            "such as FRA, or set EARSCAPE_GRID_G_PER_KWH."
        )
    return float(countries[settings.country.upper()]["carbon_intensity"])
