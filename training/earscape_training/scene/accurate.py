"""`earscape train scene-accurate`: a head on YAMNet's frozen embedding, beside the scene model.

The two are trained apart and their logits are added. Trained together, the head would learn to
trust the scene network, which knows the training recordings by heart.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.random import Generator

from earscape.arrays import Floats
from earscape.errors import InvalidOptionError, InvalidTableError
from earscape.features.logmel import compress, mel_magnitudes
from earscape.importing import yamnet_graph
from earscape.importing.heads import joined
from earscape.importing.yamnet import (
    EMBEDDING_WIDTH,
    FEATURES,
    HOP_FRAMES,
    WINDOW_FRAMES,
    Yamnet,
    read_yamnet,
)
from earscape.models.model import KERAS_FILE, MANIFEST_FILE, MODEL_FILE, open_session
from earscape.models.shelf import add_model, as_file, for_weights
from earscape.progress import say
from earscape_training.corpus import fingerprint
from earscape_training.export.onnx import to_onnx
from earscape_training.fitting import Batch, Recycler, Schedule, fit
from earscape_training.heads import load_network, with_heads
from earscape_training.publish import draft_manifest, provenance
from earscape_training.reading import read_corpus
from earscape_training.run import Run
from earscape_training.scene import network
from earscape_training.scene.mixing import MixedScenes
from earscape_training.scene.objective import scene_loss
from earscape_training.sound.devices import Microphones
from earscape_training.start import Start
from earscape_training.targets import Example, batch_of
from earscape_training.trunk import unit

_SCHEDULE = Schedule(steps=1200, peak_rate=3e-3, orthogonal=False)
_BATCH_SIZE, _USES, _KEPT = 128, 6, 20_000
_WINDOWS = 4  # of a mixture, end to end
_OUR_WEIGHT, _YAMNET_WEIGHT = 0.6, 0.6
_HISTORY_WIDTHS = (network.HISTORY_SHAPE[1], EMBEDDING_WIDTH + 1)


def train_accurate(run: Run, yamnet_file: Path) -> Path:
    """Train the head. The registry gets the whole model, and the run's folder the head alone."""
    yamnet, parent = read_yamnet(yamnet_file), Start.of(run, "scene", network.FEATURES).parent
    recordings = read_corpus(run)
    if not MixedScenes.suits(recordings):
        raise InvalidTableError("This needs recordings of speech and of the eight environments.")
    scenes = MixedScenes(recordings, None)
    if parent is None or parent.manifest.label_names != [label.name for label in scenes.labels]:
        raise InvalidOptionError("--init must be a model of the 14 scenes.")
    folder = run.folder([yamnet.fingerprint, *fingerprint(recordings)])
    steps = run.steps or _SCHEDULE.steps
    head = _trained_head(scenes, yamnet, Schedule(steps, _SCHEDULE.peak_rate, False), run, folder)
    weights = _as_onnx(load_network(parent.folder / KERAS_FILE), head)
    manifest = draft_manifest(
        task="scene",
        description="14 scenes for hearing devices, with YAMNet's help.",
        labels=parent.manifest.labels,
        silence_label=parent.manifest.silence_label,
        features=FEATURES,
        window_frames=WINDOW_FRAMES,
        hop_frames=HOP_FRAMES,
        history_frames=network.HISTORY_BLOCKS * HOP_FRAMES,
        **provenance(
            run, folder, recordings, parent, steps=steps, yamnet_fingerprint=yamnet.fingerprint
        ),
    )
    (folder / MODEL_FILE).write_bytes(weights)
    (folder / MANIFEST_FILE).write_bytes(as_file(for_weights(manifest, weights)))
    say(f"Wrote the model without YAMNet's weights to {folder}.")
    return add_model(run.models, run.name, joined(yamnet, weights), manifest)


def _trained_head(
    scenes: MixedScenes, yamnet: Yamnet, plan: Schedule, run: Run, folder: Path
) -> keras.Model:
    """Return a network from the mean root of a few windows' embeddings to the scenes."""
    keras.utils.set_random_seed(run.seed)
    mean = keras.Input((1, EMBEDDING_WIDTH), name="frames")
    hidden = unit(layers.Dense(256, use_bias=False), layers.Dropout(0.3)(mean), dropout=0.3)
    trunk = keras.Model({"frames": mean}, {"summary": hidden, "context": hidden})
    head = with_heads(trunk, len(scenes.labels))
    batches = partial(_batches, scenes=scenes, yamnet=yamnet)
    fit(head, scene_loss(scenes.labels), batches, plan, run.seed, folder)
    return head


def _batches(rng: Generator, scenes: MixedScenes, yamnet: Yamnet) -> Iterator[Batch]:
    embedder = open_session(yamnet_graph.embedder(yamnet, overlapping=False).SerializeToString())
    microphones = Microphones(FEATURES)

    def embedded(rng: Generator) -> Example:
        while (mixture := scenes.make(rng)).label is None:
            pass
        magnitudes = mel_magnitudes(mixture.samples, FEATURES)[: _WINDOWS * WINDOW_FRAMES]
        frames = compress(microphones.record(rng, magnitudes, mixture.level_dbfs), FEATURES)
        return Example(np.sqrt(embedder.run(None, {"frames": frames})[0]), mixture.label)

    def some_windows(example: Example) -> Example:
        rows = rng.permutation(_WINDOWS)[: rng.integers(1, 2 * _WINDOWS)]
        return Example(example.frames[rows].mean(axis=0, keepdims=True), example.label)

    examples = Recycler(embedded, _USES, _KEPT)
    while True:
        yield batch_of([some_windows(examples(rng)) for _ in range(_BATCH_SIZE)])


def _as_onnx(ours: keras.Model, head: keras.Model) -> bytes:
    """Return a model that takes YAMNet's `embedding` of each window as well as the frames."""
    blocks = network.HISTORY_BLOCKS

    def serve(frames: tf.Tensor, history: tf.Tensor, embedding: tf.Tensor) -> dict[str, tf.Tensor]:
        our_history, roots = tf.split(history, _HISTORY_WIDTHS, axis=1)
        first = ours({"frames": frames[None, ::2], "history": our_history[None]}, training=False)
        # The column of ones tells a window from the zeros before a stream.
        roots = tf.concat(
            [roots, tf.pad(tf.sqrt(embedding), ((0, 0), (0, 1)), constant_values=1)], 0
        )
        totals = tf.nn.avg_pool1d(roots[None], blocks + 1, 1, "VALID")[0]
        second = head({"frames": (totals[:, :-1] / totals[:, -1:])[:, None]}, training=False)
        logits = _OUR_WEIGHT * first["logits"][0] + _YAMNET_WEIGHT * second["logits"][:, 0]
        return {
            "scores": tf.nn.softmax(logits),
            "next_history": tf.concat([first["next_history"][0], roots[-blocks:]], axis=1),
            **({"unknown": first["unknown"][0, :, 0]} if "unknown" in first else {}),
        }

    signature = [
        tf.TensorSpec((None, FEATURES.bands), name="frames"),
        tf.TensorSpec((blocks, sum(_HISTORY_WIDTHS)), name="history"),
        tf.TensorSpec((None, EMBEDDING_WIDTH), name="embedding"),
    ]
    function, rng = tf.function(serve, input_signature=signature), np.random.default_rng(0)
    inputs: dict[str, Floats] = {
        "frames": rng.standard_normal((10 * HOP_FRAMES, FEATURES.bands), np.float32),
        "history": np.zeros(signature[1].shape, np.float32),
        "embedding": rng.random((9, EMBEDDING_WIDTH), np.float32),
    }
    outputs = {name: value.numpy() for name, value in function(**inputs).items()}
    return to_onnx(function, signature, [(inputs, outputs)])
