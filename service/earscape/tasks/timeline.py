"""Scenes over time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean
from typing import Annotated

from pydantic import Field

from earscape.models.manifest import Manifest
from earscape.models.windows import Scored
from earscape.options import TimelineOptions
from earscape.tasks.results import ClockTime, Heard, Result
from earscape.tasks.smoothing import smoother
from earscape.tasks.summary import Summary, summarise

# Noise gates leave digital silence between sentences. Only a longer run is a dead microphone.
_LONGEST_PAUSE_S = 2.5


@dataclass(slots=True)
class Span:
    """A window, or a segment of merged windows."""

    start_s: float
    end_s: float
    label: str
    confidence: float
    program: Annotated[str | None, Field(description="The hearing program to suggest.")]
    silent: Annotated[bool, Field(description="Digital silence: nothing was heard.")]
    start_time: ClockTime = None
    end_time: ClockTime = None


class TimelineResult(Result):
    """The scenes of a recording over time."""

    summary: Summary
    segments: list[Span] = Field(
        description="End to end. `steady` dates each change back to where it began."
    )
    windows: list[Span] = Field(description="One for each hop, as a live device would decide.")


class TimelineTask:
    """Decides a label for each window, and merges the windows into segments."""

    def __init__(self, manifest: Manifest, options: TimelineOptions) -> None:
        self._manifest = manifest
        self._hop_s, self._window_s = manifest.hop_s, manifest.window_s
        self._pause_windows = math.floor((_LONGEST_PAUSE_S - self._window_s) / self._hop_s) + 1
        self._smoother = smoother(manifest, options)
        self._label = self._silence = manifest.silence_index
        self._silent_run = 0
        self._windows: list[Span] = []
        self._in_hindsight: list[int] = []  # each window's label, with changes dated back

    def push(self, windows: Scored) -> None:
        """Decide more windows."""
        decisions = iter(self._smoother.push(windows.scores[~windows.silent]))
        for silent in windows.silent.tolist():
            self._silent_run = self._silent_run + 1 if silent else 0
            if not silent:
                self._label, confidence, hindsight = next(decisions)
                if hindsight:
                    self._in_hindsight[-hindsight:] = [self._label] * hindsight
            else:
                dead = self._silent_run > self._pause_windows
                self._label, confidence = self._silence if dead else self._label, 0.0
            self._in_hindsight.append(self._label)
            label = self._manifest.labels[self._label]
            start_s = round(len(self._windows) * self._hop_s, 3)
            end_s = round(start_s + self._window_s, 3)
            self._windows.append(
                Span(start_s, end_s, label.name, round(confidence, 4), label.program, silent)
            )

    def finish(self, heard: Heard) -> TimelineResult:
        """Return the result."""
        duration_s = heard.shared["duration_s"]
        self._windows[-1].end_s = min(self._windows[-1].end_s, duration_s)
        segments = list(self._segments())
        for segment, following in zip(segments, [*segments[1:], None], strict=True):
            segment.end_s = following.start_s if following else duration_s
        heard.add_clock_times([*self._windows, *segments])
        summary = summarise(segments, self._hop_s)
        return TimelineResult(
            summary=summary, segments=segments, windows=self._windows, **heard.shared
        )

    def _segments(self) -> Iterator[Span]:
        """Yield segments, each of which will end where the next begins."""
        pairs = zip(self._in_hindsight, self._dead(), strict=True)
        keys = ((self._silence if dead else index, dead) for index, dead in pairs)
        start = 0
        for (index, dead), run in groupby(keys):
            label, end = self._manifest.labels[index], start + len(list(run))
            windows = self._windows[start:end]
            agreeing = [w.confidence for w in windows if w.label == label.name and not w.silent]
            confidence = round(fmean(agreeing), 4) if agreeing and not dead else 0.0
            yield Span(windows[0].start_s, 0, label.name, confidence, label.program, dead)
            start = end

    def _dead(self) -> Iterator[bool]:
        """Yield whether each window starts while the microphone is dead."""
        dead_until_s = 0.0
        for silent, group in groupby(self._windows, lambda window: window.silent):
            run = list(group)
            if silent and (len(run) > self._pause_windows or len(run) == len(self._windows)):
                dead_until_s = run[-1].end_s
            yield from (window.start_s < dead_until_s for window in run)
