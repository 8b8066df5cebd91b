"""One loaded and checked model."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from pydantic import ValidationError

from earscape.audio.arrays import Floats
from earscape.errors import ModelDamagedError, describe
from earscape.models.manifest import Manifest

MODEL_FILE = "model.onnx"
MANIFEST_FILE = "manifest.json"
CARD_FILE = "README.md"
KERAS_FILE = "model.keras"  # for fine-tuning and export; the service never opens it


class Output(NamedTuple):
    """What one run of a model gives."""

    scores: Floats  # (windows, labels)
    unknown: Floats | None  # (windows,): that the sound is none of the labels
    history: Floats | None  # for the next run


class Model:
    """Turns a run of frames into one row of scores for each window. Threads may share it.

    A `dormant` one is known to run, and takes no memory for a session until it is first used.
    """

    def __init__(self, folder: Path, *, dormant: bool = False) -> None:
        self.folder, self.name, self.version = folder, folder.parent.name, folder.name
        try:
            self.manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
            weights = (folder / MODEL_FILE).read_bytes()
        except OSError as error:
            name = Path(error.filename or "a file").name
            raise self._damaged(f"{name} cannot be read ({error.strerror})") from error
        except ValidationError as error:
            raise self._damaged(
                f"{MANIFEST_FILE} is not valid ({describe(error.errors())})"
            ) from error
        if hashlib.sha256(weights).hexdigest() != self.manifest.sha256:
            raise self._damaged(f"{MODEL_FILE} does not match the checksum in its manifest")
        if dormant:
            return
        try:
            self._network = _Network(weights)
            fits = self._fits_manifest()
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise self._damaged(f"{MODEL_FILE} does not run on the manifest's features") from error
        if not fits:
            raise self._damaged(f"{MODEL_FILE} does not score the manifest's windows and labels")

    def run(self, frames: Floats, history: Floats | None = None) -> Output:
        """Score whole windows. A stream starts with no history."""
        return self._network.run(frames, history)

    @cached_property
    def _network(self) -> "_Network":
        return _Network((self.folder / MODEL_FILE).read_bytes())

    def _fits_manifest(self) -> bool:
        manifest = self.manifest
        shape = (manifest.window_frames + 2 * manifest.hop_frames, manifest.features.width)
        frames = np.random.default_rng(0).standard_normal(shape, np.float32)
        scores, unknown, _ = self.run(frames, self.run(frames).history)
        if unknown is not None and unknown.shape != (3,):
            return False
        in_range = bool(np.all((scores > -1e-4) & (scores < 1 + 1e-4)))
        return scores.shape == (3, len(manifest.labels)) and in_range

    def _damaged(self, cause: str) -> ModelDamagedError:
        return ModelDamagedError(f"The model {self.name}:{self.version} is damaged: {cause}.")


class _Network:
    def __init__(self, weights: bytes) -> None:
        self._session = open_session(weights)
        shapes = {item.name: item.shape for item in self._session.get_inputs()}
        self._history_shape = shapes.get("history")
        given = {item.name for item in self._session.get_outputs()}
        self._outputs = ["scores", *given & {"unknown", "next_history"}]

    def run(self, frames: Floats, history: Floats | None) -> Output:
        inputs = {"frames": frames}
        if self._history_shape is not None:
            inputs["history"] = np.zeros(self._history_shape, "f4") if history is None else history
        got = dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))
        history = got["next_history"] if "history" in inputs else None
        return Output(got["scores"], got.get("unknown"), history)


def open_session(weights: bytes) -> onnxruntime.InferenceSession:
    """Open a session on one thread: requests supply the parallelism, and idle threads spin."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # or each model keeps its own peak for ever
    options.log_severity_level = 4  # its errors reach us as exceptions
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
