"""Somebody's SavedModel to a form that `earscape models import` reads."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from earscape.errors import InvalidOptionError
from earscape.models.manifest import Manifest
from earscape_training.export.onnx import to_onnx
from earscape_training.export.trials import simulated_runs


def as_onnx(folder: Path, manifest: Manifest) -> bytes:
    """Convert one that maps the manifest's `frames` to `scores`."""
    loaded = _load(folder)
    function = loaded.signatures.get("serving_default")
    specs = function.structured_input_signature[1] if function else {}
    if not (
        {"frames"} <= set(specs) <= {"frames", "history"}
        and "scores" in function.structured_outputs
    ):
        raise InvalidOptionError(
            f"The default signature of {folder} must take `frames` and give `scores`."
        )
    state = {
        name: np.zeros(spec.shape, np.float32) for name, spec in specs.items() if name != "frames"
    }
    cases = []
    for frames in simulated_runs(manifest):
        inputs = {"frames": frames, **state}
        try:
            outputs = function(**{name: tf.constant(value) for name, value in inputs.items()})
        except (TypeError, tf.errors.OpError) as error:
            raise InvalidOptionError(
                f"{folder} does not run on the manifest's features."
            ) from error
        cases.append((inputs, {name: value.numpy() for name, value in outputs.items()}))
    signature = [tf.TensorSpec(spec.shape, spec.dtype, name) for name, spec in specs.items()]
    by_position = tf.function(
        lambda *values: function(**dict(zip(specs, values, strict=True))), input_signature=signature
    )
    return to_onnx(by_position, signature, cases)


def as_litert(folder: Path) -> bytes:
    """Convert a YAMNet-shaped one, which folds its batch normalisation in."""
    _load(folder)
    converter = tf.lite.TFLiteConverter.from_saved_model(str(folder))
    converter.target_spec.supported_ops = [
        tf.lite.OpsSet.TFLITE_BUILTINS,
        tf.lite.OpsSet.SELECT_TF_OPS,
    ]
    try:
        return bytes(converter.convert())
    except Exception as error:  # the converter's errors share no narrower base
        raise InvalidOptionError(f"{folder} cannot be converted; it needs --manifest.") from error


def _load(folder: Path) -> Any:
    try:
        return tf.saved_model.load(folder)
    except Exception as error:  # nor do the loader's
        raise InvalidOptionError(f"{folder} is not a whole SavedModel.") from error
