"""Adding a finished model to a registry."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import keras
from pydantic import JsonValue

from earscape.audio.arrays import Floats
from earscape.io.console import say
from earscape.models.manifest import Manifest, parse_manifest
from earscape.models.model import KERAS_FILE, Model
from earscape.models.store import UNKNOWN_SHA256, add_model
from earscape_training.adapt.memory import memory_file
from earscape_training.adapt.rehearsal import rehearsal_clips
from earscape_training.augment.effects import RATE_HZ
from earscape_training.data.clip import Clip
from earscape_training.data.corpus import Recording
from earscape_training.data.licences import CREDITS_FILE, credits_table, licence_of
from earscape_training.data.model_files import MEMORY_FILE
from earscape_training.export.onnx import to_onnx
from earscape_training.export.serving import Serving, write_saved_model
from earscape_training.export.trials import simulated_runs
from earscape_training.loop.energy import EnergyLog
from earscape_training.loop.run import Run

Rehearsal = Callable[[], Iterable[Clip]]


@dataclass(frozen=True)
class Trained:
    """A network, its manifest, and its run's folder."""

    network: keras.Model
    manifest: Manifest
    folder: Path
    credits: bytes = b""  # the content of its credits file, if it has one
    rehearsal: Rehearsal | None = None  # gives the clips for its memory, which adapting needs
    trials: Sequence[Floats] = field(default=())  # to check the export on, for simulated sounds

    def with_metrics(self, **metrics: JsonValue) -> "Trained":
        """Return a copy with figures in its manifest."""
        return replace(self, manifest=self.manifest.model_copy(update={"metrics": metrics}))

    def add_to(self, registry: Path, name: str) -> Path:
        """Export the model to a registry, and return its folder there.

        Raises:
            ExportError: The ONNX file does not give the network's outputs.
        """
        serving = Serving(self.network, self.manifest)
        cases = serving.cases(self.trials or simulated_runs(self.manifest))
        weights = to_onnx(serving.function, serving.signature, cases)
        self.network.save(self.folder / KERAS_FILE)
        files = {KERAS_FILE: (self.folder / KERAS_FILE).read_bytes()}
        if self.credits:
            files[CREDITS_FILE] = self.credits
        if self.rehearsal:
            files[MEMORY_FILE] = memory_file(weights, self.manifest, self.rehearsal())
        return add_model(registry, name, weights, self.manifest, files)

    def publish(self, run: Run) -> Path:
        """Write a SavedModel among the run's files, and return the new model's folder."""
        write_saved_model(Serving(self.network, self.manifest), self.folder / "saved_model")
        say(f"Wrote {self.folder / 'saved_model'}.")
        return self.add_to(run.models, run.name)


def draft_manifest(**fields: Any) -> Manifest:
    """Return the manifest of a model that has no ONNX file yet."""
    return parse_manifest({"format_version": 2, "sha256": UNKNOWN_SHA256, **fields})


def rehearsal_of(recordings: Sequence[Recording], manifest: Manifest) -> Rehearsal:
    """Return what gives a model's rehearsal clips, from the recordings that it was trained on."""
    return partial(rehearsal_clips, recordings, manifest.label_names, manifest.task)


def credits_for(recordings: Sequence[Recording], parent: Model | None) -> bytes:
    """Return the credits of a model's own audio, and of the audio that its parent learned from."""
    if parent and (parent.folder / CREDITS_FILE).is_file():
        return credits_table(recordings, (parent.folder / CREDITS_FILE).read_bytes())
    return credits_table(recordings)


def provenance(
    run: Run,
    folder: Path,
    recordings: Sequence[Recording],
    parent: Model | None,
    **facts: JsonValue,
) -> dict[str, Any]:
    """Return the manifest's `training` and `licence`.

    Args:
        run: The run's arguments.
        folder: The run's folder, which has its energy log.
        recordings: What the model was trained on.
        parent: The model that it started from, if any.
        **facts: More entries for `training`.
    """
    seconds: Counter[str] = Counter()
    for recording in recordings:
        seconds[recording.label] += round(len(recording.samples) / RATE_HZ)
    licences = Counter(r.licence or "not stated" for r in recordings)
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
        "files_by_licence": dict(licences.most_common()),
        "origins": [*sorted({r.origin for r in recordings if r.origin})],
    }
    return {
        "training": {name: value for name, value in training.items() if value not in ({}, [])},
        "licence": licence_of(recordings, parent.manifest.licence if parent else None),
    }
