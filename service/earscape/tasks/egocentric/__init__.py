"""Where the wearer of a badge was, and how often that changed."""

from collections.abc import Sequence

import numpy as np

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape.models.manifest import EgocentricManifest
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.models.scored import PipelineConfig
from earscape.tasks.base import Live, Task
from earscape.tasks.egocentric.live import PlaceDecider
from earscape.tasks.egocentric.options import EgocentricOptions
from earscape.tasks.egocentric.recording import PlaceAnalyser
from earscape.tasks.egocentric.results import EgocentricResult, PlaceSegment

__all__ = ["EGOCENTRIC", "EgocentricOptions", "EgocentricResult", "PlaceSegment"]


class EgocentricTask(Task[EgocentricManifest, EgocentricOptions, EgocentricResult]):
    """Places, from a wearable's audio or features."""

    name = "egocentric"
    summary = "Tell where the wearer of a badge was, from audio or from features."
    model_task = "egocentric"
    manifest = EgocentricManifest
    options = EgocentricOptions
    result = EgocentricResult
    rpc = "ScoreEgocentric"
    live = Live(EgocentricOptions, ("step_s", "participant_mean"), PlaceSegment, PlaceDecider)

    def analyser(self, manifest: EgocentricManifest, options: EgocentricOptions) -> PlaceAnalyser:
        """Return the analyser of one recording."""
        return PlaceAnalyser(manifest, options)

    def pipeline(
        self, model: Model, options: EgocentricOptions, registry: Registry
    ) -> PipelineConfig:
        """Score in bursts, less any participant's mean, and tell when the wearer speaks."""
        manifest = model.manifest
        return PipelineConfig(
            model,
            max_gap_s=options.max_gap_s,
            mask_column=options.mask_column,
            mean=_participant_mean(model, options.participant_mean),
            foreground_detector=registry.foreground_detector(
                manifest.features, manifest.window_frames
            ),
        )

    def step_s(self, options: EgocentricOptions) -> float:
        """Return the step that changes of place are counted in."""
        return options.step_s

    def truth(self, labels: Sequence[str], label: str, place: str) -> int | None:
        """Take a clip's place, if its label is none of the model's."""
        index = super().truth(labels, label, "")
        return super().truth(labels, place, "") if index is None else index


def _participant_mean(model: Model, mean: tuple[float, ...] | None) -> Floats | None:
    manifest = model.manifest_as(EgocentricManifest)
    if not manifest.subtracts_participant_mean:
        if mean is not None:
            raise InvalidOptionError(
                f"The model {model.reference} was trained without a participant_mean."
            )
        return None
    # The upload's own mean is no substitute: in one place, that mean is the answer.
    if mean is None or len(mean) != manifest.features.width:
        raise InvalidOptionError(
            f"The model {model.reference} needs participant_mean: {manifest.features.width} "
            "numbers, taken over all of the participant's recordings. "
            "`earscape participant-mean` prints them."
        )
    return np.array(mean, np.float32)


EGOCENTRIC = EgocentricTask()
