"""Totals over a wearer's segments."""

from earscape.errors import EmptyAudioError
from earscape.tasks.egocentric.results import PlaceSegment, PlaceSummary
from earscape.tasks.egocentric.steps import StepCounter
from earscape.tasks.summary import Tally, Transition


class PlaceTotals:
    """Counts segments in. Steps go on from one summary to the next, so that those add up."""

    def __init__(self, step_s: float) -> None:
        self._steps = StepCounter(step_s)
        self._tally = Tally()
        self._scored_s = 0.0
        self._has_any = False

    def add(self, segment: PlaceSegment, scored_s: float) -> None:
        """Count in a segment, which had `scored_s` of frames."""
        self._tally.add(segment.counted_as, segment.end_s - segment.start_s)
        self._steps.add(segment.stretch())
        self._scored_s += scored_s
        self._has_any = True

    def take(self, duration_s: float, *, last: bool = True) -> PlaceSummary:
        """Return the totals since this was last called.

        Raises:
            EmptyAudioError: The stream has ended without a segment.
        """
        if last and not self._has_any:
            raise EmptyAudioError("There are no frames, or no run of them as long as 0.1 s.")
        if last:
            self._steps.close()
        steps, transitions = self._steps.take()
        summary = PlaceSummary(
            **dict(self._tally.summary(self._steps.step_s, transitions.total() / max(1, steps))),
            steps=steps,
            transitions=[
                Transition(from_label=before, to_label=after, count=count)
                for (before, after), count in transitions.most_common()
            ],
            coverage=min(1.0, round(self._scored_s / (duration_s or 1), 2)),
        )
        self._tally = Tally()
        self._scored_s = 0.0
        return summary
