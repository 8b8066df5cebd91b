"""A watcher's `/metrics`."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from earscape.monitor.store.alerts import count_waiting
from earscape.monitor.store.clips import size_and_cap
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.source import Health

_PREFIX = "earscape_watch_"


class WatchCollector(Collector):
    """Reads a watcher's state when it is scraped."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def collect(self) -> Iterator[Metric]:
        """Yield every metric."""
        yield from self._of_sources()
        store = self._context.store
        with store.reading() as connection:
            waiting = count_waiting(connection)
            size, cap = size_and_cap(store, connection)
        failures = sum(target.failures for target in self._context.notifier.targets)
        yield GaugeMetricFamily(f"{_PREFIX}alerts_waiting", "Alerts not yet sent.", waiting)
        yield CounterMetricFamily(f"{_PREFIX}alert_failures", "Failed tries to send.", failures)
        yield GaugeMetricFamily(f"{_PREFIX}store_bytes", "The clips and the database.", size)
        yield GaugeMetricFamily(f"{_PREFIX}store_cap_bytes", "The size cap.", cap)
        model = GaugeMetricFamily(f"{_PREFIX}model_info", "The model in use.", labels=["model"])
        model.add_metric([self._context.model.scoring.model.reference], 1)
        yield model

    def _of_sources(self) -> list[Metric]:
        labels = ["source"]
        up = GaugeMetricFamily(f"{_PREFIX}source_up", "1 while sound arrives.", labels=labels)
        audio = CounterMetricFamily(f"{_PREFIX}audio_seconds", "Audio analysed.", labels=labels)
        events = CounterMetricFamily(f"{_PREFIX}events", "Events found.", labels=labels)
        faults = CounterMetricFamily(
            f"{_PREFIX}faults", "Failed connections and unreadable files.", labels=labels
        )
        for source in list(self._context.sources.values()):
            up.add_metric([source.name], source.health == Health.LISTENING)
            audio.add_metric([source.name], source.heard_s)
            events.add_metric([source.name], source.events)
            faults.add_metric([source.name], source.faults)
        return [up, audio, events, faults]


def create_metrics_app(context: Context) -> Starlette:
    """Return the app that serves `/metrics` and `/healthz`."""
    registry = CollectorRegistry()
    registry.register(WatchCollector(context))
    ProcessCollector(registry=registry)

    def metrics(_: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return Starlette(
        routes=[Route("/metrics", metrics), Route("/healthz", PlainTextResponse("ok"))]
    )
