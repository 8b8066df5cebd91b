"""Windows to segments."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from earscape.models.manifest import SceneManifest
from earscape.tasks.summary import Tally
from earscape.tasks.timeline.measures import MeanSnr, decibels
from earscape.tasks.timeline.programs import ProgramTable
from earscape.tasks.timeline.results import Span


class Exposure(NamedTuple):
    """A window's own share of the sound. Its whole level would reach into the next segment."""

    power: float
    seconds: float


@dataclass(slots=True)
class _OpenSegment:
    """The sums over a segment's windows so far."""

    start_s: float
    label: int
    dead: bool
    unknown: bool
    windows: int = 0
    agreeing: int = 0  # the audible windows that had its label at once
    confidence: float = 0  # of those
    energy: float = 0
    seconds: float = 0
    speech: float = 0
    snr: MeanSnr = field(default_factory=MeanSnr)


class SegmentMerger:
    """Joins windows of one label and one kind. A segment ends where the next begins."""

    def __init__(
        self, manifest: SceneManifest, programs: ProgramTable, on_segment: Callable[[Span], None]
    ) -> None:
        self.tally = Tally()
        self._names = manifest.label_names
        self._programs = programs
        self._on_segment = on_segment
        self._open: _OpenSegment | None = None

    @property
    def in_unknown(self) -> bool:
        """Whether the open segment is an unknown sound."""
        return self._open is not None and self._open.unknown

    def add(
        self, window: Span, label: int, exposure: Exposure, *, dead: bool, unknown: bool
    ) -> None:
        """Take the next window, with what it turned out to be."""
        sums = self._open
        if sums is None or (sums.label, sums.dead, sums.unknown) != (label, dead, unknown):
            self.close(window.start_s)
            sums = _OpenSegment(window.start_s, label, dead, unknown)
            self._open = sums
        if window.label == self._names[label] and not (window.silent or dead):
            sums.confidence += window.confidence
            sums.agreeing += 1
        sums.windows += 1
        sums.energy += exposure.power * exposure.seconds
        sums.seconds += exposure.seconds
        sums.speech += window.speech_probability or 0
        sums.snr.add(window.snr_db, window.speech_probability or 0)

    def close(self, end_s: float) -> None:
        """End the open segment, if there is one."""
        if sums := self._open:
            level_dba = decibels(sums.energy / sums.seconds)
            segment = Span(
                sums.start_s,
                end_s,
                self._names[sums.label],
                confidence=round(sums.confidence / (sums.agreeing or 1), 4),
                program=self._programs.program(sums.label, level_dba),
                silent=sums.dead,
                unknown=sums.unknown,
                level_dba=level_dba,
                speech_probability=round(sums.speech / sums.windows, 4),
                snr_db=sums.snr.db,
            )
            self.tally.add(segment.counted_as, end_s - segment.start_s)
            self._on_segment(segment)
        self._open = None
