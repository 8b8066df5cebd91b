"""`earscape models export`: a registry's model in each form, each checked against the original."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import tensorflow as tf

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape.features.kinds import ExternalFeatures
from earscape.features.logmel import LogMelSettings
from earscape.models.model import KERAS_FILE, MANIFEST_FILE, MODEL_FILE, Model, open_session
from earscape.models.store import as_file
from earscape_training.adapt.correction import read_correction
from earscape_training.data.licences import CREDITS_FILE
from earscape_training.enums import ExportFormat
from earscape_training.export.int8 import quantise
from earscape_training.export.litert import LiteRtExporter
from earscape_training.export.serving import ExportError, Serving, write_saved_model
from earscape_training.export.streaming import StreamingExporter, streamed_features
from earscape_training.export.tflite_file import litert_runner
from earscape_training.export.trials import frames_of, simulated_sounds
from earscape_training.export.vectors import write_vectors
from earscape_training.nn.heads import load_network

# How far a window's scores may lie from the Keras model's, on average, at the label furthest off.
_TOLERANCES = {
    ExportFormat.SAVED_MODEL: 1e-4,
    ExportFormat.ONNX: 1e-3,
    ExportFormat.ONNX_INT8: 0.1,
    ExportFormat.LITERT: 0.02,
}
_NAMES = {
    ExportFormat.SAVED_MODEL: "saved_model",
    ExportFormat.ONNX: MODEL_FILE,
    ExportFormat.ONNX_INT8: "model.int8.onnx",
    ExportFormat.LITERT: "model.fp16.tflite",
}
_STREAMING_NAMES = {ExportFormat.ONNX: "stream.onnx", ExportFormat.LITERT: "stream.fp16.tflite"}
_SIMULATED_SOUNDS = 28


@dataclass(frozen=True)
class Exported:
    """One form, and how near it came to the Keras model."""

    file: str
    megabytes: float
    mean_difference: str
    same_top_label: str


def export_model(
    model: Model, folder: Path, forms: Collection[ExportFormat], sounds: Sequence[Floats]
) -> Iterator[Exported]:
    """Write a model's exported forms, with its manifest, labels, credits and test vectors.

    Args:
        model: A model that has its Keras file.
        folder: An existing folder to write into.
        forms: The forms to write. With none, all that suit the model are written.
        sounds: Audio to set int8 ranges and to check each form on. With none, it is simulated.

    Yields:
        Each file once it is written and checked. A scene model's ONNX and LiteRT stream too.

    Raises:
        InvalidOptionError: The model has no Keras file, or a form does not suit it.
        ExportError: A form's scores differ too much from the Keras model's.
    """
    if not (model.folder / KERAS_FILE).is_file():
        raise InvalidOptionError(
            f"{model.name}:{model.version} has no {KERAS_FILE} to export from, as a model that "
            f"`earscape train` makes now has. Its ONNX is in {model.folder}."
        )
    suitable = list(ExportFormat)
    if isinstance(model.manifest.features, ExternalFeatures):
        suitable.remove(ExportFormat.ONNX_INT8)  # its ranges would be those of made-up numbers
    if unsuitable := set(forms).difference(suitable):
        raise InvalidOptionError(f"{min(unsuitable)} needs a model that takes audio.")
    exporter = _Exporter(model, sounds or list(simulated_sounds(_SIMULATED_SOUNDS)))
    (folder / MANIFEST_FILE).write_bytes(as_file(model.manifest))
    (folder / "labels.txt").write_text("\n".join(model.manifest.label_names) + "\n", "utf-8")
    if (model.folder / CREDITS_FILE).is_file():
        shutil.copyfile(model.folder / CREDITS_FILE, folder / CREDITS_FILE)
    write_vectors(model, folder / "vectors")
    for form in dict.fromkeys(forms or suitable):
        path = folder / _NAMES[form]
        yield _checked(form, path, *exporter.write(form, path))
        if form in _STREAMING_NAMES and (features := streamed_features(model.manifest)):
            path = folder / _STREAMING_NAMES[form]
            yield _checked(form, path, *exporter.write_streaming(form, path, features))


def _checked(form: ExportFormat, path: Path, actual: Floats, expected: Floats) -> Exported:
    difference = float(abs(actual - expected).max(axis=1).mean())
    if not difference <= _TOLERANCES[form]:
        raise ExportError(
            f"The {form} model's scores lie {difference:.2g} from the Keras model's; "
            "give --examples like the audio that it will hear, or leave that form out."
        )
    size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
    agreement = (actual.argmax(axis=1) == expected.argmax(axis=1)).mean()
    return Exported(path.name, size / 1e6, f"{difference:.1g}", f"{agreement:.0%}")


class _Exporter:
    def __init__(self, model: Model, sounds: Sequence[Floats]) -> None:
        network = load_network(model.folder / KERAS_FILE)
        self._serving = Serving(network, model.manifest, read_correction(model.folder))
        self._onnx = (model.folder / MODEL_FILE).read_bytes()
        self._sounds = sounds

    def write(self, form: ExportFormat, path: Path) -> tuple[Floats, Floats]:
        """Write a form, load it again, and return its scores and the Keras model's."""
        if form == ExportFormat.LITERT:
            litert = LiteRtExporter(self._serving)
            path.write_bytes(content := litert.convert())
            return litert.compare(content, self._sounds)
        inputs, expected = self._cases
        if form == ExportFormat.SAVED_MODEL:
            write_saved_model(self._serving, path)
            loaded = tf.saved_model.load(path)
            return np.concatenate([loaded.serve(**case)["scores"] for case in inputs]), expected
        content = self._onnx if form == ExportFormat.ONNX else quantise(self._onnx, inputs)
        path.write_bytes(content)
        session = open_session(content)
        return np.concatenate([session.run(["scores"], case)[0] for case in inputs]), expected

    def write_streaming(
        self, form: ExportFormat, path: Path, features: LogMelSettings
    ) -> tuple[Floats, Floats]:
        """Do as `write` does, for the file that takes one hop at a time."""
        streaming = StreamingExporter(self._serving, features)
        if form == ExportFormat.LITERT:
            path.write_bytes(content := streaming.as_litert())
            return streaming.compare(litert_runner(content), self._sounds)
        path.write_bytes(content := streaming.as_onnx())
        session = open_session(content)
        names = ["scores", "next_state"]
        return streaming.compare(
            lambda inputs: dict(zip(names, session.run(names, inputs), strict=True)), self._sounds
        )

    @cached_property
    def _cases(self) -> tuple[list[dict[str, Floats]], Floats]:
        runs = (frames_of(sound, self._serving.manifest) for sound in self._sounds)
        inputs, outputs = zip(*self._serving.cases(runs), strict=True)
        return list(inputs), np.concatenate([output["scores"] for output in outputs])
