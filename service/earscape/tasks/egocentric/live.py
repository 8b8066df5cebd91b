"""The wearer's place, in a live stream."""

from collections.abc import Iterator

import numpy as np

from earscape.models.manifest import EgocentricManifest
from earscape.models.scored import Scored
from earscape.tasks.base import Decision, Resumption
from earscape.tasks.egocentric.options import EgocentricOptions
from earscape.tasks.egocentric.places import places
from earscape.tasks.egocentric.results import PlaceSegment, PlaceSummary
from earscape.tasks.egocentric.totals import PlaceTotals
from earscape.tasks.smoothing import CusumSmoother


class PlaceDecider:
    """Leaves segments their own labels, and smooths the decision over those that are places."""

    def __init__(
        self, manifest: EgocentricManifest, options: EgocentricOptions, start: Resumption
    ) -> None:
        self._names = manifest.label_names
        self._manifest = manifest
        self._totals = PlaceTotals(options.step_s)
        self._smoother = CusumSmoother(len(self._names), manifest.steadiness, start.label)

    def push(self, scored: Scored) -> Iterator[tuple[PlaceSegment, Decision | None]]:
        """Yield each segment, with the decision that holds after it."""
        for segment, scored_s in places(self._manifest, scored):
            self._totals.add(segment, scored_s)
            if segment.silent or segment.unknown:
                yield segment, None
                continue
            (smoothed,) = self._smoother.push(np.array([[*segment.scores.values()]], np.float32))
            label = self._names[smoothed.label]
            yield segment, Decision(label, round(smoothed.confidence, 5), segment.start_s)

    def finish(self, duration_s: float) -> tuple[None, PlaceSummary]:
        """Return the totals."""
        return None, self._totals.take(duration_s)
