"""Each window's label and program, decided at once, as a live device must."""

import math
from collections.abc import Callable

import numpy as np

from earscape.models.manifest import SceneManifest
from earscape.models.scored import Scored
from earscape.tasks.base import LONGEST_PAUSE_S, Resumption
from earscape.tasks.smoothing import Aggregation, smoother
from earscape.tasks.summary import Summary
from earscape.tasks.timeline.hindsight import Hindsight
from earscape.tasks.timeline.levels import LevelLog
from earscape.tasks.timeline.measures import hop_powers, measure
from earscape.tasks.timeline.options import TimelineOptions
from earscape.tasks.timeline.programs import ProgramTable
from earscape.tasks.timeline.results import Span
from earscape.tasks.timeline.segments import Exposure, SegmentMerger
from earscape.tasks.timeline.selector import RULE, ProgramRule, ProgramSelector

# A dog or a siren passes in this time. After it, the nearest scene is the better guess.
_LONGEST_HOLD_S = 15
# So that a label which rests on a moment's sound is not held for long.
_HOLDS_A_WINDOW = 4
_UNKNOWN_VOTERS = 2  # on each side of a window
_NEW_STREAM = Resumption()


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
        self._hop_frames = manifest.hop_frames
        self._silence = manifest.silence_index
        self._unknown_from = manifest.unknown_threshold
        self._pause_windows = math.floor((LONGEST_PAUSE_S - manifest.window_s) / self._hop_s) + 1
        self._hold_windows = round(_LONGEST_HOLD_S / self._hop_s) if steady else 0
        self._smoother = smoother(
            manifest, options.aggregation, options.context_windows, last_label
        )
        self._merger = SegmentMerger(manifest, self.programs, on_segment)
        self._label = self._silence if last_label is None else last_label
        self._holds_left = 0 if last_label is None else self._hold_windows
        self._silent_run = 0
        voters = _UNKNOWN_VOTERS if steady else 0
        self._hindsight = Hindsight(self._merger, self._silence, self._pause_windows, voters)

    def push(self, scored: Scored) -> list[tuple[Span, bool]]:
        """Return each window, and whether the microphone is known to be dead by its end."""
        levels, speech, ratios = measure(scored, self.programs.speech)
        self.levels.push(scored, levels)
        powers = hop_powers(scored, self._hop_frames)
        evidence = self._selector.weigh(scored.scores, speech, levels)
        unknown = ((scored.unknown >= self._unknown_from) & ~scored.silent).tolist()
        held = np.fromiter(map(self._holds, unknown, scored.silent.tolist()), bool)
        smoothed = iter(self._smoother.push(scored.scores[~scored.silent & ~held]))
        windows = []
        for index, (start_s, end_s, silent) in enumerate(scored.times()):
            self._silent_run = self._silent_run + 1 if silent else 0
            dead = self._silent_run > self._pause_windows
            if silent:
                confidence = 0.0
                self._label = self._silence if dead else self._label
            elif held[index]:
                confidence = float(scored.scores[index, self._label])
            else:
                self._label, confidence, backdate_windows = next(smoothed)
                self._hindsight.backdate(self._label, backdate_windows)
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
            exposure = Exposure(powers[index], self._hop_s)
            self._hindsight.add(window, self._label, exposure, self._silent_run)
        return windows

    def finish(self, end_s: float) -> Summary:
        """Close the last segment at `end_s`, and return the totals."""
        self._hindsight.finish()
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
