"""Windows to segments."""

from collections.abc import Callable

from earscape.models.manifest import SceneLabel
from earscape.tasks.summary import Tally
from earscape.tasks.timeline.results import Span


class SegmentMerger:
    """Joins windows of one label and one kind. A segment ends where the next begins."""

    def __init__(self, on_segment: Callable[[Span], None]) -> None:
        self.tally = Tally()
        self._on_segment = on_segment
        self._open: Span | None = None
        self._total = 0.0  # of the confidences of the windows that agree with the open segment
        self._agreeing = 0

    @property
    def in_unknown(self) -> bool:
        """Whether the open segment is an unknown sound."""
        return self._open is not None and self._open.unknown

    def add(self, window: Span, label: SceneLabel, *, dead: bool, unknown: bool) -> None:
        """Take the next window, with what it turned out to be."""
        segment = self._open
        kind = (label.name, dead, unknown)
        if segment is None or (segment.label, segment.silent, segment.unknown) != kind:
            self.close(window.start_s)
            segment = Span(window.start_s, 0, label.name, 0, label.program, dead, unknown=unknown)
            self._open = segment
        if window.label == segment.label and not (window.silent or dead):
            self._total += window.confidence
            self._agreeing += 1

    def close(self, end_s: float) -> None:
        """End the open segment, if there is one."""
        if segment := self._open:
            segment.end_s = end_s
            segment.confidence = round(self._total / (self._agreeing or 1), 4)
            self.tally.add(segment.counted_as, end_s - segment.start_s)
            self._on_segment(segment)
        self._open = None
        self._total = 0.0
        self._agreeing = 0
