"""`manifest.json`: all that the service knows about a model, apart from its weights."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, JsonValue, TypeAdapter, model_validator

from earscape.features.kinds import Features, NamedFeatures, SpectralFeatures
from earscape.models.migration import migrated

_Power = Annotated[float, Field(ge=0.1, le=10)]


class Label(BaseModel, frozen=True, extra="forbid"):
    """One column of the model's scores."""

    name: str = Field(min_length=1)
    threshold: float | None = Field(
        default=None, ge=0, le=1, description="The score from which it is best taken to be present."
    )


class SceneLabel(Label, frozen=True):
    """A scene, and what a hearing device should make of it."""

    environment: str | None = Field(default=None, description="The default is the name itself.")
    speech: bool = Field(default=False, description="Whether people are talking.")
    program: str | None = Field(default=None, description="The hearing program to suggest.")


class Licence(BaseModel, frozen=True, extra="forbid"):
    """What the training data allows."""

    commercial_use: bool | None = Field(default=None, description="Null if not established.")
    notice: str = ""


class Steadiness(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """When the `steady` aggregation changes its label. Leads are natural logs of score ratios."""

    margin: float = Field(default=0.5, ge=0, description="The lead that a window must exceed.")
    evidence: float = Field(default=14, gt=0, description="The total lead that makes a change.")


class EventRule(BaseModel, frozen=True, extra="forbid"):
    """An event is where the first label's score, sustained over `windows`, reaches `threshold`.

    A saw that runs for only a few seconds counts too, if the detector is much surer of it: its
    score over `burst_windows`, raised to `burst_power`, must reach the same threshold.
    """

    threshold: float = Field(default=0.5, gt=0, le=1)
    windows: int = Field(default=10, ge=1, le=1000)
    burst_windows: int | None = Field(default=None, ge=1, le=1000)
    burst_power: float = Field(default=2, ge=1, le=100)


class Manifest(BaseModel, frozen=True, extra="forbid"):
    """What every model's manifest has. Its name and version are those of its folders."""

    format_version: Literal[2]
    task: str
    description: str = ""
    sha256: str = Field(pattern="^[0-9a-f]{64}$", description="Of `model.onnx`.")
    labels: tuple[Label, ...] = Field(min_length=2)
    features: Features
    window_frames: int = Field(gt=0, le=10_000)
    hop_frames: int = Field(gt=0)
    history_frames: int = Field(default=0, ge=0, description="How far before a window it listens.")
    licence: Licence = Licence()
    training: dict[str, JsonValue] = {}
    metrics: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _check_windows_and_labels(self) -> Self:
        if len(set(self.label_names)) < len(self.labels):
            raise ValueError("labels must have different names")
        if self.hop_frames > self.window_frames:
            raise ValueError("hop_frames must not exceed window_frames")
        if isinstance(self.features, NamedFeatures) and self.hop_frames != self.window_frames:
            raise ValueError("segments do not overlap, so hop_frames must equal window_frames")
        return self

    @property
    def label_names(self) -> list[str]:
        """The labels in the order of the model's scores."""
        return [label.name for label in self.labels]

    @property
    def window_s(self) -> float:
        """The length of a window."""
        return round(self.window_frames * self.features.frame_hop_s, 6)

    @property
    def hop_s(self) -> float:
        """The time from one window to the next."""
        return round(self.hop_frames * self.features.frame_hop_s, 6)


class ClassifierManifest(Manifest, frozen=True):
    """A model that gives every moment one of its labels."""

    silence_label: str | None = Field(default=None, description="The default is the first label.")
    steadiness: Steadiness = Steadiness()
    unknown_threshold: float = Field(
        default=0.5, gt=0, le=1, description="For a model that has the output `unknown`."
    )

    @model_validator(mode="after")
    def _check_silence_label(self) -> Self:
        if self.silence_label is not None and self.silence_label not in self.label_names:
            raise ValueError(f"silence_label {self.silence_label!r} is not one of the labels")
        return self

    @property
    def silence_index(self) -> int:
        """The label for audio in which there is nothing to hear."""
        return self.label_names.index(self.silence_label) if self.silence_label else 0


class SceneManifest(ClassifierManifest, frozen=True):
    """A model of scenes, for clips and timelines."""

    task: Literal["scene"] = "scene"
    labels: tuple[SceneLabel, ...] = Field(min_length=2)
    features: SpectralFeatures = Field(discriminator="kind")
    clip_powers: tuple[_Power, _Power] = Field(
        default=(1, 1), description="Calibrate a clip's scores: for 1 window, and for 20 or more."
    )


class ChainsawManifest(Manifest, frozen=True):
    """A detector of its first label. The second stands for everything else."""

    task: Literal["chainsaw"] = "chainsaw"
    features: SpectralFeatures = Field(discriminator="kind")
    events: EventRule = EventRule()


class EgocentricManifest(ClassifierManifest, frozen=True):
    """A model of the places that a badge is worn in."""

    task: Literal["egocentric"] = "egocentric"
    features: NamedFeatures = Field(discriminator="kind")
    subtracts_participant_mean: bool = False


class ForegroundManifest(Manifest, frozen=True):
    """A detector of the wearer's own voice, which is its first label."""

    task: Literal["foreground"] = "foreground"
    features: NamedFeatures = Field(discriminator="kind")
    threshold: float = Field(default=0.5, gt=0, le=1)


_ANY_MANIFEST: TypeAdapter[Manifest] = TypeAdapter(
    Annotated[
        SceneManifest | ChainsawManifest | EgocentricManifest | ForegroundManifest,
        Field(discriminator="task"),
        BeforeValidator(migrated),
    ],
    config={"defer_build": True},
)


def parse_manifest(content: bytes | Mapping[str, Any]) -> Manifest:
    """Read a manifest of any task, in any released format.

    Args:
        content: The text of `manifest.json`, or its fields.

    Raises:
        pydantic.ValidationError: It is not valid.
    """
    if isinstance(content, bytes):
        return _ANY_MANIFEST.validate_json(content)
    return _ANY_MANIFEST.validate_python(content)
