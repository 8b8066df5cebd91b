"""Deciding a stream that was cut into files, so that no answer depends on the cuts."""

import math
from abc import ABC, abstractmethod
from collections import deque
from typing import NamedTuple, TypeVar

from earscape.models.scored import AudioInfo, Scored
from earscape.tasks.base import Findings
from earscape.tasks.clock import Timed

_T = TypeVar("_T", bound=Timed)


class Part(NamedTuple):
    """One file's place in a stream."""

    start_s: float
    duration_s: float
    last: bool

    @property
    def until_s(self) -> float:
        """The time from which things belong to later files."""
        return math.inf if self.last else round(self.start_s + self.duration_s, 3)

    def take(self, spans: deque[_T]) -> list[_T]:
        """Remove the spans that start in this file, and return them with times within it."""
        until_s = self.until_s
        taken = []
        while spans and spans[0].start_s < until_s:
            taken.append(spans.popleft())
        if self.start_s:
            for span in taken:
                span.start_s = max(0.0, round(span.start_s - self.start_s, 3))
                span.end_s = round(span.end_s - self.start_s, 3)
        return taken


class SourceAnalyser(ABC):
    """An analyser that hands out each file's findings as soon as later audio cannot change them.

    A segment or an event goes to the file in which it starts, and may end in a later one.
    """

    @abstractmethod
    def push(self, scored: Scored) -> None:
        """Take the next windows."""

    @property
    @abstractmethod
    def settled_s(self) -> float:
        """The time before which all is decided."""

    @abstractmethod
    def close(self, end_s: float) -> None:
        """Decide the rest, now that the stream has ended."""

    @abstractmethod
    def take(self, part: Part) -> Findings:
        """Return the next file's findings, and forget them. It must be settled, or closed."""

    def finish(self, audio: AudioInfo) -> Findings:
        """Return the findings of a stream that was one file."""
        self.close(audio.duration_s)
        return self.take(Part(0, audio.duration_s, last=True))
