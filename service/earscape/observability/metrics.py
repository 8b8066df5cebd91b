"""Prometheus metrics. Every label's values are ours or a manifest's, never a caller's text."""

from collections.abc import Callable, Iterable
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from earscape.models.catalogue import Catalogue

_BY = ("task", "model", "protocol")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)


class Metrics:
    """The metrics of one process."""

    def __init__(self, catalogue: Callable[[], Catalogue]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        registry.register(_Models(catalogue))

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"earscape_{name}", meaning, labels, registry=registry)

        def counters(name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
            return cache(counter(name, meaning, *labels).labels)  # finding one costs more than inc

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"earscape_{name}", meaning, registry=registry)

        duration = Histogram(
            "earscape_request_duration_seconds",
            "Time to answer a request, its upload included. Streams are left out.",
            _BY,
            registry=registry,
            buckets=_SECONDS,
        )
        self.duration = cache(duration.labels)
        self.requests = counters("requests", "Requests and streams that ended.", *_BY, "code")
        self.audio = counters("audio_seconds", "Audio that was analysed.", *_BY)
        self.energy = counters("energy_joules", "Energy charged to requests and streams.", *_BY)
        self.carbon = counters("co2_grams", "Carbon charged to requests and streams.", *_BY)
        self.predictions = counters("predictions", "Labels in answers.", "task", "model", "label")
        self.process_energy = counter(
            "process_energy_joules", "All energy that the sampler saw, idle included.", "component"
        )
        self.process_carbon = counter("process_co2_grams", "The carbon of all that energy.")
        self.queue_depth = gauge("queue_depth", "Requests that are uploading or waiting.")
        self.open_streams = gauge("open_streams", "Live streams.")


class _Models(Collector):
    def __init__(self, catalogue: Callable[[], Catalogue]) -> None:
        self._catalogue = catalogue

    def collect(self) -> Iterable[GaugeMetricFamily]:
        family = GaugeMetricFamily(
            "earscape_model_loaded", "1 for a sound model, 0 for a damaged one.", labels=["model"]
        )
        # A user's folder comes first, and hides a bundled one of the same name and version.
        models = {f"{m.name}:{m.version}": m.status for m in reversed(self._catalogue().models)}
        for name, status in models.items():
            family.add_metric([name], status == "ready")
        return [family]
