"""OpenTelemetry traces, which are off unless the standard variables say where they go."""

import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from earscape.io.stages import StageTimes

if TYPE_CHECKING:
    from earscape.observability.spans import SpanWriter


class Trace:
    """The times of one request. Its spans are made from them once it has ended.

    Attributes:
        headers: The caller's, for `traceparent`.
        marks: Each finished step, with the Unix nanosecond of its end.
        stages: The parts of the step `analyse`.
    """

    def __init__(self, writer: "SpanWriter", headers: Mapping[str, str]) -> None:
        self.headers = headers
        self.start_ns = time.time_ns()
        self.marks: list[tuple[str, int]] = []
        self.stages = StageTimes()
        self._writer = writer

    def mark(self, step: str) -> None:
        """End a step, which began where the last one ended."""
        self.marks.append((step, time.time_ns()))

    def end(self, name: str, attributes: Mapping[str, str | float], *, failed: bool) -> None:
        """Hand the spans over for export."""
        self._writer.write(self, name, attributes, failed=failed)


class Tracer:
    """Starts traces, if they are on.

    Raises:
        InvalidOptionError: The variables name an exporter or a protocol that is not installed.
    """

    def __init__(self) -> None:
        self._writer: SpanWriter | None = None
        if exporters := _chosen_exporters():
            from earscape.observability import spans  # noqa: PLC0415 (slow to load)

            self._writer = spans.SpanWriter(exporters)

    def start(self, headers: Mapping[str, str]) -> Trace | None:
        """Return a request's trace, or None if tracing is off."""
        return Trace(self._writer, headers) if self._writer else None

    def close(self) -> None:
        """Export the spans that are waiting."""
        if self._writer:
            self._writer.close()


def _chosen_exporters() -> set[str]:
    variables = os.environ
    if variables.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return set()
    has_endpoint = any(variables.get(f"OTEL_EXPORTER_OTLP_{x}ENDPOINT") for x in ("", "TRACES_"))
    names = variables.get("OTEL_TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    return {name.strip().lower() for name in names.split(",")} - {"none"}
