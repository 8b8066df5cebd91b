"""YAMNet as a teacher: what it hears in each recording becomes a second thing to predict."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils

from earscape.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape_training.corpus import Excerpt, Recording
from earscape_training.sound.effects import gain, normalise

COMPONENTS = 64
_WINDOW_SAMPLES = 15600
_EMBEDDING_SHAPE = [1, 1, 1, 1024]


class Teacher:
    """The main components of YAMNet's embedding, computed once for each second of the corpus.

    The lesson for a mixture is that of its clean background, which costs nothing at each step
    and teaches the student to hear a scene through speech and through a poor microphone.
    """

    def __init__(self, yamnet: Path, recordings: Sequence[Recording]) -> None:
        interpreter = _embedder(yamnet)
        recordings = [r for r in recordings if r.label not in {"speech", "rir"}]
        embeddings = [_embed(interpreter, r.samples) for r in recordings]
        pooled = np.concatenate(embeddings)
        mean = pooled.mean(axis=0)
        variances, axes = np.linalg.eigh(np.cov(pooled, rowvar=False))
        # Half whitened: the first components would otherwise be nearly all of the loss.
        spread = variances[-COMPONENTS:].clip(min=1e-9) ** 0.25
        projection = axes[:, -COMPONENTS:] / spread / np.sqrt(np.mean(spread**2))
        self._lessons = {
            r.file: ((embedding - mean) @ projection).astype(np.float32)
            for r, embedding in zip(recordings, embeddings, strict=True)
        }

    def lesson(self, excerpt: Excerpt) -> Floats | None:
        """Return what YAMNet heard in an excerpt, if it came from one known recording."""
        if excerpt.recording is None or excerpt.recording.file not in self._lessons:
            return None
        lessons = self._lessons[excerpt.recording.file]
        first = min(round(excerpt.start / _WINDOW_SAMPLES), len(lessons) - 1)
        count = max(1, round(len(excerpt.samples) / _WINDOW_SAMPLES))
        return np.asarray(lessons[first : first + count].mean(axis=0))


def lesson_targets(lessons: Sequence[Floats | None]) -> tuple[Floats, Floats]:
    """Return a batch's lessons, and a weight of 0 for each example that has none."""
    none = np.zeros(COMPONENTS, np.float32)
    weights = np.array([lesson is not None for lesson in lessons], np.float32)
    return np.stack([none if lesson is None else lesson for lesson in lessons]), weights


def _embedder(yamnet: Path) -> Interpreter:
    """Load the classifier with its embedding as the output."""
    try:
        model = flatbuffer_utils.read_model_from_bytearray(yamnet.read_bytes())
        graph = model.subgraphs[0]
        shapes = [list(t.shape) if t.shape is not None else [] for t in graph.tensors]
        graph.outputs = [shapes.index(_EMBEDDING_SHAPE)]
    except OSError:
        raise
    except Exception as error:
        raise InvalidOptionError(f"{yamnet} is not Google's int8 yamnet.tflite.") from error
    content = bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    interpreter = Interpreter(model_content=content, num_threads=1)
    interpreter.allocate_tensors()
    return interpreter


def _embed(interpreter: Interpreter, samples: Floats) -> Floats:
    source, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    scale, zero = result["quantization"]
    count = max(1, len(samples) // _WINDOW_SAMPLES)
    rows = []
    for window in np.resize(normalise(samples) * gain(-26), (count, _WINDOW_SAMPLES)):
        interpreter.set_tensor(source["index"], window)
        interpreter.invoke()
        rows.append(interpreter.get_tensor(result["index"]).ravel())
    return np.asarray(np.sqrt((np.array(rows, np.float32) - zero) * scale), np.float32)
