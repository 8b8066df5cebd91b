"""The one CodeCarbon tracker of a process."""

import logging
import os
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
    """Feeds a meter, and reports each sample's joules by component. It starts in the background."""

    def __init__(
        self, meter: EnergyMeter, report: Callable[[str, float], None] = lambda *_: None
    ) -> None:
        super().__init__(name="earscape-energy", daemon=True)
        self._meter, self._report = meter, report
        self._stopping = Event()

    def stop(self) -> None:
        """Stop sampling."""
        self._stopping.set()

    def run(self) -> None:
        """Sample until stopped."""
        try:
            while not self._stopping.is_set():
                tracker = self._tracker()
                tracker.start()
                self._stopping.wait(_RENEWAL_S)
                tracker.stop()
        except Exception:  # noqa: BLE001 (the service is worth more than its metering)
            _log.exception("The energy sampler failed; energy is estimated from now on.")

    def _tracker(self) -> Any:
        from codecarbon import OfflineEmissionsTracker  # noqa: PLC0415 (slow to load)
        from codecarbon.core import resource_tracker  # noqa: PLC0415
        from codecarbon.core.cpu import is_rapl_available  # noqa: PLC0415
        from codecarbon.output_methods.base_output import BaseOutput  # noqa: PLC0415

        logging.getLogger("codecarbon").disabled = True
        # It would load pandas, which takes 60 MB, to look up a rating that we replace below.
        resource_tracker.get_cached_tdp = lambda _: SimpleNamespace(model="unknown", tdp=None)
        measured, meter, report = is_rapl_available(), self._meter, self._report

        class Sink(BaseOutput):  # type: ignore[misc]
            at_s, busy_s = time.monotonic(), _busy_s()

            def live_out(self, _: Any, delta: Any) -> None:
                at_s, busy_s = time.monotonic(), _busy_s()
                joules = delta.cpu_energy * _JOULES_PER_KWH
                if measured and at_s - self.at_s > _SAMPLE_S / 2:
                    meter.observe(joules, at_s - self.at_s, busy_s - self.busy_s)
                self.at_s, self.busy_s = at_s, busy_s
                report("cpu", joules)
                report("ram", delta.ram_energy * _JOULES_PER_KWH)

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
            force_carbon_intensity_g_co2e_kwh=meter.grid_g_per_kwh,
            measure_power_secs=_SAMPLE_S,
            api_call_interval=1,
            tracking_mode="process",
            # Its own estimate spreads a whole socket's rating over a virtual machine's few cores.
            force_cpu_power=None if measured else meter.stated_watts * (os.cpu_count() or 1),
        )


def _busy_s() -> float:
    times = psutil.cpu_times()
    return float(times.user + times.system + getattr(times, "nice", 0))
