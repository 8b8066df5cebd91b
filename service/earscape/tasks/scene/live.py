"""The scene of the moment, in a live stream."""

from collections.abc import Iterator

from earscape.models.manifest import SceneManifest
from earscape.models.scored import Scored
from earscape.tasks.base import Decision, Resumption
from earscape.tasks.summary import Summary
from earscape.tasks.timeline import Span, TimelineOptions
from earscape.tasks.timeline.tracker import SceneTracker

# A stream's first program waits for about 3 s of sound, so that it is seldom taken back.
_FIRST_DECISION_WINDOWS = 5


class SceneDecider:
    """Takes the label of a timeline's window for the decision."""

    def __init__(
        self, manifest: SceneManifest, options: TimelineOptions, start: Resumption
    ) -> None:
        self._offset_s = start.offset_s
        self._tracker = SceneTracker(manifest, options, start.label)
        self._undecided = _FIRST_DECISION_WINDOWS if start.label is None else 0
        self._decision: Decision | None = None

    def push(self, scored: Scored) -> Iterator[tuple[Span, Decision | None]]:
        """Yield each window, with the decision that holds after it."""
        for span in self._tracker.push(scored):
            self._decision = Decision(span.label, span.confidence, span.start_s, span.program)
            self._undecided -= 1
            yield span, None if self._undecided > 0 else self._decision

    def finish(self, duration_s: float) -> tuple[Decision | None, Summary]:
        """Return the last decision, and the totals."""
        return self._decision, self._tracker.finish(self._offset_s + duration_s)
