"""`earscape train scene-accurate`: heads on YAMNet's frozen layers, beside the scene model.

The three are trained apart and their logits are added. Trained together, the heads would learn to
trust the scene network, which knows the training recordings by heart.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError, InvalidTableError
from earscape.features.logmel import LogMelSettings, compress, mel_magnitudes
from earscape.io.console import say
from earscape.models.model import KERAS_FILE, MANIFEST_FILE, MODEL_FILE, Model
from earscape.models.store import add_model, as_file, for_weights
from earscape_training.augment.devices import Microphones
from earscape_training.data.corpus import fingerprint
from earscape_training.data.reading import read_corpus
from earscape_training.data.scenes import SCENES
from earscape_training.export.onnx import to_onnx
from earscape_training.loop.fitting import Batch, ExampleCache, Schedule, fit
from earscape_training.loop.publish import draft_manifest, provenance
from earscape_training.loop.run import Run
from earscape_training.loop.start import Initialisation
from earscape_training.loop.targets import Example, batch_of
from earscape_training.nn.heads import load_network, with_heads
from earscape_training.nn.trunk import unit
from earscape_training.recipes.scene import network
from earscape_training.recipes.scene.mixing import MixedScenes
from earscape_training.yamnet.encoder import SPREAD_FLOOR, Aspect, YamnetEncoder, embedding, texture
from earscape_training.yamnet.graph import HEARD_WIDTH, TEXTURE_WIDTH
from earscape_training.yamnet.heads import joined
from earscape_training.yamnet.weights import (
    EMBEDDING_WIDTH,
    FEATURES,
    HOP_FRAMES,
    WINDOW_FRAMES,
    read_yamnet,
)

_SCHEDULE = Schedule(steps=1200, peak_rate=3e-3, orthogonal=False)
_BATCH_SIZE, _USES, _KEPT = 128, 6, 20_000
_WINDOWS = 4  # of a mixture, end to end
_OUR_WEIGHT, _HEAD_WEIGHT = 0.4, 0.28  # near the best on validation groups, which is a broad one
# The scene network's bands are the first of these, and YAMNet's the last.
BOTH_FEATURES = LogMelSettings(bands=68, low_hz=network.FEATURES.low_hz)
_HISTORY_WIDTHS = (network.HISTORY_SHAPE[1], HEARD_WIDTH + 1)


def train_accurate(run: Run, yamnet_file: Path) -> Path:
    """Train the heads. The registry gets the whole model, and the run's folder our part alone."""
    yamnet, parent = (
        read_yamnet(yamnet_file),
        Initialisation.of(run, "scene", network.FEATURE_SETS).parent,
    )
    recordings = read_corpus(run)
    if not MixedScenes.suits(recordings):
        raise InvalidTableError("This needs recordings of speech and of the eight environments.")
    scenes = MixedScenes(recordings, None)
    if parent is None or parent.manifest.label_names != [label.name for label in scenes.labels]:
        raise InvalidOptionError("--init must be a model of the 14 scenes.")
    folder = run.folder([yamnet.fingerprint, *fingerprint(recordings)])
    steps = run.steps or _SCHEDULE.steps
    plan, examples = replace(_SCHEDULE, steps=steps), _examples(scenes, YamnetEncoder(yamnet))
    on_texture, on_embedding = (
        _trained_head(aspect, examples, plan, run.seed, folder) for aspect in (texture, embedding)
    )
    weights = _as_onnx(parent, on_texture, on_embedding)
    manifest = draft_manifest(
        task="scene",
        description="14 scenes for hearing devices, with YAMNet's help.",
        labels=parent.manifest.labels,
        silence_label="quiet_indoors",
        features=BOTH_FEATURES,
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
    aspect: Aspect, examples: ExampleCache[Example], plan: Schedule, seed: int, folder: Path
) -> keras.Model:
    """Return a network from one aspect of what is heard in a few windows to the scenes."""

    def some_windows(rng: Generator) -> Example:
        example, rows = examples(rng), rng.permutation(_WINDOWS)[: rng.integers(1, 3 * _WINDOWS)]
        return Example(aspect(example.frames[rows].mean(axis=0, keepdims=True)), example.label)

    def batches(rng: Generator) -> Iterator[Batch]:
        while True:
            yield batch_of([some_windows(rng) for _ in range(_BATCH_SIZE)])

    keras.utils.set_random_seed(seed)
    mean = keras.Input(aspect(np.zeros((1, HEARD_WIDTH), np.float32)).shape, name="frames")
    scaled = layers.Dropout(0.3)(layers.BatchNormalization(momentum=0.95, epsilon=0.003)(mean))
    hidden = unit(layers.Dense(256, use_bias=False), scaled, dropout=0.3)
    trunk = keras.Model({"frames": mean}, {"summary": hidden, "context": hidden})
    head = with_heads(trunk, len(SCENES))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    fit(head, loss, batches, plan, seed, folder, stage=aspect.__name__)
    return head


def _examples(scenes: MixedScenes, ear: YamnetEncoder) -> ExampleCache[Example]:
    """Return a supply of what is heard in each window of a labelled mixture."""
    microphones = Microphones(FEATURES)

    def heard(rng: Generator) -> Example:
        mixture = scenes.labelled(rng, int(rng.integers(len(SCENES))))
        magnitudes = mel_magnitudes(mixture.samples, FEATURES)[: _WINDOWS * WINDOW_FRAMES]
        frames = compress(microphones.record(rng, magnitudes, mixture.level_dbfs), FEATURES)
        return Example(ear.in_frames(frames), mixture.label)

    return ExampleCache(heard, _USES, _KEPT)


def _as_onnx(parent: Model, on_texture: keras.Model, on_embedding: keras.Model) -> bytes:
    """Return a model that takes what YAMNet has `heard` in each window as well as the frames."""
    ours, blocks = load_network(parent.folder / KERAS_FILE), network.HISTORY_BLOCKS
    hears_bass = parent.manifest.features == network.FEATURES
    bands = slice(FEATURES.bands) if hears_bass else slice(-FEATURES.bands, None)

    def serve(frames: tf.Tensor, history: tf.Tensor, heard: tf.Tensor) -> dict[str, tf.Tensor]:
        our_history, earlier = tf.split(history, _HISTORY_WIDTHS, axis=1)
        inputs = {"frames": frames[None, ::2, bands], "history": our_history[None]}
        first = ours(inputs, training=False)
        # The column of ones tells a window from the zeros before a stream.
        known = tf.concat([earlier, tf.pad(heard, ((0, 0), (0, 1)), constant_values=1)], 0)
        totals = tf.nn.avg_pool1d(known[None], blocks + 1, 1, "VALID")[0]
        means = (totals[:, :-1] / totals[:, -1:])[:, None]
        mean, square, roots = tf.split(means, [TEXTURE_WIDTH // 2] * 2 + [EMBEDDING_WIDTH], axis=2)
        spread = tf.sqrt(tf.nn.relu(square - mean * mean) + SPREAD_FLOOR)
        second = on_texture({"frames": tf.concat([mean, spread], axis=2)}, training=False)
        third = on_embedding({"frames": roots}, training=False)
        theirs = second["logits"][:, 0] + third["logits"][:, 0]
        logits = _OUR_WEIGHT * first["logits"][0] + _HEAD_WEIGHT * theirs
        return {
            "scores": tf.nn.softmax(logits),
            "next_history": tf.concat([first["next_history"][0], known[-blocks:]], axis=1),
            **({"unknown": first["unknown"][0, :, 0]} if "unknown" in first else {}),
        }

    signature = [
        tf.TensorSpec((None, BOTH_FEATURES.bands), name="frames"),
        tf.TensorSpec((blocks, sum(_HISTORY_WIDTHS)), name="history"),
        tf.TensorSpec((None, HEARD_WIDTH), name="heard"),
    ]
    function, rng = tf.function(serve, input_signature=signature), np.random.default_rng(0)
    inputs: dict[str, Floats] = {
        "frames": rng.standard_normal((10 * HOP_FRAMES, BOTH_FEATURES.bands), np.float32),
        "history": np.zeros(signature[1].shape, np.float32),
        "heard": rng.random((9, HEARD_WIDTH), np.float32),
    }
    outputs = {name: value.numpy() for name, value in function(**inputs).items()}
    return to_onnx(function, signature, [(inputs, outputs)])
