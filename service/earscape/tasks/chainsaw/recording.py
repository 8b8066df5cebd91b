"""The chainsaws in a whole recording, in one file or in many."""

from collections import deque

from earscape.models.manifest import ChainsawManifest
from earscape.models.scored import Scored
from earscape.tasks.base import Findings
from earscape.tasks.chainsaw.events import SawTracker, saw_windows
from earscape.tasks.chainsaw.options import ChainsawOptions
from earscape.tasks.chainsaw.results import SawEvent, SawWindow, review_order
from earscape.tasks.sources import Part, SourceAnalyser


class SawAnalyser(SourceAnalyser):
    """Keeps windows and events until their file is taken."""

    def __init__(self, manifest: ChainsawManifest, options: ChainsawOptions) -> None:
        self._labels = manifest.label_names
        self._windows: deque[SawWindow] = deque(maxlen=None if options.windows else 0)
        self._events: deque[SawEvent] = deque()
        self._sustained: deque[tuple[float, float]] = deque()  # each window's start, and its score
        self._tracker = SawTracker(manifest.events, options.threshold, self._events.append)
        self._look_back_s = manifest.events.windows * manifest.hop_s
        self._latest_s = 0.0

    def push(self, scored: Scored) -> None:
        """Take more windows."""
        for window in saw_windows(scored):
            self._tracker.push(window)
            self._windows.append(window)
            self._latest_s = window.start_s
            self._sustained.append((window.start_s, self._tracker.sustained))

    @property
    def settled_s(self) -> float:
        """The time before which no event is open, and none can yet begin."""
        reach_s = self._latest_s - self._look_back_s
        return min(reach_s, self._tracker.event.start_s) if self._tracker.event else reach_s

    def close(self, end_s: float) -> None:
        """Complete the last event."""
        self._tracker.finish()
        self._sustained.append((self._latest_s, self._tracker.sustained))

    def take(self, part: Part) -> Findings:
        """Return the fields of a `ChainsawResult`."""
        events = part.take(self._events)
        ranked = sorted(events, key=lambda e: review_order(e.probability, e.start_s, e.end_s))
        for rank, event in enumerate(ranked, 1):
            event.rank = rank
        scores = [event.probability for event in events]
        until_s = part.until_s
        while self._sustained and self._sustained[0][0] < until_s:
            scores.append(self._sustained.popleft()[1])
        return {
            "detected": bool(events),
            "label": self._labels[0 if events else 1],
            "probability": max(scores, default=0.0),
            "threshold": self._tracker.threshold,
            "events": events,
            "windows": part.take(self._windows),
        }
