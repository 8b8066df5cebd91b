"""The scenes of a whole recording, in one file or in many."""

from collections import deque

from earscape.models.manifest import SceneManifest
from earscape.models.scored import Scored
from earscape.tasks.base import Findings
from earscape.tasks.sources import Part, SourceAnalyser
from earscape.tasks.summary import Tally
from earscape.tasks.timeline.options import TimelineOptions
from earscape.tasks.timeline.results import SceneSummary, Span
from earscape.tasks.timeline.tracker import SceneTracker


class TimelineAnalyser(SourceAnalyser):
    """Keeps windows and segments until their file is taken."""

    def __init__(self, manifest: SceneManifest, options: TimelineOptions) -> None:
        self._hop_s = manifest.hop_s
        self._windows: deque[Span] = deque(maxlen=None if options.windows else 0)
        self._segments: deque[Span] = deque()
        self._tracker = SceneTracker(manifest, options, on_segment=self._keep)
        self._settled_s = 0.0
        self._tally = Tally()
        self._overrun: tuple[str | None, float] = (None, 0)  # a taken segment's label, and its end

    def push(self, scored: Scored) -> None:
        """Decide more windows."""
        self._windows += (window for window, _ in self._tracker.push(scored))

    @property
    def settled_s(self) -> float:
        """The end of the last complete segment."""
        return self._settled_s

    def close(self, end_s: float) -> None:
        """Complete the last segment."""
        self._tracker.finish(end_s)

    def take(self, part: Part) -> Findings:
        """Return the fields of a `TimelineResult`. Its summary counts the file's own time."""
        segments = part.take(self._segments)
        length_s = part.until_s - part.start_s
        label, end_s = self._overrun
        self._tally = Tally(self._tally.last_label)
        self._tally.add(label, max(0, min(end_s - part.start_s, length_s)))
        for segment in segments:
            self._tally.add(segment.counted_as, min(segment.end_s, length_s) - segment.start_s)
            self._overrun = (segment.counted_as, part.start_s + segment.end_s)
        levels = self._tracker.levels.take(part.until_s)
        return {
            "summary": SceneSummary(**dict(self._tally.summary(self._hop_s)), **dict(levels)),
            "segments": segments,
            "windows": part.take(self._windows),
        }

    def _keep(self, segment: Span) -> None:
        self._segments.append(segment)
        self._settled_s = segment.end_s
