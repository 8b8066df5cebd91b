"""Adding models to a user's registry and removing them, so that a server never sees half of one."""

import hashlib
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from earscape.errors import InvalidOptionError, ModelNotFoundError
from earscape.models.manifest import Manifest
from earscape.models.model import CARD_FILE, MANIFEST_FILE, MODEL_FILE, Model
from earscape.models.registry import Registry

UNKNOWN_SHA256 = "0" * 64
"""Stands in a manifest until `add_model` has the weights."""


def check_name(name: str) -> None:
    """Refuse a name that could not be a folder's, or part of a URL."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InvalidOptionError("A model's name may have letters, digits, '_', '-' and '.'.")


def add_model(
    registry: Path, name: str, weights: bytes, manifest: Manifest, more: Mapping[str, bytes] = {}
) -> Path:
    """Write a model's folder, with any `more` files, under the next free version."""
    check_name(name)
    manifest = for_weights(manifest, weights)
    registry.mkdir(parents=True, exist_ok=True)
    taken = [entry.version for entry in Registry(registry).entries if entry.name == name]
    version = 1 + max((int(text) for text in taken if text.isdecimal()), default=0)
    folder = registry / name / str(version)
    files = {
        MODEL_FILE: weights,
        MANIFEST_FILE: as_file(manifest),
        CARD_FILE: _card(f"{name}:{version}", manifest).encode(),
        **more,
    }
    with tempfile.TemporaryDirectory(prefix=".", dir=registry) as hidden:
        draft = Path(hidden, name, folder.name)
        draft.mkdir(parents=True)
        for file, content in files.items():
            (draft / file).write_bytes(content)
        Model(draft)  # the service's own checks
        folder.parent.mkdir(exist_ok=True)
        draft.rename(folder)
    return folder


def remove_model(registry: Path, reference: str) -> Path:
    """Delete one version of a user's model, and return where it was."""
    matches = Registry(registry).matching(reference)
    own = [entry for entry in matches if not entry.bundled]
    if not own:
        raise ModelNotFoundError(f"{reference} is bundled; only models in {registry} can go.")
    if len(own) > 1:
        versions = ", ".join(f"{entry.name}:{entry.version}" for entry in own)
        raise InvalidOptionError(f"Name the version to remove: {versions}.")
    folder = own[0].folder
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as hidden:
        folder.rename(Path(hidden, folder.name))
    if not any(folder.parent.iterdir()):
        folder.parent.rmdir()
    return folder


def for_weights(manifest: Manifest, weights: bytes) -> Manifest:
    """Return the manifest with these weights' checksum."""
    return manifest.model_copy(update={"sha256": hashlib.sha256(weights).hexdigest()})


def as_file(manifest: Manifest) -> bytes:
    """Return the content of `manifest.json`."""
    return f"{manifest.model_dump_json(indent=2, exclude_none=True)}\n".encode()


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
