"""Changing a user's folder of models, so that a server never sees half of a change."""

import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from earscape.errors import InvalidOptionError, ModelDamagedError, ModelNotFoundError
from earscape.io.atomic import atomic_file, atomic_folder, remove_folder
from earscape.models.defaults import PROMOTION_FILE, Promotion
from earscape.models.entries import version_order
from earscape.models.manifest import Manifest
from earscape.models.model import CARD_FILE, MANIFEST_FILE, MODEL_FILE, Model
from earscape.models.registry import Registry

UNKNOWN_SHA256 = "0" * 64
"""Stands in a manifest until `add_model` has the weights."""

# An empty file `<name>/<version>` for each version there has ever been, so that none is reused.
_ISSUED = ".versions"


def check_name(name: str) -> None:
    """Refuse a name that could not be a folder's, or part of a URL."""
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InvalidOptionError("A model's name may have letters, digits, '_', '-' and '.'.")


def add_model(
    registry: Path, name: str, weights: bytes, manifest: Manifest, more: Mapping[str, bytes] = {}
) -> Path:
    """Write a model's folder under a version that the name has never had, and return it.

    Args:
        registry: The user's folder of models, which is made if need be.
        name: The model's name.
        weights: The ONNX file.
        manifest: Its checksum is replaced.
        more: Other files by name, which may include a card.

    Raises:
        InvalidOptionError: The name is not allowed.
        ModelDamagedError: The model fails the service's checks.
    """
    check_name(name)
    manifest = for_weights(manifest, weights)
    marker = _issue_version(registry, name)
    folder = registry / name / marker.name
    files = {
        MODEL_FILE: weights,
        MANIFEST_FILE: as_file(manifest),
        CARD_FILE: _card(f"{name}:{folder.name}", manifest).encode(),
        **more,
    }
    try:
        with atomic_folder(folder) as draft:
            for file, content in files.items():
                (draft / file).write_bytes(content)
            try:
                Model(draft)
            except ModelDamagedError as error:
                raise ModelDamagedError(str(error).replace(draft.name, folder.name)) from error
    except BaseException:
        marker.unlink()  # that version was never served
        _remove_if_empty(marker.parent, marker.parent.parent, folder.parent)
        raise
    return folder


def promote_model(registry: Path, reference: str) -> None:
    """Make `name:version` the default of its name, over all the versions that there are now.

    Raises:
        EarscapeError: No version is named, or it is missing or damaged.
    """
    name, _, version = reference.partition(":")
    models = Registry(registry)
    versions = models.matching(name)
    if not version:
        known = ", ".join(entry.reference for entry in versions)
        raise InvalidOptionError(f"Name the version to promote: {known}.")
    models.find(reference)
    chosen = models.matching(reference)[0]
    others = tuple(entry.version for entry in versions if not entry.bundled and entry != chosen)
    promotion = Promotion(version=None if chosen.bundled else version, held_back=others)
    (registry / name).mkdir(parents=True, exist_ok=True)
    with atomic_file(registry / name / PROMOTION_FILE, overwrite=True) as file:
        file.write(f"{promotion.model_dump_json(indent=2)}\n".encode())


def promotion_advice(folder: Path) -> str | None:
    """Return what to tell a user whose new model's folder has not become the default."""
    name = folder.parent.name
    default = Registry(folder.parents[1]).default(name)
    if default is None or default.folder == folder:
        return None
    return (
        f"The default stays {default.reference}, whose labels differ. Ask for this one by its "
        f"version, or run: earscape models promote {name}:{folder.name}"
    )


def remove_model(registry: Path, reference: str) -> Path:
    """Delete one version of a user's model, and return where it was.

    Raises:
        EarscapeError: The reference matches none of the user's versions, or several.
    """
    own = [entry for entry in Registry(registry).matching(reference) if not entry.bundled]
    if not own:
        raise ModelNotFoundError(f"{reference} is bundled; only models in {registry} can go.")
    if len(own) > 1:
        versions = ", ".join(entry.reference for entry in own)
        raise InvalidOptionError(f"Name the version to remove: {versions}.")
    folder = own[0].folder
    marker = registry / _ISSUED / folder.relative_to(registry)  # one copied in by hand has none
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.touch()
    remove_folder(folder)
    if not any(path.is_dir() for path in folder.parent.iterdir()):
        (folder.parent / PROMOTION_FILE).unlink(missing_ok=True)
        _remove_if_empty(folder.parent)
    return folder


def for_weights(manifest: Manifest, weights: bytes) -> Manifest:
    """Return the manifest with these weights' checksum."""
    return manifest.model_copy(update={"sha256": hashlib.sha256(weights).hexdigest()})


def as_file(manifest: Manifest) -> bytes:
    """Return the content of `manifest.json`."""
    return f"{manifest.model_dump_json(indent=2, exclude_none=True)}\n".encode()


def _issue_version(registry: Path, name: str) -> Path:
    """Create the marker of the next whole number, and return it."""
    markers = registry / _ISSUED / name
    markers.mkdir(parents=True, exist_ok=True)
    taken = [entry.version for entry in Registry(registry).entries if entry.name == name]
    taken += [marker.name for marker in markers.iterdir()]
    number = max((n for version in taken for n in version_order(version)[:1]), default=0)
    while True:
        number += 1
        with suppress(FileExistsError):  # another command has just taken it
            (markers / str(number)).touch(exist_ok=False)
            return markers / str(number)


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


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
