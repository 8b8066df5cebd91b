"""From processor time to energy and carbon."""

import time
from typing import Literal, Self

from pydantic import BaseModel, Field

from earscape.observability.grid import grid_intensity
from earscape.observability.power import PowerFit
from earscape.settings import Settings

JOULES_PER_WH = 3600
_COARSE_TICK_S = 1 / 64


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
    """Adds up the processor time that a thread spends in its `with` blocks.

    On Windows and in some sandboxes a thread's clock ticks only every 15.6 ms, which is longer
    than most requests. There a block counts its elapsed time, up to one tick more than the clock.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        is_coarse = time.thread_time() == time.thread_time()
        self._tick_s = _COARSE_TICK_S if is_coarse else 0.0

    def __enter__(self) -> Self:
        self._wall_start_s = time.perf_counter()
        self._cpu_start_s = time.thread_time()
        return self

    def __exit__(self, *_: object) -> None:
        cpu_s = time.thread_time() - self._cpu_start_s
        self.seconds += min(cpu_s + self._tick_s, time.perf_counter() - self._wall_start_s)


class EnergyMeter:
    """Converts processor time to energy, at a stated power until one has been measured.

    Attributes:
        grid_g_per_kwh: The grid's carbon intensity.
        stated_watts: The power of one busy core, from the settings.
        measured_watts: The same from the processor's counters, once they tell.
    """

    def __init__(self, settings: Settings) -> None:
        self.grid_g_per_kwh = grid_intensity(settings)
        self.stated_watts = settings.watts_per_core
        self.measured_watts: float | None = None
        self._fit = PowerFit()

    def usage(self, cpu_s: float) -> Usage:
        """Return the energy and carbon of some processor time."""
        measured = self.measured_watts
        energy_wh = cpu_s * (measured or self.stated_watts) / JOULES_PER_WH
        return Usage(
            cpu_s=round(cpu_s, 6),
            energy_wh=energy_wh,
            co2_g=energy_wh * self.grid_g_per_kwh / 1000,
            energy_source="measured" if measured else "estimated",
        )

    def observe(self, joules: float, seconds: float, busy_s: float) -> None:
        """Take a reading of the whole machine's processors; see `PowerFit.add`."""
        self.measured_watts = self._fit.add(joules, seconds, busy_s) or self.measured_watts
