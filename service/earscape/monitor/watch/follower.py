"""One unbroken stream of a source: blocks in, stored events out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from earscape.audio.blocks import Block
from earscape.audio.limits import MIN_DURATION_S, Limits
from earscape.models.pipeline import Pipeline
from earscape.models.scored import Scored
from earscape.monitor.findings import Finding, Moment
from earscape.monitor.history import EXCERPT_S, AudioHistory, slices
from earscape.monitor.store.clips import Clip
from earscape.monitor.watch.context import Context
from earscape.monitor.watch.source import Source

_BETTER_BY = 0.05  # the rise in an event's score that earns it a new clip


@dataclass
class _Tracked:
    finding: Finding
    start: Moment
    clip: Clip | None = None  # until it is saved
    clip_s: float = 0
    clip_score: float = 0
    event_id: int | None = None
    saved_until_s: float | None = None


class Follower:
    """Keeps one model from start to end, and memory that does not grow.

    Args:
        context: The watcher's.
        source: Whose stream this is.
        locate: Gives the moment of a time in the last minute of the stream.
        save_every_s: An open event is saved at once, and again whenever it has grown this much.
            None saves it only when it closes, or at `save_open`.

    Attributes:
        new_from_s: Audio before this was analysed already, and is given only for context.
        new_until_s: So was audio after this.
    """

    def __init__(
        self,
        context: Context,
        source: Source,
        locate: Callable[[float], Moment],
        save_every_s: float | None,
    ) -> None:
        self.scoring = context.model.scoring
        self.new_from_s = 0.0
        self.new_until_s = np.inf
        self._silent_s: float | None = None
        self._context = context
        self._source = source
        self._locate = locate
        self._save_every_s = save_every_s
        self._pipeline = Pipeline(self.scoring, context.model.options, Limits(), live=True)
        self._finder = context.model.finder(self.scoring.model)
        self._history = AudioHistory(self.scoring.model, context.model.options)
        self._open: dict[tuple[float, str, bool], _Tracked] = {}
        self._sound_s = 0.0

    @property
    def duration_s(self) -> float:
        """The length of the audio so far."""
        return self._pipeline.reader.duration_s

    def is_silent_for(self, seconds: float) -> bool | None:
        """Tell whether about so much of the latest audio is digital silence, if any is scored."""
        if self._silent_s is None:
            return None
        return self._silent_s > max(0, seconds - 2 * self.scoring.model.manifest.window_s)

    def push(self, block: Block) -> None:
        """Take more audio."""
        for part in slices(block):
            runs = self._pipeline.push(part)
            self._history.push(part)
            if runs:
                self._score(runs)
                self._track()

    def save_open(self) -> None:
        """Save the events that are still open."""
        for tracked in self._open.values():
            if not tracked.finding.near_miss:
                self._save(tracked)

    def finish(self) -> None:
        """Close and save the last events."""
        if self.duration_s >= MIN_DURATION_S:
            self._score(self._pipeline.finish())
            self._finder.finish()
            self._track()

    def _score(self, runs: list[Scored]) -> None:
        for scored in runs:
            self._finder.push(scored)
            audible = np.flatnonzero(~scored.silent)
            if len(audible):
                self._sound_s = scored.ends_s[audible[-1]]
            self._silent_s = scored.ends_s[-1] - self._sound_s

    def _track(self) -> None:
        still_open = {}
        for finding in self._finder.take():
            key = (finding.start_s, finding.label, finding.near_miss)
            tracked = self._open.get(key) or _Tracked(finding, self._locate(finding.start_s))
            tracked.finding = finding
            self._cut_clip(tracked)
            if finding.closed or self._is_due(tracked):
                self._save(tracked)
            if not finding.closed:
                still_open[key] = tracked
        self._open = still_open

    def _cut_clip(self, tracked: _Tracked) -> None:
        """Take the event's first 16 s as they come, and later any that score clearly higher."""
        finding = tracked.finding
        length_s = min(finding.end_s - finding.start_s, EXCERPT_S)
        is_growing = length_s > tracked.clip_s
        if is_growing or finding.score > tracked.clip_score + _BETTER_BY:
            start_s = finding.start_s if is_growing else finding.end_s - length_s
            clip = self._history.cut(start_s, start_s + length_s, finding.channel)
            tracked.clip = clip or tracked.clip
            tracked.clip_s = length_s
            tracked.clip_score = finding.score

    def _is_due(self, tracked: _Tracked) -> bool:
        if self._save_every_s is None or tracked.finding.near_miss:
            return False
        saved_s = tracked.saved_until_s
        return saved_s is None or tracked.finding.end_s - saved_s >= self._save_every_s

    def _save(self, tracked: _Tracked) -> None:
        finding = tracked.finding
        if finding.end_s <= self.new_from_s or finding.start_s >= self.new_until_s:
            return
        event = finding.as_event(self.scoring.model, self._source.id, tracked.start)
        if finding.start_s < self.new_from_s or finding.end_s > self.new_until_s:
            event = replace(event, heard_before=True)
        tracked.event_id = self._context.save(
            self._source, event, tracked.clip, self.scoring, tracked.event_id
        )
        tracked.clip = None
        tracked.saved_until_s = finding.end_s
