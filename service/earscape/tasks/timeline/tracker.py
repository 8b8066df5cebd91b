"""Each window's scene, decided at once, and again in hindsight for the segments.

A window is labelled as soon as it arrives, as a live device must do. It then waits in a short
queue, where three things may still revise it before it is merged into a segment:

- The smoother changes its label, and dates that change back to where the evidence began.
- A run of digital silence outlasts any pause, so the microphone was dead from the run's start.
- The windows around it outvote its `unknown` flag, so that a flicker cuts no segment in two.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from earscape.models.manifest import SceneManifest
from earscape.models.scored import Scored
from earscape.tasks.base import LONGEST_PAUSE_S, Resumption
from earscape.tasks.smoothing import MAX_BACKDATE_WINDOWS, Aggregation, smoother
from earscape.tasks.summary import Summary
from earscape.tasks.timeline.levels import LevelLog
from earscape.tasks.timeline.measures import measure
from earscape.tasks.timeline.options import TimelineOptions
from earscape.tasks.timeline.programs import ProgramTable
from earscape.tasks.timeline.results import Span
from earscape.tasks.timeline.segments import SegmentMerger
from earscape.tasks.timeline.selector import RULE, ProgramRule, ProgramSelector

# A dog or a siren passes in this time. After it, the nearest scene is the better guess.
_LONGEST_HOLD_S = 15
# So that a label which rests on a moment's sound is not held for long.
_HOLDS_A_WINDOW = 4
_UNKNOWN_VOTERS = 2  # on each side of a window
_NEW_STREAM = Resumption()


@dataclass(slots=True)
class _Pending:
    """A recent window, and what it looks like in hindsight so far."""

    window: Span
    label: int
    dead: bool


class SceneTracker:
    """Gives windows their labels, programs and measures, and merges them into segments.

    Args:
        manifest: The model's.
        options: How to smooth.
        start: What held before a resumed stream.
        on_segment: Gets each segment once it is complete.
        rule: When the program changes.
    """

    def __init__(
        self,
        manifest: SceneManifest,
        options: TimelineOptions,
        start: Resumption = _NEW_STREAM,
        on_segment: Callable[[Span], None] = lambda _: None,
        rule: ProgramRule = RULE,
    ) -> None:
        steady = options.aggregation == Aggregation.STEADY
        last_label = start.label
        self.programs = ProgramTable(manifest, options)
        self.levels = LevelLog(manifest)
        hold_windows = round(options.hold_s / manifest.hop_s)
        self._selector = ProgramSelector(self.programs, hold_windows, start, rule)
        self._names = manifest.label_names
        self._with_scores = options.scores
        self._hop_s = manifest.hop_s
        self._silence = manifest.silence_index
        self._unknown_from = manifest.unknown_threshold
        self._pause_windows = math.floor((LONGEST_PAUSE_S - manifest.window_s) / self._hop_s) + 1
        self._hold_windows = round(_LONGEST_HOLD_S / self._hop_s) if steady else 0
        self._voters = _UNKNOWN_VOTERS if steady else 0
        self._smoother = smoother(
            manifest, options.aggregation, options.context_windows, last_label
        )
        self._merger = SegmentMerger(manifest, self.programs, on_segment)
        self._label = self._silence if last_label is None else last_label
        self._holds_left = 0 if last_label is None else self._hold_windows
        self._silent_run = 0
        self._dead_until_s = 0.0
        self._heard_anything = False
        self._pending: deque[_Pending] = deque()
        self._settled: deque[Span] = deque(maxlen=self._voters)

    def push(self, scored: Scored) -> list[tuple[Span, bool]]:
        """Return each window, and whether the microphone is known to be dead by its end."""
        levels, speech, ratios = measure(scored, self.programs.speech)
        self.levels.push(scored, levels)
        evidence = self._selector.weigh(scored.scores, speech, levels)
        unknown = ((scored.unknown >= self._unknown_from) & ~scored.silent).tolist()
        held = np.fromiter(map(self._holds, unknown, scored.silent.tolist()), bool)
        smoothed = iter(self._smoother.push(scored.scores[~scored.silent & ~held]))
        windows = []
        for index, (start_s, end_s, silent) in enumerate(scored.times()):
            if silent:
                confidence = 0.0
                self._extend_silence(end_s)
            elif held[index]:
                confidence = float(scored.scores[index, self._label])
            else:
                self._label, confidence, backdate_windows = next(smoothed)
                for earlier in islice(reversed(self._pending), backdate_windows):
                    earlier.label = self._label
            if not silent:
                self._silent_run = 0
                self._heard_anything = True
            dead = self._silent_run > self._pause_windows
            if silent or held[index]:
                program = self._selector.wait(next(evidence), dead=dead)
            else:
                program = self._selector.hear(next(evidence))
            window = Span(
                start_s,
                end_s,
                self._names[self._label],
                round(confidence, 4),
                program,
                silent,
                unknown=unknown[index],
                level_dba=levels[index],
                speech_probability=speech[index],
                snr_db=ratios[index],
                scores=self._scores(scored, index) if self._with_scores else {},
            )
            windows.append((window, dead))
            self._pending.append(_Pending(window, self._label, start_s < self._dead_until_s))
            self._settle(keep=max(MAX_BACKDATE_WINDOWS, self._pause_windows))
        return windows

    def finish(self, end_s: float) -> Summary:
        """Close the last segment at `end_s`, and return the totals."""
        self._settle(keep=0)
        self._merger.close(end_s)
        self.levels.close(end_s)
        return self._merger.tally.summary(self._hop_s)

    def _scores(self, scored: Scored, index: int) -> dict[str, float]:
        scores = scored.scores[index].astype(float)
        if scored.silent[index]:  # a dead microphone is no evidence for any scene
            scores[:] = 1 / len(scores)
        return dict(zip(self._names, scores.round(5).tolist(), strict=True))

    def _holds(self, unknown: bool, silent: bool) -> bool:
        """Whether a window leaves the label as it is, being none of the scenes."""
        if unknown and self._holds_left:
            self._holds_left -= 1
            return True
        if silent:
            self._holds_left = 0
        elif not unknown:
            self._holds_left = min(self._holds_left + _HOLDS_A_WINDOW, self._hold_windows)
        return False

    def _extend_silence(self, end_s: float) -> None:
        self._silent_run += 1
        if self._silent_run > self._pause_windows:
            self._label = self._silence
            self._dead_until_s = end_s
        if self._silent_run == self._pause_windows + 1:  # so it was no pause after all
            for earlier in islice(reversed(self._pending), self._pause_windows):
                earlier.dead = True

    def _settle(self, keep: int) -> None:
        while len(self._pending) > keep:
            oldest = self._pending.popleft()
            dead = oldest.dead or not self._heard_anything
            self._merger.add(
                oldest.window,
                self._silence if dead else oldest.label,
                dead=dead,
                unknown=not dead and self._is_unknown(oldest.window),
            )
            self._settled.append(oldest.window)

    def _is_unknown(self, window: Span) -> bool:
        """Take a vote among a window and its audible neighbours. A tie keeps things as they are."""
        later = (pending.window for pending in islice(self._pending, self._voters))
        voters = [span for span in (*self._settled, window, *later) if not span.silent]
        lead = 2 * sum(span.unknown for span in voters) - len(voters)
        return lead > 0 if lead else self._merger.in_unknown
