"""The registry as callers see it."""

from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from earscape.features.kinds import NamedFeatures
from earscape.models.entries import Entry
from earscape.models.manifest import EgocentricManifest, Licence
from earscape.models.model import Model
from earscape.models.registry import Registry


class ModelInfo(BaseModel):
    """One version of one model. A damaged model has no fields after `default`."""

    name: str
    version: str
    bundled: bool
    status: Literal["ready", "damaged"]
    error: str | None = None
    default: bool = Field(default=False, description="Whether the name alone means this version.")
    task: str | None = None
    description: str | None = None
    labels: list[str] = []
    thresholds: dict[str, float] = Field(default={}, description="For the labels that have one.")
    features: str | None = Field(default=None, description="The kind that the model takes.")
    columns: list[str] = Field(default=[], description="What a file of features must have.")
    subtracts_participant_mean: bool = False
    window_s: float | None = None
    hop_s: float | None = None
    sha256: str | None = None
    licence: Licence | None = None
    metrics: dict[str, JsonValue] = {}


class Catalogue(BaseModel):
    """Every model that the registry found."""

    models: list[ModelInfo]


def catalogue(registry: Registry) -> Catalogue:
    """Load and describe every model."""
    listing = registry.listing()
    return Catalogue(models=[_describe(entry, is_default) for entry, is_default in listing])


def _describe(entry: Entry, is_default: bool) -> ModelInfo:
    name = entry.name
    version = entry.version
    model = entry.loaded
    if not isinstance(model, Model):
        return ModelInfo(
            name=name,
            version=version,
            bundled=entry.bundled,
            status="damaged",
            error=model,
            default=is_default,
        )
    manifest = model.manifest
    features = manifest.features
    return ModelInfo(
        name=name,
        version=version,
        bundled=entry.bundled,
        status="ready",
        default=is_default,
        task=manifest.task,
        description=manifest.description,
        labels=manifest.label_names,
        thresholds={x.name: x.threshold for x in manifest.labels if x.threshold is not None},
        features=features.kind,
        columns=list(features.columns) if isinstance(features, NamedFeatures) else [],
        subtracts_participant_mean=isinstance(manifest, EgocentricManifest)
        and manifest.subtracts_participant_mean,
        window_s=manifest.window_s,
        hop_s=manifest.hop_s,
        sha256=manifest.sha256,
        licence=manifest.licence,
        metrics=manifest.metrics,
    )
