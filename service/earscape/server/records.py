"""The account of one request or stream: its metrics, and its line in the log."""

import asyncio
import logging
import os
import re
import time
from collections import Counter
from collections.abc import Iterable
from types import TracebackType
from typing import Self

from earscape.errors import EarscapeError
from earscape.observability.energy import JOULES_PER_WH, Usage
from earscape.observability.metrics import Metrics
from earscape.tasks.results import Result

_log = logging.getLogger("earscape")


def request_id(offered: str | None) -> str:
    """Return the caller's id if it is plain enough for a log and a header, or else a new one."""
    return (
        offered
        if offered and re.fullmatch(r"[\w.-]{1,64}", offered, re.ASCII)
        else os.urandom(8).hex()
    )


class RequestRecord:
    """A context that counts and logs how it ended. No audio or result goes into the log."""

    def __init__(self, metrics: Metrics, protocol: str, task: str, request_id: str) -> None:
        self._metrics, self._protocol, self._request_id = metrics, protocol, request_id
        self.task, self.model = task, "none"
        self.live = False
        self._audio_s = self._energy_wh = 0.0

    def __enter__(self) -> Self:
        self._started = time.perf_counter()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        seconds = time.perf_counter() - self._started
        code = "ok" if error is None else _code(error)
        self._metrics.requests(*self._by, code).inc()
        if error is None and not self.live:
            self._metrics.duration(*self._by).observe(seconds)
        fields = {
            "request_id": self._request_id,
            **dict(zip(("task", "model", "protocol"), self._by, strict=True)),
            "code": code,
            "seconds": round(seconds, 4),
            "audio_s": round(self._audio_s, 3),
            "energy_wh": self._energy_wh,
        }
        failed = code == "internal_error"
        _log.log(
            logging.ERROR if failed else logging.INFO,
            "stream" if self.live else "request",
            extra={"fields": fields},
            exc_info=error if failed else None,
        )

    def answered(self, result: Result) -> None:
        """Count a whole result."""
        self.model = f"{result.model.name}:{result.model.version}"
        self.charge(result.duration_s, result.usage)
        self.predicted(result.predictions())

    def charge(self, audio_s: float, usage: Usage) -> None:
        """Count some audio and its cost."""
        self._audio_s, self._energy_wh = self._audio_s + audio_s, self._energy_wh + usage.energy_wh
        self._metrics.audio(*self._by).inc(audio_s)
        self._metrics.energy(*self._by).inc(usage.energy_wh * JOULES_PER_WH)
        self._metrics.carbon(*self._by).inc(usage.co2_g)

    def predicted(self, labels: Iterable[str]) -> None:
        """Count labels of the model's."""
        for label, count in Counter(labels).items():
            self._metrics.predictions(self.task, self.model, label).inc(count)

    @property
    def _by(self) -> tuple[str, str, str]:
        return self.task, self.model, self._protocol


def _code(error: BaseException) -> str:
    if isinstance(error, EarscapeError):
        return error.code
    return "cancelled" if isinstance(error, asyncio.CancelledError) else "internal_error"
