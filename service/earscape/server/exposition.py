"""What `/metrics` shows: the sum over all of the server's processes."""

import os
from collections.abc import Iterator
from contextlib import suppress

import psutil
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from earscape.engine import Engine
from earscape.observability.energy import JOULES_PER_WH
from earscape.observability.metrics import Metrics
from earscape.server.scoreboard import Count, Scoreboard


class Exposition(Collector):
    """Collects the counters, the scoreboard, the models and the processes' own resources."""

    def __init__(self, metrics: Metrics, board: Scoreboard, engine: Engine, processes: int) -> None:
        self._counters: Collector = metrics.registry
        if processes > 1:
            self._counters = MultiProcessCollector(None)  # type: ignore[no-untyped-call]
        self._board = board
        self._engine = engine

    def collect(self) -> Iterator[Metric]:
        """Yield every metric."""
        yield from self._counters.collect()
        yield from self._load()
        yield from self._energy()
        yield from self._models()
        yield from self._resources()

    def _load(self) -> Iterator[Metric]:
        total = self._board.total
        waiting = max(0, total(Count.REQUESTS) - total(Count.BUSY_THREADS))
        serving = sum(ticks > 0 for ticks in self._board.column(Count.TICKS))
        for name, meaning, value in (
            ("queue_depth", "Requests that are uploading, waiting or being read.", waiting),
            ("open_streams", "Live streams.", total(Count.STREAMS)),
            ("bytes_in_flight", "Memory that calls hold.", total(Count.HELD_BYTES)),
            ("disk_bytes_in_flight", "Temporary disk that uploads hold.", total(Count.DISK_BYTES)),
            ("processes", "Processes that serve.", serving),
        ):
            yield GaugeMetricFamily(f"earscape_{name}", meaning, value)

    def _energy(self) -> Iterator[Metric]:
        cpu_joules = self._board.total(Count.CPU_JOULES)
        ram_joules = self._board.total(Count.RAM_JOULES)
        energy = CounterMetricFamily(
            "earscape_process_energy_joules",
            "All energy that the sampler saw, idle included.",
            labels=["component"],
        )
        energy.add_metric(["cpu"], cpu_joules)
        energy.add_metric(["ram"], ram_joules)
        yield energy
        kwh = (cpu_joules + ram_joules) / JOULES_PER_WH / 1000
        grams = kwh * self._engine.meter.grid_g_per_kwh
        yield CounterMetricFamily("earscape_process_co2_grams", "That energy's carbon.", grams)

    def _models(self) -> Iterator[Metric]:
        loaded = GaugeMetricFamily(
            "earscape_model_loaded", "1 for a valid model, 0 for a damaged one.", labels=["model"]
        )
        default = GaugeMetricFamily(
            "earscape_model_default", "1 if the name alone means this version.", labels=["model"]
        )
        # A user's folder comes first, and hides a bundled one of the same name and version.
        models = {f"{m.name}:{m.version}": m for m in reversed(self._engine.models().models)}
        for name, model in models.items():
            loaded.add_metric([name], model.status == "ready")
            default.add_metric([name], model.default)
        yield loaded
        yield default

    def _resources(self) -> Iterator[Metric]:
        pids = [int(pid) for pid in self._board.column(Count.PID) if pid]
        cpu_s = 0.0
        resident_bytes = 0
        descriptors = 0
        started_s = []
        for pid in pids:
            with suppress(psutil.Error):  # it has just ended
                process = psutil.Process(pid)
                times = process.cpu_times()
                cpu_s += times.user + times.system + times.children_user + times.children_system
                resident_bytes += process.memory_info().rss
                descriptors += process.num_fds() if os.name == "posix" else 0
                started_s.append(process.create_time())
        yield CounterMetricFamily("process_cpu_seconds", "Processor time.", cpu_s)
        yield GaugeMetricFamily("process_resident_memory_bytes", "Memory.", resident_bytes)
        yield GaugeMetricFamily("process_open_fds", "Open file descriptors.", descriptors)
        yield GaugeMetricFamily("process_start_time_seconds", "In Unix time.", min(started_s))
