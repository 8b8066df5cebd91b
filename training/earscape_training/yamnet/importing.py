"""`earscape models import`: tell what a file is, and add it to a registry."""

import json
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from earscape.errors import InvalidOptionError, describe, naming, needs_extra
from earscape.io.lines import read_lines
from earscape.io.names import normalise_name
from earscape.io.studies import ALIASES
from earscape.io.tables import MissingColumnsError, read_table
from earscape.models.manifest import Manifest, SceneLabel, SceneManifest, parse_manifest
from earscape.models.model import MANIFEST_FILE, MODEL_FILE
from earscape.models.store import UNKNOWN_SHA256, add_model
from earscape_training.data.model_files import companion_files
from earscape_training.data.scenes import QUIET, described
from earscape_training.yamnet import graph
from earscape_training.yamnet.weights import (
    AUDIOSET_CLASSES,
    FEATURES,
    HOP_FRAMES,
    WINDOW_FRAMES,
    Yamnet,
    parse_yamnet,
    read_yamnet,
)


def import_model(
    source: Path, registry: Path, name: str | None, labels: Path | None, manifest: Path | None
) -> Path:
    """Add a model from elsewhere to a registry, as its name's next version.

    Args:
        source: A YAMNet-shaped LiteRT file, a SavedModel, an ONNX file or a model's folder.
        registry: The user's folder of models.
        name: The default depends on the source.
        labels: For a YAMNet-shaped model, a file of its labels.
        manifest: For any other. The default is the one beside the source.

    Returns:
        The new model's folder.

    Raises:
        EarscapeError: The source is of no known kind, or its labels or manifest do not fit it.
    """
    if (source / "saved_model.pb").is_file():
        with needs_extra("train", "A SavedModel"):
            from earscape_training.export import saved_model  # noqa: PLC0415
        if not labels and (path := _manifest_near(source, manifest)):
            read = _read_manifest(path)
            weights = saved_model.as_onnx(source, read)
            return add_model(registry, name or _named_after(source), weights, read)
        labels = labels or next(source.glob("assets/*class_map.csv"), None)
        yamnet = parse_yamnet(saved_model.as_litert(source), source)
    elif source.is_dir() or not _is_litert(source):
        return _import_onnx(source, registry, name, _manifest_near(source, manifest))
    else:
        yamnet = read_yamnet(source)
    names = _read_labels(labels) if labels else yamnet.labels
    default_name = "yamnet" if len(names) == AUDIOSET_CLASSES else "openyamnet"
    return _add_yamnet(yamnet, names, registry, name or default_name)


def _is_litert(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(8)[4:] == b"TFL3" or file.suffix == ".tflite"


def _import_onnx(source: Path, registry: Path, name: str | None, manifest: Path | None) -> Path:
    if manifest is None:
        raise InvalidOptionError(
            f"{source} is no LiteRT file and no SavedModel. An ONNX file needs --manifest, "
            f"or a {MANIFEST_FILE} beside it."
        )
    weights = source / MODEL_FILE if source.is_dir() else source
    more = companion_files(source) if source.is_dir() else {}
    name = name or _named_after(source)
    return add_model(registry, name, weights.read_bytes(), _read_manifest(manifest), more)


def _named_after(source: Path) -> str:
    """Return a name that cannot take the place of a task's default by accident."""
    stem = source.resolve().name.partition(".")[0]
    usable = stem.isidentifier() or stem.replace("-", "_").isidentifier()
    taken = {"model", "saved_model", "scene", "chainsaw", "egocentric", "foreground"}
    return stem if usable and stem not in taken else "imported"


def _manifest_near(source: Path, given: Path | None) -> Path | None:
    beside = (folder / MANIFEST_FILE for folder in (source, source.resolve().parent))
    return given or next((path for path in beside if path.is_file()), None)


def _read_manifest(path: Path) -> Manifest:
    """Read a manifest, whose checksum may be missing or that of another form of the model."""
    try:
        fields = {"format_version": 1} | json.loads(path.read_bytes())
        return parse_manifest(fields | {"sha256": UNKNOWN_SHA256})
    except ValidationError as error:
        raise InvalidOptionError(f"{path} is not valid: {describe(error.errors())}.") from error
    except (ValueError, TypeError) as error:
        raise InvalidOptionError(f"{path} is not a JSON object.") from error


def _read_labels(path: Path) -> list[str]:
    """Read one name a line, a table like Google's class map, or the header of AHEAD-DS's tables."""
    with path.open("rb") as file, naming(path):
        if not path.name.lower().endswith((".csv", ".tsv", ".gz")):
            return [name for line in read_lines(file) if (name := normalise_name(line))]
        with suppress(MissingColumnsError):
            table = read_table(file, ["file"], ALIASES)
            pairs = zip(table.columns, table.spelled, strict=True)
            return [spelled for column, spelled in pairs if column not in {"", "file"}]
        file.seek(0)
        return [row["display_name"] for _, row in read_table(file, ["display_name"]).records()]


def _add_yamnet(yamnet: Yamnet, names: list[str], registry: Path, name: str) -> Path:
    if not len(set(names) - {""}) == len(names) == len(yamnet.head_bias) > 1:
        raise InvalidOptionError(
            f"The model has {len(yamnet.head_bias)} classes, and there are {len(set(names))} "
            "different labels; give --labels a file with one name a line, in the model's order."
        )
    manifest = SceneManifest(
        format_version=2,
        description=f"A YAMNet of {len(names)} classes, imported.",
        sha256=UNKNOWN_SHA256,
        labels=tuple(
            SceneLabel(name=n, speech=True) if n == "Speech" else described(n) for n in names
        ),
        silence_label=next((n for n in names if n in {"Silence", QUIET}), None),
        features=FEATURES,
        window_frames=WINDOW_FRAMES,
        hop_frames=HOP_FRAMES,
    )
    return add_model(registry, name, graph.classifier(yamnet).SerializeToString(), manifest)
