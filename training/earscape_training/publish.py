"""Adding a finished model to a registry."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from earscape.models.manifest import Licence, Manifest
from earscape.models.model import CARD_FILE, MANIFEST_FILE, MODEL_FILE, Model
from earscape.models.registry import Registry
from earscape_training.corpus import Recording
from earscape_training.energy import Ledger
from earscape_training.run import Run
from earscape_training.sound.effects import RATE_HZ


def publish(run: Run, weights: bytes, **fields: Any) -> Path:
    """Write the model's folder under the next free version, whole or not at all."""
    manifest = Manifest(format_version=1, sha256=hashlib.sha256(weights).hexdigest(), **fields)
    taken = [e.version for e in Registry(run.models).entries if e.name == run.name]
    version = 1 + max((int(text) for text in taken if text.isdecimal()), default=0)
    folder = run.models / run.name / str(version)
    folder.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as hidden:
        draft = Path(hidden, run.name, folder.name)
        draft.mkdir(parents=True)
        (draft / MODEL_FILE).write_bytes(weights)
        (draft / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2) + "\n", "utf-8")
        (draft / CARD_FILE).write_text(_card(f"{run.name}:{version}", manifest), "utf-8")
        Model(draft)  # the service's own checks
        draft.rename(folder)
    return folder


def provenance(
    run: Run, folder: Path, parameters: int, recordings: Sequence[Recording], **more: JsonValue
) -> dict[str, Any]:
    """Return the manifest's `training` and `licence`."""
    seconds: Counter[str] = Counter()
    for recording in recordings:
        seconds[recording.label] += round(len(recording.samples) / RATE_HZ)
    training: dict[str, JsonValue] = {
        **more,
        "steps": run.steps,
        "seed": run.seed,
        "parameters": parameters,
        "fitting": {
            name: value if isinstance(value, str) else float(f"{value:.3g}")
            for name, value in Ledger(folder).total
        },
        "teacher": "YAMNet" if run.teacher else None,
        "seconds_by_label": dict(sorted(seconds.items())),
        "files_by_licence": dict(
            Counter(r.licence or "not stated" for r in recordings).most_common()
        ),
        "origins": [*sorted({r.origin for r in recordings if r.origin})],
    }
    training = {name: value for name, value in training.items() if value not in ({}, [])}
    if any("NC" in r.licence.upper().replace(" ", "-").split("-") for r in recordings):
        notice = "Some of the training audio is non-commercial or has no stated licence."
        return {"training": training, "licence": Licence(commercial_use=False, notice=notice)}
    return {"training": training}


def _card(title: str, manifest: Manifest) -> str:
    facts = {**manifest.training, **manifest.metrics}
    lines = [
        f"# {title}\n",
        f"{manifest.description} {manifest.licence.notice}".strip() + "\n",
        f"Labels: {', '.join(manifest.label_names)}.\n",
        *(f"- {name.replace('_', ' ')}: {value}" for name, value in facts.items()),
    ]
    if not manifest.metrics:
        lines.append("\nIts accuracy has not been measured.")
    return "\n".join(lines) + "\n"
