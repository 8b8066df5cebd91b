"""Every kind of features that a manifest can name."""

from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, Field

from earscape.features.descriptors import DescriptorSettings
from earscape.features.logmel import LogMelSettings
from earscape.features.pcen import PcenSettings


class ExternalFeatures(BaseModel, frozen=True, extra="forbid"):
    """Features that another program computed, and that we can only read from files."""

    kind: Literal["external"] = "external"
    columns: tuple[str, ...] = Field(min_length=1)
    frame_hop_s: float = Field(
        default=0.01, gt=0, validation_alias=AliasChoices("frame_hop_s", "frame_s")
    )

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return len(self.columns)


AudioFeatures = LogMelSettings | PcenSettings | DescriptorSettings
NamedFeatures = DescriptorSettings | ExternalFeatures
Features = Annotated[AudioFeatures | ExternalFeatures, Field(discriminator="kind")]
