"""Where a stream's microphone was dead."""

from collections import deque

from earscape.models.scored import Scored
from earscape.tasks.results import Stretch


class SilenceLog:
    """Keeps the runs of silent windows, and the channel that was followed."""

    def __init__(self) -> None:
        self.channel = 0
        self._runs: deque[list[float]] = deque()  # each a start and an end

    def push(self, scored: Scored) -> None:
        """Take the next windows."""
        if scored.channels:
            self.channel = scored.channels[-1]
        for index in scored.silent.nonzero()[0].tolist():
            if not self._runs or scored.starts_s[index] > self._runs[-1][1]:
                self._runs.append([scored.starts_s[index], 0])
            self._runs[-1][1] = scored.ends_s[index]

    def take(self, start_s: float, duration_s: float) -> list[Stretch]:
        """Return the silences in one file, timed from its start, and forget earlier ones."""
        while self._runs and self._runs[0][1] <= start_s:
            self._runs.popleft()
        stretches = []
        for first_s, last_s in self._runs:
            if first_s >= start_s + duration_s:
                break
            span_s = (max(0, first_s - start_s), min(duration_s, last_s - start_s))
            stretches.append(Stretch(*span_s, None, 0))
        return stretches
