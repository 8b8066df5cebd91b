"""The chainsaws in a whole recording."""

from earscape.models.manifest import ChainsawManifest
from earscape.models.scored import AudioInfo, Scored
from earscape.tasks.base import Findings
from earscape.tasks.chainsaw.events import SawTracker, saw_windows
from earscape.tasks.chainsaw.options import ChainsawOptions
from earscape.tasks.chainsaw.results import SawEvent, SawWindow, review_order


class SawAnalyser:
    """Keeps every window and event of a recording."""

    def __init__(self, manifest: ChainsawManifest, options: ChainsawOptions) -> None:
        self._labels = manifest.label_names
        self._windows: list[SawWindow] = []
        self._events: list[SawEvent] = []
        self._tracker = SawTracker(manifest.events, options.threshold, self._events.append)

    def push(self, scored: Scored) -> None:
        """Take more windows."""
        for window in saw_windows(scored):
            self._tracker.push(window)
            self._windows.append(window)

    def finish(self, audio: AudioInfo) -> Findings:
        """Return the fields of a `ChainsawResult`."""
        self._tracker.finish()
        ranked = sorted(self._events, key=lambda e: review_order(e.probability, e.start_s, e.end_s))
        for rank, event in enumerate(ranked, 1):
            event.rank = rank
        return {
            "detected": bool(self._events),
            "label": self._labels[0 if self._events else 1],
            "probability": self._tracker.highest,
            "threshold": self._tracker.threshold,
            "events": self._events,
            "windows": self._windows,
        }
