"""The one CodeCarbon tracker of a process."""

import logging
import os
import tempfile
import time
from collections.abc import Callable
from threading import Event, Thread
from types import SimpleNamespace
from typing import Any

import psutil

from earscape.observability.energy import EnergyMeter

_JOULES_PER_KWH = 3.6e6
_SAMPLE_S = 5
_RENEWAL_S = 3600  # a tracker's lists grow by 8 MB a day

_log = logging.getLogger("earscape")


class Sampler(Thread):
    """Samples the power in the background.

    Args:
        meter: Is given each reading of the processor's counters, where there are any.
        report: Is called with the joules of the processor and of the memory in each sample.
    """

    def __init__(
        self, meter: EnergyMeter, report: Callable[[float, float], None] = lambda *_: None
    ) -> None:
        super().__init__(name="earscape-energy", daemon=True)
        self._meter = meter
        self._report = report
        self._is_measured = False
        self._last_s = 0.0
        self._last_busy_s = 0.0
        self._stopping = Event()

    def stop(self) -> None:
        """Stop sampling."""
        self._stopping.set()

    def run(self) -> None:
        """Sample until stopped."""
        try:
            while not self._stopping.is_set():
                tracker = self._tracker()
                self._last_s = time.monotonic()
                self._last_busy_s = _busy_s()
                tracker.start()
                self._stopping.wait(_RENEWAL_S)
                tracker.stop()
        except Exception:  # noqa: BLE001 (the service is worth more than its metering)
            _log.exception("The energy sampler failed; energy is estimated from now on.")

    def _tracker(self) -> Any:
        try:
            tempfile.gettempdir()  # CodeCarbon asks for it on import, for a lock that we do not use
        except FileNotFoundError:  # every candidate is read-only
            tempfile.tempdir = os.environ.get("TMPDIR") or "/tmp"  # noqa: S108
        from codecarbon import OfflineEmissionsTracker  # noqa: PLC0415 (slow to load)
        from codecarbon.core import resource_tracker  # noqa: PLC0415
        from codecarbon.core.cpu import is_rapl_available  # noqa: PLC0415
        from codecarbon.output_methods.base_output import BaseOutput  # noqa: PLC0415

        logging.getLogger("codecarbon").disabled = True
        # It would load pandas, which takes 60 MB, to look up a rating that we replace below.
        resource_tracker.get_cached_tdp = lambda _: SimpleNamespace(model="unknown", tdp=None)
        self._is_measured = is_rapl_available()
        take_sample = self._take_sample

        class Sink(BaseOutput):  # type: ignore[misc]
            def live_out(self, _: Any, delta: Any) -> None:
                take_sample(delta.cpu_energy * _JOULES_PER_KWH, delta.ram_energy * _JOULES_PER_KWH)

        # Its own estimate spreads a whole socket's rating over a virtual machine's few cores.
        stated_watts = self._meter.stated_watts * (os.cpu_count() or 1)
        # Whatever could reach another host or write a file is set here, because arguments win
        # over CODECARBON_* variables and .codecarbon.config.
        return OfflineEmissionsTracker(
            output_methods=[],
            output_handlers=[Sink()],
            emissions_endpoint="",
            electricitymaps_api_token="",
            use_national_grid_eso_api=False,
            live_output_file=None,
            allow_multiple_runs=True,
            force_carbon_intensity_g_co2e_kwh=self._meter.grid_g_per_kwh,
            measure_power_secs=_SAMPLE_S,
            api_call_interval=1,
            tracking_mode="process",
            force_cpu_power=None if self._is_measured else stated_watts,
        )

    def _take_sample(self, cpu_joules: float, ram_joules: float) -> None:
        seconds = time.monotonic() - self._last_s
        busy_s = _busy_s() - self._last_busy_s
        self._last_s += seconds
        self._last_busy_s += busy_s
        if self._is_measured and seconds > _SAMPLE_S / 2:  # a tracker's last sample is cut short
            self._meter.observe(cpu_joules, seconds, busy_s)
        self._report(max(0, cpu_joules), ram_joules)


def _busy_s() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.system + getattr(times, "nice", 0))
