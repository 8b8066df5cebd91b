"""Scenes over time."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field

from earscape.models.manifest import Label, Manifest
from earscape.models.windows import Scored
from earscape.tasks.enums import Aggregation
from earscape.tasks.options import TimelineOptions
from earscape.tasks.results import ClockTime, Heard, Result, Unknown
from earscape.tasks.smoothing import MAX_BACKDATE_WINDOWS, smoother
from earscape.tasks.summary import Summary, Tally

# Noise gates leave digital silence between sentences. Only a longer run is a dead microphone.
_LONGEST_PAUSE_S = 2.5
# A dog or a siren passes in this time. After it, the nearest scene is the better guess.
_LONGEST_HOLD_S = 15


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
    unknown: Unknown = False


class TimelineResult(Result):
    """The scenes of a recording over time."""

    summary: Summary
    segments: list[Span] = Field(
        description="End to end. `steady` dates each change back to where it began."
    )
    windows: list[Span] = Field(description="One for each hop, as a live device would decide.")

    def predictions(self) -> list[str]:
        """Return the label of each segment that was heard."""
        return [segment.label for segment in self.segments if not segment.silent]


class TimelineTask:
    """Keeps every window and segment of a recording."""

    def __init__(self, manifest: Manifest, options: TimelineOptions) -> None:
        self._windows: list[Span] = []
        self._segments: list[Span] = []
        self._tracker = SceneTracker(manifest, options, on_segment=self._segments.append)

    def push(self, windows: Scored) -> None:
        """Decide more windows."""
        self._windows += self._tracker.push(windows)

    def finish(self, heard: Heard) -> TimelineResult:
        """Return the result."""
        summary = self._tracker.finish(heard.shared["duration_s"])
        heard.add_clock_times([*self._windows, *self._segments])
        return TimelineResult(
            summary=summary, segments=self._segments, windows=self._windows, **heard.shared
        )


@dataclass(slots=True)
class _Unsettled:
    """A recent window, and what it looks like in hindsight so far."""

    window: Span
    label: int
    dead: bool


class SceneTracker:
    """Decides each window at once, and merges it into a segment once hindsight cannot change it."""

    def __init__(
        self,
        manifest: Manifest,
        options: TimelineOptions,
        last_label: int | None = None,
        on_segment: Callable[[Span], None] = lambda _: None,
    ) -> None:
        self._labels, self._hop_s = manifest.labels, manifest.hop_s
        self._pause_windows = math.floor((_LONGEST_PAUSE_S - manifest.window_s) / self._hop_s) + 1
        self._smoother = smoother(manifest, options, last_label)
        self._silence = manifest.silence_index
        self._label = self._silence if last_label is None else last_label
        self._silent_run, self._dead_until_s, self._heard = 0, 0.0, False
        self._unknown_from = manifest.unknown_threshold
        steady = options.aggregation == Aggregation.STEADY
        self._hold_windows = round(_LONGEST_HOLD_S / self._hop_s) if steady else 0
        self._holds_left = 0 if last_label is None else self._hold_windows
        self._unsettled: deque[_Unsettled] = deque()
        self._merger = _Merger(on_segment)

    def push(self, scored: Scored) -> list[Span]:
        """Return the windows, each with its label."""
        unknown = (scored.unknown >= self._unknown_from) & ~scored.silent
        held = np.fromiter(map(self._holds, unknown.tolist(), scored.silent.tolist()), bool)
        decisions = iter(self._smoother.push(scored.scores[~scored.silent & ~held]))
        windows = []
        for index, (start_s, end_s, silent) in enumerate(scored.times()):
            self._silent_run = self._silent_run + 1 if silent else 0
            confidence = 0.0
            if held[index]:
                confidence, self._heard = float(scored.scores[index, self._label]), True
            elif not silent:
                self._label, confidence, backdate_windows = next(decisions)
                self._heard = True
                for earlier in islice(reversed(self._unsettled), backdate_windows):
                    earlier.label = self._label
            elif self._silent_run > self._pause_windows:
                self._label, self._dead_until_s = self._silence, end_s
                if self._silent_run == self._pause_windows + 1:  # so it was no pause after all
                    for earlier in islice(reversed(self._unsettled), self._pause_windows):
                        earlier.dead = True
            label = self._labels[self._label]
            window = Span(start_s, end_s, label.name, round(confidence, 4), label.program, silent)
            window.unknown = bool(unknown[index])
            windows.append(window)
            self._unsettled.append(_Unsettled(window, self._label, start_s < self._dead_until_s))
            self._settle(keep=max(MAX_BACKDATE_WINDOWS, self._pause_windows))
        return windows

    def finish(self, end_s: float) -> Summary:
        """Close the last segment, and return the totals."""
        self._settle(keep=0)
        self._merger.close(end_s)
        return self._merger.tally.summary(self._hop_s)

    def _holds(self, unknown: bool, silent: bool) -> bool:
        """Whether a window leaves the label as it is, being none of the scenes."""
        if unknown and self._holds_left:
            self._holds_left -= 1
            return True
        if silent:
            self._holds_left = 0
        elif not unknown:  # a label that rests on a moment's sound is not held for long
            self._holds_left = min(self._holds_left + 4, self._hold_windows)
        return False

    def _settle(self, keep: int) -> None:
        while len(self._unsettled) > keep:
            oldest = self._unsettled.popleft()
            dead = oldest.dead or not self._heard
            self._merger.add(
                oldest.window, self._labels[self._silence if dead else oldest.label], dead
            )


class _Merger:
    """Joins windows of one label. A segment ends where the next begins."""

    def __init__(self, on_segment: Callable[[Span], None]) -> None:
        self.tally = Tally()
        self._on_segment = on_segment
        self._open: Span | None = None
        self._total, self._agreeing, self._unknown_lead = 0.0, 0, 0

    def add(self, window: Span, label: Label, dead: bool) -> None:
        if self._open is None or (self._open.label, self._open.silent) != (label.name, dead):
            self.close(window.start_s)
            self._open = Span(window.start_s, 0, label.name, 0, label.program, dead)
        self._unknown_lead += 1 if window.unknown else -1
        if window.label == label.name and not (window.silent or dead):
            self._total, self._agreeing = self._total + window.confidence, self._agreeing + 1

    def close(self, end_s: float) -> None:
        if segment := self._open:
            segment.end_s, segment.confidence = end_s, round(self._total / (self._agreeing or 1), 4)
            segment.unknown = self._unknown_lead > 0
            self.tally.add(segment.label, end_s - segment.start_s, silent=segment.silent)
            self._on_segment(segment)
        self._open, self._total, self._agreeing, self._unknown_lead = None, 0.0, 0, 0
