"""The scene and the program of the moment, in a live stream."""

from collections.abc import Iterator

from earscape.audio.arrays import Floats
from earscape.models.manifest import SceneManifest
from earscape.models.scored import Scored
from earscape.tasks.base import Decision, Resumption
from earscape.tasks.timeline import Span, TimelineOptions
from earscape.tasks.timeline.results import SceneSummary
from earscape.tasks.timeline.tracker import SceneTracker

# A stream's first program waits for about 3 s of sound, so that it is seldom taken back.
_FIRST_DECISION_WINDOWS = 5
# How long a release takes once the hold has run out.
_RELEASE_S = 3


class SceneDecider:
    """Takes the label and the program of a timeline's window for the decision.

    The program usually moves a moment before the label does. So that a new scene is one change
    and not two, the decision then takes the new program's likeliest label at once.

    A client that resumes with its label alone may still be in a program that was held through a
    pause. So it is told the program with the first change, or else when that hold would be over.
    """

    def __init__(
        self, manifest: SceneManifest, options: TimelineOptions, start: Resumption
    ) -> None:
        self._names = manifest.label_names
        self._offset_s = start.offset_s
        self._tracker = SceneTracker(manifest, options, start)
        self._undecided = _FIRST_DECISION_WINDOWS if start.label is None else 0
        self._decision: Decision | None = None
        self._label = start.label or 0
        self._window_label = None if start.label is None else self._names[start.label]
        self._program = start.program
        self._withheld_until_s = 0.0
        if start.label is not None and start.program is None:
            programs = self._tracker.programs
            self._program = programs.names[programs.usual[start.label]]
            self._withheld_until_s = start.offset_s + options.hold_s + _RELEASE_S

    def push(self, scored: Scored) -> Iterator[tuple[Span, Decision | None]]:
        """Yield each window, with the decision that holds after it."""
        for (span, dead), scores in zip(self._tracker.push(scored), scored.scores, strict=True):
            if self._follow(span, scores) or dead:
                self._withheld_until_s = 0
            if span.end_s > self._withheld_until_s:
                label = self._names[self._label]
                score = span.confidence
                if label != span.label and not span.silent:
                    score = round(float(scores[self._label]), 4)
                self._decision = Decision(label, score, span.start_s, span.program, silent=dead)
            self._undecided -= 1
            yield span, None if self._undecided > 0 else self._decision
        self._tracker.levels.count()

    def finish(self, duration_s: float) -> tuple[Decision | None, SceneSummary]:
        """Return the last decision, and the totals."""
        totals = self._tracker.finish(self._offset_s + duration_s)
        return self._decision, SceneSummary(**dict(totals), **dict(self._tracker.levels.take()))

    def _follow(self, span: Span, scores: Floats) -> bool:
        """Move the decision's label and program on, and tell whether the window brings any news."""
        new_program = span.program != self._program
        if span.label == self._window_label and not new_program:
            return False
        self._label = self._names.index(span.label)
        if new_program and not span.silent:
            asking = self._tracker.programs.labels_for(span.program, span.level_dba or 0)
            if asking and self._label not in asking:
                self._label = max(asking, key=lambda label: scores[label])
        self._window_label = span.label
        self._program = span.program
        return True
