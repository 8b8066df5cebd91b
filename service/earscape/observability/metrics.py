"""Prometheus metrics. A label's values are ours, a manifest's or a key's name, never a caller's."""

from collections.abc import Callable
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics

_BY = ("task", "model", "protocol")
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_LAG_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5)
_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99)


class Metrics:
    """The counters and histograms of one process. Each attribute returns a series by its labels."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        counter = self._counter
        self.requests = counter("requests", "Requests and streams that ended.", *_BY, "code")
        self.audio = counter("audio_seconds", "Audio that was analysed.", *_BY)
        self.energy = counter("energy_joules", "Energy charged to requests and streams.", *_BY)
        self.carbon = counter("co2_grams", "Carbon charged to requests and streams.", *_BY)
        self.predictions = counter("predictions", "Labels in answers.", "task", "model", "label")
        self.key_requests = counter("key_requests", "Requests and streams that ended.", "key")
        self.key_audio = counter("key_audio_seconds", "Audio that was analysed.", "key")
        self.key_energy = counter("key_energy_joules", "Energy that was charged.", "key")
        self.duration = self._histogram(
            "request_duration_seconds",
            "Time to answer a request, its upload included. Streams are left out.",
            _SECONDS,
            *_BY,
        )
        self.confidence = self._histogram(
            "confidence", "The confidence of labels in answers.", _SHARES, "task", "model"
        )
        self.stream_lag = self._histogram(
            "stream_lag_seconds",
            "How long a stream's audio waited for its answer.",
            _LAG_SECONDS,
            "task",
            "model",
        )
        self.agreement = self._histogram(
            "shadow_agreement",
            "The share of a recording on which a shadow agreed with the model that answered.",
            (0.5, 0.9, 0.99),
            "task",
            "model",
        )

    # Finding a series costs more than counting, hence the caches.

    def _counter(self, name: str, meaning: str, *labels: str) -> Callable[..., Counter]:
        return cache(Counter(f"earscape_{name}", meaning, labels, registry=self.registry).labels)

    def _histogram(
        self, name: str, meaning: str, buckets: tuple[float, ...], *labels: str
    ) -> Callable[..., Histogram]:
        family = Histogram(
            f"earscape_{name}", meaning, labels, registry=self.registry, buckets=buckets
        )
        return cache(family.labels)
