"""The places in a whole recording, in one file or in many."""

from collections import deque

from earscape.models.manifest import EgocentricManifest
from earscape.models.scored import Scored
from earscape.tasks.base import Findings
from earscape.tasks.egocentric.options import EgocentricOptions
from earscape.tasks.egocentric.places import places
from earscape.tasks.egocentric.results import PlaceSegment
from earscape.tasks.egocentric.totals import PlaceTotals
from earscape.tasks.sources import Part, SourceAnalyser


class PlaceAnalyser(SourceAnalyser):
    """Keeps segments until their file is taken."""

    def __init__(self, manifest: EgocentricManifest, options: EgocentricOptions) -> None:
        self._manifest = manifest
        self._totals = PlaceTotals(options.step_s)
        self._segments: deque[PlaceSegment] = deque()
        self._scored_s: deque[float] = deque()  # of each of those
        self._settled_s = 0.0

    def push(self, scored: Scored) -> None:
        """Take more windows."""
        for segment, scored_s in places(self._manifest, scored):
            self._segments.append(segment)
            self._scored_s.append(scored_s)
            self._settled_s = segment.end_s

    @property
    def settled_s(self) -> float:
        """The end of the last segment."""
        return self._settled_s

    def close(self, end_s: float) -> None:
        """Do nothing: each segment is decided at once."""

    def take(self, part: Part) -> Findings:
        """Return the fields of an `EgocentricResult`."""
        for segment in self._segments:
            if segment.start_s >= part.until_s:
                break
            self._totals.add(segment, self._scored_s.popleft())
        summary = self._totals.take(part.duration_s, last=part.last)
        return {"summary": summary, "segments": part.take(self._segments)}
