"""Scored windows to places."""

from collections.abc import Iterator

import numpy as np

from earscape.errors import FeatureMismatchError
from earscape.models.manifest import EgocentricManifest
from earscape.models.scored import Scored
from earscape.tasks.egocentric.results import PlaceSegment


def places(manifest: EgocentricManifest, scored: Scored) -> Iterator[tuple[PlaceSegment, float]]:
    """Yield a segment for each window, with the seconds of frames that it had.

    Raises:
        FeatureMismatchError: The model's scores are not numbers.
    """
    names = manifest.label_names
    for index, (start_s, end_s, silent) in enumerate(scored.times()):
        if silent:  # a dead microphone is no evidence for any place
            scores = np.full(len(names), 1 / len(names))
            best = manifest.silence_index
        else:
            scores = scored.scores[index].astype(float)
            best = int(scores.argmax())
        if not np.isfinite(scores).all():
            raise FeatureMismatchError(
                f"The features at {start_s:.2f} s are far outside the model's range."
            )
        rounded = scores.round(5).tolist()
        speaking = None if scored.wearer_speaking is None else bool(scored.wearer_speaking[index])
        segment = PlaceSegment(
            start_s=start_s,
            end_s=end_s,
            label=names[best],
            confidence=rounded[best],
            scores=dict(zip(names, rounded, strict=True)),
            wearer_speaking=not silent and speaking,
            silent=silent,
            unknown=not silent and bool(scored.unknown[index] >= manifest.unknown_threshold),
        )
        padding_s = scored.padding_s if index == len(scored) - 1 else 0
        yield segment, manifest.window_s - padding_s
