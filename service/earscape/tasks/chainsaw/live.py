"""Whether a chainsaw is running, in a live stream."""

from collections.abc import Iterator

from earscape.models.manifest import ChainsawManifest
from earscape.models.scored import Scored
from earscape.tasks.base import Decision, Resumption
from earscape.tasks.chainsaw.events import SawTracker, saw_windows
from earscape.tasks.chainsaw.options import ChainsawOptions
from earscape.tasks.chainsaw.results import SawEvent, SawSummary, SawWindow
from earscape.tasks.summary import Tally


class SawDecider:
    """Decides on the model's first label while an event is open, and on its second otherwise."""

    def __init__(
        self, manifest: ChainsawManifest, options: ChainsawOptions, start: Resumption
    ) -> None:
        self._saw, self._no_saw = manifest.label_names[:2]
        self._hop_s = manifest.hop_s
        self._offset_s = start.offset_s
        self._tracker = SawTracker(manifest.events, options.threshold, self._count_event)
        if start.label == 0:
            self._tracker.event = SawEvent(start.offset_s, start.offset_s, 0)
        self._tally = Tally()
        self._counted_s = start.offset_s  # how far the tally has come
        self._silent_s = 0.0  # since then
        self._last_event: SawEvent | None = None

    def push(self, scored: Scored) -> Iterator[tuple[SawWindow, Decision | None]]:
        """Yield each window, with the decision that holds after it."""
        for window in saw_windows(scored):
            self._tracker.push(window)
            self._silent_s += self._hop_s * window.silent
            decides = self._tracker.ready
            yield window, self._decision(self._tracker.event) if decides else None

    def finish(self, duration_s: float) -> tuple[Decision, SawSummary]:
        """Return the last decision, and the totals."""
        before = self._last_event
        self._tracker.finish()
        decision = self._decision(None if self._last_event is before else self._last_event)
        self._count_quiet(self._offset_s + duration_s)
        return decision, SawSummary(
            **dict(self._tally.summary(self._hop_s)),
            detected=self._last_event is not None,
            probability=self._tracker.highest,
        )

    def _decision(self, event: SawEvent | None) -> Decision:
        if event:
            return Decision(self._saw, event.probability, event.start_s, channel=event.channel)
        return Decision(self._no_saw, round(1 - self._tracker.sustained, 5), self._counted_s)

    def _count_event(self, event: SawEvent) -> None:
        self._count_quiet(event.start_s)
        self._tally.add(self._saw, event.end_s - event.start_s)
        self._counted_s = event.end_s
        self._last_event = event

    def _count_quiet(self, until_s: float) -> None:
        silent_s = min(self._silent_s, until_s - self._counted_s)
        self._tally.add(None, silent_s)
        self._tally.add(self._no_saw, until_s - self._counted_s - silent_s)
        self._silent_s -= silent_s
