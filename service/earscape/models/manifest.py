"""`manifest.json`: all that the service knows about a model, apart from its weights."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from earscape.features.kinds import Features, NamedFeatures

Task = Literal["scene", "chainsaw", "egocentric", "foreground"]
_Power = Annotated[float, Field(ge=0.1, le=10)]


class Label(BaseModel, frozen=True, extra="forbid"):
    """One column of the model's scores."""

    name: str = Field(min_length=1)
    environment: str | None = Field(default=None, description="The default is the name itself.")
    speech: bool = Field(default=False, description="Whether people are talking.")
    program: str | None = Field(default=None, description="The hearing program to suggest.")
    threshold: float | None = Field(
        default=None, ge=0, le=1, description="The score from which it is best taken to be present."
    )


class Licence(BaseModel, frozen=True, extra="forbid"):
    """What the training data allows."""

    commercial_use: bool | None = Field(default=None, description="Null if not established.")
    notice: str = ""


class Steadiness(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """When the `steady` aggregation changes its label. Leads are natural logs of score ratios."""

    margin: float = Field(default=0.5, ge=0, description="The lead that a window must exceed.")
    evidence: float = Field(default=14, gt=0, description="The total lead that makes a change.")


class EventRule(BaseModel, frozen=True, extra="forbid"):
    """An event is where the first label's score, sustained over `windows`, reaches `threshold`."""

    threshold: float = Field(default=0.5, gt=0, le=1)
    windows: int = Field(default=10, ge=1, le=1000)


class Manifest(BaseModel, frozen=True, extra="forbid"):
    """A model's description. Its name and version are those of its folders."""

    format_version: Literal[1]
    task: Task
    description: str = ""
    sha256: str = Field(pattern="^[0-9a-f]{64}$", description="Of `model.onnx`.")
    labels: tuple[Label, ...] = Field(min_length=2)
    silence_label: str | None = Field(default=None, description="The default is the first label.")
    features: Features
    window_frames: int = Field(gt=0, le=10_000)
    hop_frames: int = Field(gt=0)
    history_frames: int = Field(default=0, ge=0, description="How far before a window it listens.")
    steadiness: Steadiness = Steadiness()
    clip_powers: tuple[_Power, _Power] = Field(
        default=(1, 1), description="Calibrate a clip's scores: for 1 window, and for 20 or more."
    )
    events: EventRule = EventRule()
    unknown_threshold: float = Field(
        default=0.5, gt=0, le=1, description="For a model that has the output `unknown`."
    )
    subtracts_participant_mean: bool = False
    licence: Licence = Licence()
    training: dict[str, JsonValue] = {}
    metrics: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if len(set(self.label_names)) < len(self.labels):
            raise ValueError("labels must have different names")
        if self.hop_frames > self.window_frames:
            raise ValueError("hop_frames must not exceed window_frames")
        by_name = self.task in {"egocentric", "foreground"}
        if by_name != isinstance(self.features, NamedFeatures):
            raise ValueError(f"the {self.task} task cannot use {self.features.kind} features")
        if by_name and self.hop_frames != self.window_frames:
            raise ValueError("segments do not overlap, so hop_frames must equal window_frames")
        return self

    @property
    def label_names(self) -> list[str]:
        """The labels in the order of the model's scores."""
        return [label.name for label in self.labels]

    @property
    def silence_index(self) -> int:
        """The label for audio in which there is nothing to hear."""
        names = self.label_names
        return names.index(self.silence_label) if self.silence_label in names else 0

    @property
    def window_s(self) -> float:
        """The length of a window."""
        return round(self.window_frames * self.features.frame_hop_s, 6)

    @property
    def hop_s(self) -> float:
        """The time from one window to the next."""
        return round(self.hop_frames * self.features.frame_hop_s, 6)
