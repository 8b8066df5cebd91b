"""Scored windows to the stretches that a store keeps."""

from typing import Protocol

from earscape.models.manifest import ChainsawManifest
from earscape.models.scored import Scored
from earscape.monitor.findings import Finding
from earscape.tasks.base import StreamDecider
from earscape.tasks.chainsaw.events import SawTracker, saw_windows
from earscape.tasks.chainsaw.results import SawEvent, SawWindow
from earscape.tasks.results import UNKNOWN

_NEAR_MISS_SHARE = 0.5  # of the threshold
_SHORTEST_SCENE_S = 4
_SCENE_GAP_S = 5


class Finder(Protocol):
    """Finds the stretches of one stream, in memory that does not grow."""

    def push(self, scored: Scored) -> None:
        """Take the next windows."""

    def finish(self) -> None:
        """Close what is open."""

    def take(self) -> list[Finding]:
        """Return what has closed since the last call, and what is open."""


class EventFinder:
    """Finds a detector's events, and the near misses that half of its threshold would add."""

    def __init__(self, manifest: ChainsawManifest, threshold: float | None) -> None:
        self._label = manifest.label_names[0]
        self._closed: list[Finding] = []
        self._events = SawTracker(manifest.events, threshold, self._close_event)
        lower = self._events.threshold * _NEAR_MISS_SHARE
        self._near_misses = SawTracker(manifest.events, lower, self._close_near_miss)

    def push(self, scored: Scored) -> None:
        """Take the next windows."""
        for window in saw_windows(scored):
            self.push_window(window)

    def push_window(self, window: SawWindow) -> None:
        """Take the next window."""
        self._events.push(window)
        self._near_misses.push(window)

    def finish(self) -> None:
        """Close what is open."""
        self._events.finish()
        self._near_misses.finish()

    def take(self) -> list[Finding]:
        """Return what has closed since the last call, and what is open."""
        findings = self._closed
        self._closed = []
        if self._events.event:
            findings.append(self._finding(self._events.event, closed=False))
        if (near := self._near_misses.event) and near.probability < self._events.threshold:
            findings.append(self._finding(near, closed=False))
        return findings

    def _close_event(self, event: SawEvent) -> None:
        self._closed.append(self._finding(event, closed=True))

    def _close_near_miss(self, event: SawEvent) -> None:
        if event.probability < self._events.threshold:
            self._close_event(event)

    def _finding(self, event: SawEvent, *, closed: bool) -> Finding:
        near_miss = event.probability < self._events.threshold
        times_s = (event.start_s, event.end_s)
        return Finding(*times_s, self._label, event.probability, event.channel, near_miss, closed)


class SceneFinder:
    """Finds the stretches in which a classifier's decision holds, without its flickers."""

    def __init__(self, decider: StreamDecider) -> None:
        self._decider = decider
        self._findings: list[Finding] = []
        self._open: dict[str, tuple[Finding, int]] = {}  # with how many windows each has

    def push(self, scored: Scored) -> None:
        """Take the next windows."""
        for window, decision in self._decider.push(scored):
            for label, (finding, _) in list(self._open.items()):
                if window.start_s - finding.end_s > _SCENE_GAP_S:
                    finding.closed = True
                    del self._open[label]
            word, score = window.headline()
            if not window.silent:
                label = decision.label if decision and word != UNKNOWN else word
                self._extend(Finding(window.start_s, window.end_s, label, score))

    def finish(self) -> None:
        """Close what is open."""
        for finding in self._findings:
            finding.closed = True

    def take(self) -> list[Finding]:
        """Return what has closed since the last call, and what is open."""
        findings = self._findings
        self._findings = [finding for finding in findings if not finding.closed]
        return [f for f in findings if f.end_s - f.start_s >= _SHORTEST_SCENE_S]

    def _extend(self, window: Finding) -> None:
        finding, count = self._open.get(window.label, (window, 0))
        if not count:
            self._findings.append(finding)
        finding.end_s = window.end_s
        finding.score += (window.score - finding.score) / (count + 1)
        self._open[window.label] = (finding, count + 1)
