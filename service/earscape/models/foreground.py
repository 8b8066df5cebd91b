"""When the wearer of a badge speaks."""

import numpy as np
from numpy.typing import NDArray

from earscape.features.windows import Windows
from earscape.models.manifest import ForegroundManifest
from earscape.models.model import Model

# How much of a segment a mask must cover for the wearer to count as speaking in it.
_SPEAKING_SHARE = 0.25


def wearer_speaking(windows: Windows, detector: Model | None) -> NDArray[np.bool_] | None:
    """Tell in which windows the wearer speaks, from their own mask or else with a detector.

    Returns:
        A flag for each window, or None if there is neither a mask nor a detector.
    """
    if windows.foreground is not None:
        return windows.foreground >= _SPEAKING_SHARE
    if detector is None:
        return None
    threshold = detector.manifest_as(ForegroundManifest).threshold
    return detector.run(windows.values).scores[:, 0] >= threshold
