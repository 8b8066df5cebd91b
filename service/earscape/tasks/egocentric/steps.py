"""Changes of place, counted in steps that are longer than a segment."""

from collections import Counter

from earscape.tasks.results import Stretch
from earscape.tasks.summary import Tally


class StepCounter:
    """Gives each step in which a place was heard its commonest label, and counts the changes.

    Attributes:
        count: The steps that had a place.
        transitions: How often each place followed each other one.
    """

    def __init__(self, step_s: float) -> None:
        self.step_s = step_s
        self.count = 0
        self.transitions: Counter[tuple[str, str]] = Counter()
        self._origin_s: float | None = None
        self._step = 0
        self._within = Tally()
        self._label: str | None = None

    def add(self, segment: Stretch) -> None:
        """Count in the next segment, which belongs to the step that its middle lies in."""
        if self._origin_s is None:
            self._origin_s = segment.start_s
        step = int(((segment.start_s + segment.end_s) / 2 - self._origin_s) // self.step_s)
        if step != self._step:
            self.close()
            self._step = step
        self._within.add(segment.label, segment.end_s - segment.start_s)

    def take(self) -> tuple[int, Counter[tuple[str, str]]]:
        """Return the count and the transitions, and start both again from nothing."""
        taken = (self.count, self.transitions)
        self.count = 0
        self.transitions = Counter()
        return taken

    def close(self) -> None:
        """End the present step."""
        seconds = self._within.seconds_by_label
        self._within = Tally()
        if not seconds:
            return
        self.count += 1
        longest = next(iter(seconds))
        if self._label is None:
            self._label = longest
        elif seconds.get(self._label, 0) < seconds[longest]:  # a tie is no change
            self.transitions[self._label, longest] += 1
            self._label = longest
