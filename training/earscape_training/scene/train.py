"""`earscape train scene`: from a corpus to a model in a registry."""

from functools import partial
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from earscape.features.logmel import log_mel
from earscape.models.manifest import Label
from earscape_training.corpus import fingerprint
from earscape_training.export import export
from earscape_training.fitting import fit, student
from earscape_training.publish import provenance, publish
from earscape_training.reading import read_corpus
from earscape_training.run import Run
from earscape_training.scene import network
from earscape_training.scene.batches import MIXTURE_SAMPLES, batches
from earscape_training.scene.labels import SCENES
from earscape_training.scene.mixing import SceneMixer
from earscape_training.scene.objective import scene_loss
from earscape_training.sound.effects import gain
from earscape_training.teacher import Teacher


def train_scene(run: Run) -> Path:
    """Train from random weights, and return the new model's folder."""
    recordings = read_corpus(run.data)
    mixer = SceneMixer(recordings, MIXTURE_SAMPLES)
    folder = run.folder(fingerprint(recordings))
    teacher = Teacher(run.teacher, recordings) if run.teacher else None

    keras.utils.set_random_seed(run.seed)
    model = network.build(len(SCENES))
    make_batches = partial(batches, mixer=mixer, teacher=teacher)
    learner = student(model, scene_loss, run.steps, peak_rate=4e-3, lesson_weight=2.5)
    fit(learner, make_batches, run.steps, run.seed, folder)
    return publish(
        run,
        to_onnx(model, mixer, folder),
        task="scene",
        description="14 scenes for hearing devices.",
        labels=[Label(**scene._asdict()) for scene in SCENES],
        silence_label="quiet_indoors",
        features=network.FEATURES,
        window_frames=network.WINDOW_BLOCKS * network.BLOCK_FRAMES,
        hop_frames=network.BLOCK_FRAMES,
        history_frames=network.HISTORY_BLOCKS * network.BLOCK_FRAMES,
        **provenance(run, folder, model.count_params(), recordings),
    )


def to_onnx(model: keras.Model, mixer: SceneMixer, folder: Path) -> bytes:
    """Export the network for one stream at a time, checked on an example of each scene."""

    def serve(frames: tf.Tensor, history: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = model({"frames": frames[None], "history": history[None]}, training=False)
        scores = tf.nn.softmax(outputs["logits"][0])
        return {"scores": scores, "next_history": outputs["next_history"][0]}

    signature = [
        tf.TensorSpec((None, network.FEATURES.bands), name="frames"),
        tf.TensorSpec(network.HISTORY_SHAPE, name="history"),
    ]
    rng = np.random.default_rng(0)
    history = np.zeros(network.HISTORY_SHAPE, np.float32)
    examples = []
    for index, scene in enumerate(SCENES):
        mixture = mixer.make(rng, scene)
        frames = log_mel(mixture.samples * gain(mixture.level_dbfs), network.FEATURES)
        examples.append(
            {"frames": frames[: (2 + index % 7) * network.BLOCK_FRAMES], "history": history}
        )
        history = serve(**examples[-1])["next_history"].numpy()
    return export(model, serve, signature, examples, folder)
