"""The account of one request or stream: its metrics, its trace, and its line in the log."""

import asyncio
import logging
import os
import re
import time
import traceback
from collections import Counter
from collections.abc import Iterable
from types import TracebackType
from typing import Self

from earscape.errors import ClientLeftError, EarscapeError
from earscape.observability.energy import JOULES_PER_WH, Usage
from earscape.observability.metrics import Metrics
from earscape.observability.traces import Trace
from earscape.server.keys import NO_KEY
from earscape.tasks.results import UNKNOWN, Result

OK = "ok"
INTERNAL_ERROR = "internal_error"
NO_MODEL = "none"

_log = logging.getLogger("earscape")


def request_id(offered: str | None) -> str:
    """Return the caller's id if it is plain enough for a log and a header, or else a new one."""
    if offered and re.fullmatch(r"[\w.-]{1,64}", offered, re.ASCII):
        return offered
    return os.urandom(8).hex()


class RequestRecord:
    """A context that counts and logs how it ended. No audio or result goes into the log.

    Attributes:
        task: The route's name, or `live_` and a stream's task.
        model: `name:version`, once it is known.
        key: The name of the caller's key.
        live: Whether this is a stream.
        messages: How many a stream had carried when it was last charged.
    """

    def __init__(
        self,
        metrics: Metrics,
        protocol: str,
        task: str,
        request_id: str,
        trace: Trace | None = None,
    ) -> None:
        self.task = task
        self.model = NO_MODEL
        self.key = NO_KEY
        self.live = False
        self.trace = trace
        self.audio_s = 0.0
        self.cpu_s = 0.0
        self.messages = 0
        self._energy_wh = 0.0
        self._metrics = metrics
        self._protocol = protocol
        self._request_id = request_id

    def __enter__(self) -> Self:
        self._started_s = time.perf_counter()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        seconds = time.perf_counter() - self._started_s
        code = _code(error)
        self._metrics.requests(*self._labels, code).inc()
        self._metrics.key_requests(self.key).inc()
        if code == OK and not self.live:
            self._metrics.duration(*self._labels).observe(seconds)
        fields: dict[str, str | float] = {
            "request_id": self._request_id,
            "task": self.task,
            "model": self.model,
            "protocol": self._protocol,
            "key": self.key,
            "code": code,
            "seconds": round(seconds, 4),
            "audio_s": round(self.audio_s, 3),
            "energy_wh": self._energy_wh,
        }
        failed = code == INTERNAL_ERROR
        _log.log(
            logging.ERROR if failed else logging.INFO,
            "stream" if self.live else "request",
            extra={"fields": fields},
            exc_info=error if failed else None,
        )
        if self.trace:
            attributes = {f"earscape.{name}": value for name, value in fields.items()}
            self.trace.end(self.task, attributes, failed=failed)
        _release_frames(error)

    def mark(self, step: str) -> None:
        """End a step of the trace, if there is one."""
        if self.trace:
            self.trace.mark(step)

    def count_result(self, result: Result) -> None:
        """Count a whole result."""
        self.model = f"{result.model.name}:{result.model.version}"
        self.charge(result.duration_s, result.usage)
        labelled = (s for s in result.stretches() if s.label not in {None, UNKNOWN})
        self.count_predictions(result.predictions(), (s.confidence for s in labelled))

    def charge(self, audio_s: float, usage: Usage) -> None:
        """Count some audio and its cost."""
        self.audio_s += audio_s
        self.cpu_s += usage.cpu_s
        self._energy_wh += usage.energy_wh
        joules = usage.energy_wh * JOULES_PER_WH
        self._metrics.audio(*self._labels).inc(audio_s)
        self._metrics.energy(*self._labels).inc(joules)
        self._metrics.carbon(*self._labels).inc(usage.co2_g)
        self._metrics.key_audio(self.key).inc(audio_s)
        self._metrics.key_energy(self.key).inc(joules)

    def count_predictions(self, labels: Iterable[str], confidences: Iterable[float]) -> None:
        """Count labels that the model decided on, and how sure it was."""
        for label, count in Counter(labels).items():
            self._metrics.predictions(self.task, self.model, label).inc(count)
        histogram = self._metrics.confidence(self.task, self.model)
        for confidence in confidences:
            histogram.observe(confidence)

    @property
    def _labels(self) -> tuple[str, str, str]:
        return self.task, self.model, self._protocol


def _release_frames(error: BaseException | None) -> None:
    """Free the audio in a failed call's frames now. Errors end up in cycles, which linger."""
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _code(error: BaseException | None) -> str:
    if error is None:
        return OK
    if isinstance(error, EarscapeError):
        return error.code
    return ClientLeftError.code if isinstance(error, asyncio.CancelledError) else INTERNAL_ERROR
