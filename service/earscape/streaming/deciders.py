"""Each task as a live stream needs it: windows at once, a decision with each, and totals."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from earscape.features.frames import Frames, TimedFrames, regular_times
from earscape.features.segments import Segmenter
from earscape.models.model import Model
from earscape.models.windows import Scored, WindowScorer
from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Window
from earscape.tasks.chainsaw import SawEvent, SawTracker, saw_windows
from earscape.tasks.egocentric import PlaceTracker
from earscape.tasks.smoothing import CusumSmoother
from earscape.tasks.summary import Tally
from earscape.tasks.timeline import SceneTracker

# A stream's first program waits for about 3 s of sound, so that it is seldom taken back.
_FIRST_DECISION_WINDOWS = 5


class Verdict(NamedTuple):
    """The smoothed decision, and when it began to hold."""

    label: str
    confidence: float
    start_s: float


Step = tuple[Window, Verdict | None]


class Follower(Protocol):
    """Follows one stream."""

    def push(self, frames: Frames, duration_s: float | None) -> Iterator[Step]:
        """Yield the windows that are complete. A duration comes with the last frames only."""

    def finish(self, duration_s: float) -> tuple[Verdict | None, dict[str, Any]]:
        """Return the last decision, and the fields of the summary."""


def _score(scorer: WindowScorer, frames: Frames, duration_s: float | None) -> Scored:
    scorer.add(frames)
    return scorer.take() if duration_s is None else scorer.finish(duration_s)


class SceneFollower:
    """The decision is the label of a timeline's window."""

    def __init__(self, model: Model, config: ListenConfig, last_label: int | None) -> None:
        self._offset_s = config.offset_s
        self._scorer = WindowScorer(model, config.offset_s)
        self._tracker = SceneTracker(model.manifest, config, last_label)
        self._undecided = _FIRST_DECISION_WINDOWS if last_label is None else 0
        self._verdict: Verdict | None = None

    def push(self, frames: Frames, duration_s: float | None) -> Iterator[Step]:
        """Yield the windows that are complete."""
        for window in self._tracker.push(_score(self._scorer, frames, duration_s)):
            self._verdict = Verdict(window.label, window.confidence, window.start_s)
            self._undecided -= 1
            yield window, None if self._undecided > 0 else self._verdict

    def finish(self, duration_s: float) -> tuple[Verdict | None, dict[str, Any]]:
        """Return the last decision, and the fields of the summary."""
        return self._verdict, self._tracker.finish(self._offset_s + duration_s).model_dump()


class SawFollower:
    """The decision is the first label while an event is open, and the second otherwise."""

    def __init__(self, model: Model, config: ListenConfig, last_label: int | None) -> None:
        self._saw, self._no_saw = model.manifest.label_names[:2]
        self._hop_s, self._offset_s = model.manifest.hop_s, config.offset_s
        self._scorer = WindowScorer(model, config.offset_s)
        self._tracker = SawTracker(model.manifest, config, on_event=self._count)
        if last_label == 0:
            self._tracker.event = SawEvent(config.offset_s, config.offset_s, 0)
        self._tally, self._counted_s = Tally(), config.offset_s
        self._silent_s = 0.0  # not yet counted
        self._last_event: SawEvent | None = None

    def push(self, frames: Frames, duration_s: float | None) -> Iterator[Step]:
        """Yield the windows that are complete."""
        for window in saw_windows(_score(self._scorer, frames, duration_s)):
            self._tracker.push(window)
            self._silent_s += self._hop_s * window.silent
            yield window, self._verdict(self._tracker.event) if self._tracker.judging else None

    def finish(self, duration_s: float) -> tuple[Verdict | None, dict[str, Any]]:
        """Return the last decision, and the fields of the summary."""
        before = self._last_event
        self._tracker.finish()
        verdict = self._verdict(None if self._last_event is before else self._last_event)
        self._count_quiet(self._offset_s + duration_s)
        found = {"detected": self._last_event is not None, "probability": self._tracker.highest}
        return verdict, self._tally.summary(self._hop_s).model_dump() | found

    def _verdict(self, event: SawEvent | None) -> Verdict:
        if event:
            return Verdict(self._saw, event.probability, event.start_s)
        return Verdict(self._no_saw, round(1 - self._tracker.sustained, 5), self._counted_s)

    def _count(self, event: SawEvent) -> None:
        self._count_quiet(event.start_s)
        self._tally.add(self._saw, event.end_s - event.start_s)
        self._counted_s, self._last_event = event.end_s, event

    def _count_quiet(self, until_s: float) -> None:
        silent_s = min(self._silent_s, until_s - self._counted_s)
        self._tally.add(self._no_saw, silent_s, silent=True)
        self._tally.add(self._no_saw, until_s - self._counted_s - silent_s)
        self._silent_s -= silent_s


class PlaceFollower:
    """Segments keep their own labels; the decision is steadied over them."""

    def __init__(
        self, model: Model, config: ListenConfig, last_label: int | None, detector: Model | None
    ) -> None:
        manifest = model.manifest
        self._names, self._frame_hop_s = manifest.label_names, manifest.features.frame_hop_s
        self._offset_s, self._frames = config.offset_s, 0
        self._segmenter = Segmenter(manifest.window_frames, self._frame_hop_s, config.max_gap_s)
        self._tracker = PlaceTracker(model, detector, config)
        self._steady = CusumSmoother(len(self._names), manifest.steadiness, last_label)
        self._decided = last_label is not None

    def push(self, frames: Frames, duration_s: float | None) -> Iterator[Step]:
        """Yield the segments that are complete."""
        times_s = self._offset_s + regular_times(
            self._frames, len(frames.values), self._frame_hop_s
        )
        self._frames += len(times_s)
        timed = TimedFrames(frames.values, times_s)
        cut = self._segmenter.push(timed) if duration_s is None else self._segmenter.cut([timed])
        for segment in map(self._tracker.push, cut):
            if segment.silent or (segment.unknown and self._decided):
                yield segment, None
                continue
            self._decided = True
            (decision,) = self._steady.push(np.array([[*segment.scores.values()]], np.float32))
            label, confidence = self._names[decision.label], round(decision.confidence, 5)
            yield segment, Verdict(label, confidence, segment.start_s)

    def finish(self, duration_s: float) -> tuple[Verdict | None, dict[str, Any]]:
        """Return the fields of the summary."""
        return None, self._tracker.finish(duration_s).model_dump()
