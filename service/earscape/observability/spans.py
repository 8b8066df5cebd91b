"""From a request's times to OpenTelemetry's spans. They hold no audio, result or error message."""

import os
from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points, version

from opentelemetry import propagate
from opentelemetry.context import Context
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter
from opentelemetry.trace import SpanKind, StatusCode, set_span_in_context

from earscape.errors import InvalidOptionError
from earscape.observability.traces import Trace

ANALYSE = "analyse"
_OTLP_EXPORTERS = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}


class SpanWriter:
    """Exports spans in the background, as the `OTEL_*` variables say."""

    def __init__(self, exporters: Iterable[str]) -> None:
        ours = {"service.name": "earscape", "service.version": version("earscape")}
        resource = Resource.create(ours).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        for name in exporters:
            self._provider.add_span_processor(BatchSpanProcessor(_exporter(name)))
        self._tracer = self._provider.get_tracer("earscape")

    def write(
        self, trace: Trace, name: str, attributes: Mapping[str, str | float], *, failed: bool
    ) -> None:
        """Make a server span under the caller's, with a child for each step."""
        caller = propagate.extract(trace.headers, Context())
        root = self._tracer.start_span(
            name, caller, SpanKind.SERVER, attributes, start_time=trace.start_ns
        )
        if failed:
            root.set_status(StatusCode.ERROR)
        start_ns = trace.start_ns
        for step, end_ns in trace.marks:
            parent = self._add(step, set_span_in_context(root), start_ns, end_ns)
            if step == ANALYSE:
                # The stages take turns on each block, so their totals are laid end to end.
                for stage, seconds in reversed(trace.stages.seconds.items()):
                    self._add(stage, parent, start_ns, start_ns + round(seconds * 1e9))
                    start_ns += round(seconds * 1e9)
            start_ns = end_ns
        root.end()

    def close(self) -> None:
        """Export the spans that are waiting."""
        self._provider.shutdown()

    def _add(self, name: str, parent: Context, start_ns: int, end_ns: int) -> Context:
        span = self._tracer.start_span(name, parent, start_time=start_ns)
        span.end(end_ns)
        return set_span_in_context(span)


def _exporter(name: str) -> SpanExporter:
    if name == "otlp":
        protocol = (
            os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL")
            or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
            or "http/protobuf"
        )
        name = _OTLP_EXPORTERS.get(protocol.strip(), protocol)
    for installed in entry_points(group="opentelemetry_traces_exporter", name=name):
        exporter: SpanExporter = installed.load()()
        return exporter
    raise InvalidOptionError(
        f"Traces cannot be exported as {name!r}; use otlp, over http/protobuf or grpc, or console."
    )
