"""Scored windows to places, and their totals."""

import numpy as np

from earscape.errors import EmptyAudioError, FeatureMismatchError
from earscape.models.manifest import EgocentricManifest
from earscape.models.scored import AudioInfo, Scored
from earscape.tasks.base import Findings
from earscape.tasks.egocentric.options import EgocentricOptions
from earscape.tasks.egocentric.results import PlaceSegment, PlaceSummary
from earscape.tasks.egocentric.steps import StepCounter
from earscape.tasks.summary import Tally, Transition


class PlaceTracker:
    """Labels segments one by one, and keeps only their totals."""

    def __init__(self, manifest: EgocentricManifest, options: EgocentricOptions) -> None:
        self._manifest = manifest
        self._names = manifest.label_names
        self._scored_s = 0.0
        self._tally = Tally()
        self._steps = StepCounter(options.step_s)

    def push(self, scored: Scored) -> list[PlaceSegment]:
        """Return a segment for each window.

        Raises:
            FeatureMismatchError: The model's scores are not numbers.
        """
        self._scored_s += len(scored) * self._manifest.window_s - scored.padding_s
        segments = [self._segment(scored, index) for index in range(len(scored))]
        for segment in segments:
            self._tally.add(segment.counted_as, segment.end_s - segment.start_s)
            self._steps.add(segment.stretch())
        return segments

    def finish(self, duration_s: float) -> PlaceSummary:
        """Return the totals.

        Raises:
            EmptyAudioError: There was no segment.
        """
        if not self._scored_s:
            raise EmptyAudioError("There are no frames, or no run of them as long as 0.1 s.")
        steps = self._steps
        steps.close()
        rate = steps.transitions.total() / max(1, steps.count)
        return PlaceSummary(
            **dict(self._tally.summary(steps.step_s, rate)),
            steps=steps.count,
            transitions=[
                Transition(from_label=before, to_label=after, count=count)
                for (before, after), count in steps.transitions.most_common()
            ],
            coverage=min(1.0, round(self._scored_s / duration_s, 2)),
        )

    def _segment(self, scored: Scored, index: int) -> PlaceSegment:
        start_s = scored.starts_s[index]
        speaking = None if scored.wearer_speaking is None else bool(scored.wearer_speaking[index])
        if silent := bool(scored.silent[index]):  # a dead microphone is no evidence for any place
            scores = np.full(len(self._names), 1 / len(self._names))
            best = self._manifest.silence_index
        else:
            scores = scored.scores[index].astype(float)
            best = int(scores.argmax())
        if not np.isfinite(scores).all():
            raise FeatureMismatchError(
                f"The features at {start_s:.2f} s are far outside the model's range."
            )
        rounded = scores.round(5).tolist()
        return PlaceSegment(
            start_s=start_s,
            end_s=scored.ends_s[index],
            label=self._names[best],
            confidence=rounded[best],
            scores=dict(zip(self._names, rounded, strict=True)),
            wearer_speaking=not silent and speaking,
            silent=silent,
            unknown=not silent and bool(scored.unknown[index] >= self._manifest.unknown_threshold),
        )


class PlaceAnalyser:
    """Keeps every segment of a recording."""

    def __init__(self, manifest: EgocentricManifest, options: EgocentricOptions) -> None:
        self._tracker = PlaceTracker(manifest, options)
        self._segments: list[PlaceSegment] = []

    def push(self, scored: Scored) -> None:
        """Take more windows."""
        self._segments += self._tracker.push(scored)

    def finish(self, audio: AudioInfo) -> Findings:
        """Return the fields of an `EgocentricResult`."""
        return {"summary": self._tracker.finish(audio.duration_s), "segments": self._segments}
