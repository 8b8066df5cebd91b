"""The time of each stage of an analysis, for traces.

Decoding, features and the model take turns on each block of audio, so a stage has a total and no
single start or end. Nothing is timed unless `current_stages` is set.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_T = TypeVar("_T")


class StageTimes:
    """Seconds by stage. Time in a nested stage counts for that stage alone."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._stack: list[str] = []
        self._since_s = 0.0

    @contextmanager
    def running(self, stage: str) -> Iterator[None]:
        """Count the time of a block for a stage."""
        self._charge()
        self._stack.append(stage)
        try:
            yield
        finally:
            self._charge()
            self._stack.pop()

    def _charge(self) -> None:
        now_s = time.perf_counter()
        if self._stack:
            self.seconds[self._stack[-1]] += now_s - self._since_s
        self._since_s = now_s


current_stages: ContextVar[StageTimes | None] = ContextVar("current_stages", default=None)
"""Set by the server for a request that is traced."""


def timed(stage: str, items: Iterable[_T]) -> Iterable[_T]:
    """Pass items on, counting the time that producing them takes for a stage."""
    times = current_stages.get()
    return items if times is None else _timed(times, stage, iter(items))


def _timed(times: StageTimes, stage: str, items: Iterator[_T]) -> Iterator[_T]:
    while True:
        with times.running(stage):
            try:
                item = next(items)
            except StopIteration:
                return
        yield item
