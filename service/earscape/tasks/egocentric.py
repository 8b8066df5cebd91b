"""Where the wearer of a badge was, and how often that changed."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from earscape.audio.arrays import Floats
from earscape.errors import EmptyAudioError, FeatureMismatchError, InvalidOptionError
from earscape.features.descriptors import DescriptorSettings
from earscape.features.frames import TimedFrames, mirrored
from earscape.models.model import Model
from earscape.tasks.options import EgocentricOptions
from earscape.tasks.results import ClockTime, Result, Unknown
from earscape.tasks.steps import StepCounter
from earscape.tasks.summary import Summary, Tally

# How much of a segment a mask must cover for the wearer to count as speaking in it.
_SPEAKING_SHARE = 0.25


@dataclass(slots=True)
class PlaceSegment:
    """Where the wearer was for a few seconds."""

    start_s: float
    end_s: float
    label: str
    confidence: float
    scores: dict[str, float]
    wearer_speaking: Annotated[bool | None, Field(description="Null if there is no way to tell.")]
    silent: Annotated[bool, Field(description="Digital silence: nothing was heard.")]
    start_time: ClockTime = None
    end_time: ClockTime = None
    unknown: Unknown = False


class Transition(BaseModel):
    """How often one place followed another."""

    from_label: str
    to_label: str
    count: int


class PlaceSummary(Summary):
    """Totals over a recording. Each step counts as the place in which most of it was spent."""

    steps: int = Field(description="How many steps had something to hear.")
    transitions: list[Transition] = Field(description="Commonest first.")
    coverage: float = Field(description="The share of `duration_s` whose frames were scored.")


class EgocentricResult(Result):
    """The places of a wearer over time."""

    summary: PlaceSummary
    segments: list[PlaceSegment] = Field(
        description="In order, with gaps where the badge had them."
    )

    def predictions(self) -> list[str]:
        """Return the label of each segment that was heard."""
        return [segment.label for segment in self.segments if not segment.silent]


class PlaceTracker:
    """Scores segments one by one, and keeps only their totals."""

    def __init__(self, model: Model, detector: Model | None, options: EgocentricOptions) -> None:
        self._model, self._detector, self._manifest = model, detector, model.manifest
        self._names = model.manifest.label_names
        self._mean = _participant_mean(model, options.participant_mean)
        self._scored_frames = 0
        self._tally = Tally()
        self._steps = StepCounter(options.step_s)

    def push(self, segment: TimedFrames) -> PlaceSegment:
        """Score one segment, which may be short."""
        features = self._manifest.features
        values = mirrored(segment.values, self._manifest.window_frames)
        silent = isinstance(features, DescriptorSettings) and bool(features.silent(values).all())
        if silent:
            scores, unknown = np.full(len(self._names), 1 / len(self._names)), None
        else:
            rows, unknown, _ = self._model.run(values - self._mean)
            scores = rows[0].astype(float)
        if not np.isfinite(scores).all():
            raise FeatureMismatchError(
                f"The features at {segment.times_s[0]:.2f} s are far outside the model's range."
            )
        best = self._manifest.silence_index if silent else int(scores.argmax())
        rounded = scores.round(5).tolist()
        self._scored_frames += len(segment)
        scored = PlaceSegment(
            start_s=round(float(segment.times_s[0]), 3),
            end_s=round(float(segment.times_s[-1]) + features.frame_hop_s, 3),
            label=self._names[best],
            confidence=rounded[best],
            scores=dict(zip(self._names, rounded, strict=True)),
            wearer_speaking=not silent and wearer_speaks(segment, self._detector),
            silent=silent,
            unknown=unknown is not None and bool(unknown[0] >= self._manifest.unknown_threshold),
        )
        self._tally.add(scored.label, scored.end_s - scored.start_s, silent=silent)
        self._steps.add(scored)
        return scored

    def finish(self, duration_s: float) -> PlaceSummary:
        """Return the totals."""
        if not self._scored_frames:
            raise EmptyAudioError("There are no frames, or no run of them as long as 0.1 s.")
        steps = self._steps
        steps.close()
        rate = steps.transitions.total() / max(1, steps.count)
        scored_s = self._scored_frames * self._manifest.features.frame_hop_s
        return PlaceSummary(
            **self._tally.summary(steps.step_s, rate).model_dump(),
            steps=steps.count,
            transitions=[
                Transition(from_label=before, to_label=after, count=count)
                for (before, after), count in steps.transitions.most_common()
            ],
            coverage=min(1.0, round(scored_s / duration_s, 2)),
        )


def wearer_speaks(segment: TimedFrames, detector: Model | None) -> bool | None:
    """Answer from the segment's own mask, or else from a foreground detector, if there is one."""
    if segment.foreground is not None:
        return bool(segment.foreground.mean() >= _SPEAKING_SHARE)
    if detector is None:
        return None
    scores = detector.run(mirrored(segment.values, detector.manifest.window_frames)).scores
    return bool(scores[0, 0] >= detector.manifest.events.threshold)


def _participant_mean(model: Model, mean: tuple[float, ...] | None) -> Floats:
    width, name = model.manifest.features.width, f"{model.name}:{model.version}"
    if not model.manifest.subtracts_participant_mean:
        if mean is not None:
            raise InvalidOptionError(f"The model {name} was trained without a participant_mean.")
        return np.zeros(width, np.float32)
    # The upload's own mean is no substitute: in one place, that mean is the answer.
    if mean is None or len(mean) != width:
        raise InvalidOptionError(
            f"The model {name} needs participant_mean: {width} numbers, taken over all of the "
            "participant's recordings. `earscape participant-mean` prints them."
        )
    return np.array(mean, np.float32)
