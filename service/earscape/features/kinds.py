"""Every kind of features that a manifest can name."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from earscape.audio.arrays import Floats
from earscape.features.descriptors import DescriptorSettings
from earscape.features.logmel import LogMelSettings
from earscape.features.pcen import PcenSettings


class ExternalFeatures(BaseModel, frozen=True, extra="forbid"):
    """Features that another program computed, and that we can only read from files."""

    kind: Literal["external"] = "external"
    columns: tuple[str, ...] = Field(min_length=1)
    frame_hop_s: float = Field(default=0.01, gt=0)
    fill: tuple[float, ...] | None = Field(
        default=None, description="Each column's mean in training, which stands for an empty cell."
    )

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return len(self.columns)

    def silent(self, frames: Floats) -> NDArray[np.bool_]:
        """Flag no frame as digital silence, since we cannot tell it from these features."""
        return np.zeros(len(frames), np.bool_)


SpectralFeatures = LogMelSettings | PcenSettings
AudioFeatures = SpectralFeatures | DescriptorSettings
"""Those that we can extract from audio."""
NamedFeatures = DescriptorSettings | ExternalFeatures
"""Those whose columns have names, and so can come from a file."""
Features = AudioFeatures | ExternalFeatures
