"""`earscape train chainsaw`: from labelled recordings to a detector in a registry."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from pydantic import JsonValue

from earscape.models.manifest import EventRule, Label
from earscape_training.chainsaw.assessment import Assessment
from earscape_training.chainsaw.batches import MinedBatches
from earscape_training.chainsaw.mixing import SAW, ChainsawMixer
from earscape_training.chainsaw.networks import ARCHITECTURES
from earscape_training.corpus import Recording, fingerprint, split_by_group
from earscape_training.export import export
from earscape_training.fitting import console, fit, student
from earscape_training.publish import provenance, publish
from earscape_training.reading import read_corpus
from earscape_training.run import Run
from earscape_training.teacher import Teacher


def train_chainsaw(run: Run, arch: str, threshold: float) -> Path:
    """Cross-validate if asked, train on everything, and return the new model's folder."""
    recordings = read_corpus(run.data)
    ChainsawMixer(recordings)  # it names what is missing, before any time is spent
    teacher = Teacher(run.teacher, recordings) if run.teacher else None

    def train(run: Run, recordings: Sequence[Recording], metrics: dict[str, JsonValue]) -> Path:
        folder = run.folder([arch, *fingerprint(recordings)])
        model, weights = _fit(run, folder, arch, recordings, teacher)
        architecture = ARCHITECTURES[arch]
        return publish(
            run,
            weights,
            task="chainsaw",
            description="Chainsaws in forest recordings.",
            labels=[Label(name=SAW), Label(name="environment")],
            features=architecture.features,
            window_frames=architecture.window_frames,
            hop_frames=architecture.hop_frames,
            events=EventRule(threshold=threshold),
            metrics=metrics,
            **provenance(run, folder, model.count_params(), recordings, architecture=arch),
        )

    assessment, folds = Assessment(threshold), run.folds
    for fold, (kept, held_out) in enumerate(split_by_group(recordings, folds) if folds else (), 1):
        console.print(f"Fold {fold} of {folds}.")
        with tempfile.TemporaryDirectory() as registry:
            assessment.add(train(replace(run, models=Path(registry)), kept, {}), held_out)
    if folds:
        console.print_json(data=assessment.report())
    return train(run, recordings, {"cross_validation": assessment.report()} if folds else {})


def _fit(
    run: Run, folder: Path, arch: str, recordings: Sequence[Recording], teacher: Teacher | None
) -> tuple[keras.Model, bytes]:
    architecture = ARCHITECTURES[arch]
    keras.utils.set_random_seed(run.seed)
    model = architecture.build()
    signature = [tf.TensorSpec((None, architecture.features.width), name="frames")]

    def serve(frames: tf.Tensor) -> dict[str, tf.Tensor]:
        saw = tf.sigmoid(model({"frames": frames[None]}, training=False)["logits"][0])
        return {"scores": tf.concat([saw, 1 - saw], axis=1)}

    traced = tf.function(serve, input_signature=signature)
    mixer = ChainsawMixer(recordings)
    batches = MinedBatches(
        architecture, mixer, teacher, lambda x: traced(x)["scores"].numpy()[:, 0]
    )
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    learner = student(model, loss, run.steps, architecture.peak_rate, lesson_weight=1.5)
    fit(learner, batches, run.steps, run.seed, folder)

    rng = np.random.default_rng(0)
    sounds = (np.tile(mixer.make(rng, saw=n % 2 == 0).samples, 1 + n % 3) for n in range(8))
    examples = ({"frames": batches.frames(sound)} for sound in sounds)
    return model, export(model, serve, signature, examples, folder)
