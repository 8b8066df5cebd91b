"""Adding a finished model to a registry."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import keras
from pydantic import JsonValue

from earscape.audio.arrays import Floats
from earscape.io.console import say
from earscape.models.manifest import Licence, Manifest, parse_manifest
from earscape.models.model import KERAS_FILE, Model
from earscape.models.store import UNKNOWN_SHA256, add_model
from earscape_training.augment.effects import RATE_HZ
from earscape_training.data.corpus import Recording
from earscape_training.export.onnx import to_onnx
from earscape_training.export.serving import Serving, write_saved_model
from earscape_training.export.trials import simulated_runs
from earscape_training.loop.energy import EnergyLog
from earscape_training.loop.run import Run

_NON_COMMERCIAL = "Some of the training audio is non-commercial or has no stated licence."


@dataclass(frozen=True)
class Trained:
    """A network, its manifest, and its run's folder."""

    network: keras.Model
    manifest: Manifest
    folder: Path
    trials: Sequence[Floats] = field(default=())  # where simulated sounds would not do

    def with_metrics(self, **metrics: JsonValue) -> "Trained":
        """Return it with figures in its manifest."""
        return replace(self, manifest=self.manifest.model_copy(update={"metrics": metrics}))

    def add_to(self, registry: Path, name: str) -> Path:
        """Add it to a registry, once its ONNX has matched it."""
        serving = Serving(self.network, self.manifest)
        cases = serving.cases(self.trials or simulated_runs(self.manifest))
        weights = to_onnx(serving.function, serving.signature, cases)
        self.network.save(self.folder / KERAS_FILE)
        more = {KERAS_FILE: (self.folder / KERAS_FILE).read_bytes()}
        return add_model(registry, name, weights, self.manifest, more)

    def publish(self, run: Run) -> Path:
        """Leave a SavedModel among the run's files, and return the new model's folder."""
        write_saved_model(Serving(self.network, self.manifest), self.folder / "saved_model")
        say(f"Wrote {self.folder / 'saved_model'}.")
        return self.add_to(run.models, run.name)


def draft_manifest(**fields: Any) -> Manifest:
    """Return the manifest of a model that has no ONNX file yet."""
    return parse_manifest({"format_version": 2, "sha256": UNKNOWN_SHA256, **fields})


def provenance(
    run: Run,
    folder: Path,
    recordings: Sequence[Recording],
    parent: Model | None,
    **facts: JsonValue,
) -> dict[str, Any]:
    """Return the manifest's `training` and `licence`."""
    seconds: Counter[str] = Counter()
    for recording in recordings:
        seconds[recording.label] += round(len(recording.samples) / RATE_HZ)
    training: dict[str, JsonValue] = {
        "started_from": f"{parent.name}:{parent.version}" if parent else "random weights",
        **facts,
        "seed": run.seed,
        "fitting": {
            name: value if isinstance(value, str) else float(f"{value:.3g}")
            for name, value in EnergyLog(folder).total
        },
        "teacher": "YAMNet" if run.teacher else None,
        "seconds_by_label": dict(sorted(seconds.items())),
        "files_by_licence": dict(
            Counter(r.licence or "not stated" for r in recordings).most_common()
        ),
        "origins": [*sorted({r.origin for r in recordings if r.origin})],
    }
    licence = parent.manifest.licence if parent else Licence()  # fine-tuning lifts no restriction
    if any("NC" in r.licence.upper().replace(" ", "-").split("-") for r in recordings):
        licence = Licence(commercial_use=False, notice=_NON_COMMERCIAL)
    return {
        "training": {name: value for name, value in training.items() if value not in ({}, [])},
        "licence": licence,
    }
