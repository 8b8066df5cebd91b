"""One loaded and checked model."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from pydantic import ValidationError

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError, ModelDamagedError, describe
from earscape.models.manifest import Manifest, parse_manifest

if TYPE_CHECKING:
    import onnxruntime

MODEL_FILE = "model.onnx"
MANIFEST_FILE = "manifest.json"
CARD_FILE = "README.md"
KERAS_FILE = "model.keras"  # for fine-tuning and export; the service never opens it

_M = TypeVar("_M", bound=Manifest)


class Output(NamedTuple):
    """What one run of a model gives. All but the scores are optional outputs of its graph."""

    scores: Floats  # (windows, labels)
    unknown: Floats | None = None  # (windows,): that the sound is none of the labels
    snr_db: Floats | None = None  # (windows,): of speech to noise
    embedding: Floats | None = None  # (windows, width): the input of the last layer
    next_history: Floats | None = None  # for the next run


class Model:
    """Turns a run of frames into one row of scores for each window. Threads may share it.

    Args:
        folder: `<name>/<version>`, with a manifest and an ONNX file.

    Raises:
        ModelDamagedError: A file is missing or invalid, or the two do not agree.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.parent.name
        self.version = folder.name
        self.manifest, weights = self._read()
        try:
            self._session = open_session(weights)
            shapes = {item.name: item.shape for item in self._session.get_inputs()}
            self._history_shape = shapes.get("history")
            given = {item.name for item in self._session.get_outputs()}
            self._outputs = [name for name in Output._fields if name in given]
            fits = self._fits_manifest()
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise self._damaged(f"{MODEL_FILE} does not run on the manifest's features") from error
        if not fits:
            raise self._damaged(f"{MODEL_FILE} does not score the manifest's windows and labels")

    @property
    def reference(self) -> str:
        """`name:version`, which means this model and no other."""
        return f"{self.name}:{self.version}"

    def manifest_as(self, kind: type[_M]) -> _M:
        """Return the manifest with its task's own fields.

        Raises:
            InvalidOptionError: The model is for another task.
        """
        if not isinstance(self.manifest, kind):
            raise InvalidOptionError(
                f"The model {self.name!r} is for the {self.manifest.task} task."
            )
        return self.manifest

    def run(self, frames: Floats, history: Floats | None = None) -> Output:
        """Score whole windows.

        Args:
            frames: (frames, features).
            history: The last run's `next_history`, or None at the start of a stream.
        """
        inputs = {"frames": frames}
        if self._history_shape is not None:
            inputs["history"] = np.zeros(self._history_shape, "f4") if history is None else history
        values = self._session.run(self._outputs, inputs)
        return Output(**dict(zip(self._outputs, values, strict=True)))

    def _read(self) -> tuple[Manifest, bytes]:
        try:
            manifest = parse_manifest((self.folder / MANIFEST_FILE).read_bytes())
            weights = (self.folder / MODEL_FILE).read_bytes()
        except OSError as error:
            name = Path(error.filename or "a file").name
            raise self._damaged(f"{name} cannot be read ({error.strerror})") from error
        except ValidationError as error:
            findings = describe(error.errors())
            raise self._damaged(f"{MANIFEST_FILE} is not valid ({findings})") from error
        if hashlib.sha256(weights).hexdigest() != manifest.sha256:
            raise self._damaged(f"{MODEL_FILE} does not match the checksum in its manifest")
        return manifest, weights

    def _fits_manifest(self) -> bool:
        """Run three windows of noise twice, and check the outputs' shapes and range."""
        manifest = self.manifest
        shape = (manifest.window_frames + 2 * manifest.hop_frames, manifest.features.width)
        frames = np.random.default_rng(0).standard_normal(shape, np.float32)
        output = self.run(frames, self.run(frames).next_history)
        # Somebody else's graph may well use these names for something else.
        if output.snr_db is not None and output.snr_db.shape != (3,):
            self._outputs.remove("snr_db")
        if output.embedding is not None and output.embedding.shape[:-1] != (3,):
            self._outputs.remove("embedding")
        return (
            output.scores.shape == (3, len(manifest.labels))
            and bool(np.all((output.scores > -1e-4) & (output.scores < 1 + 1e-4)))
            and (output.unknown is None or output.unknown.shape == (3,))
            and (output.next_history is not None or self._history_shape is None)
        )

    def _damaged(self, cause: str) -> ModelDamagedError:
        return ModelDamagedError(f"The model {self.reference} is damaged: {cause}.")


def open_session(weights: bytes) -> "onnxruntime.InferenceSession":
    """Open a session on one thread: requests supply the parallelism, and idle threads spin."""
    import onnxruntime  # noqa: PLC0415 (`earscape --help` and the client need none)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # or each model keeps its own peak for ever
    options.log_severity_level = 4  # its errors reach us as exceptions
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
