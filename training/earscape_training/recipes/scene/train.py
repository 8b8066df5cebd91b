"""`earscape train scene`: from recordings to a model in a registry."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import keras

from earscape.features.logmel import LogMelSettings
from earscape.models.manifest import Manifest
from earscape_training.augment.microphones import Microphones
from earscape_training.data.corpus import Recording, duration_s, fingerprint
from earscape_training.data.reading import read_corpus
from earscape_training.data.scenes import QUIET
from earscape_training.loop.fitting import Schedule, fit
from earscape_training.loop.folds import cross_validated
from earscape_training.loop.publish import (
    Trained,
    credits_for,
    draft_manifest,
    provenance,
    rehearsal_of,
)
from earscape_training.loop.run import Run
from earscape_training.loop.start import Initialisation
from earscape_training.loop.teacher import Teacher
from earscape_training.loop.tuning import tuned, would_forget
from earscape_training.recipes.scene import network
from earscape_training.recipes.scene.batches import SceneBatches
from earscape_training.recipes.scene.mixing import MixedScenes
from earscape_training.recipes.scene.recorded import RecordedScenes
from earscape_training.recipes.scene.sounds import SoundCaches

_SCHEDULE = Schedule(steps=17_000, peak_rate=1e-2)
# Soft labels leave a network less sure than it is right. Both are the best on validation groups.
_SOFT_LABEL_TEMPERATURE = 0.8
_SOFT_LABEL_CLIP_POWERS = (0.9, 1.3)


def train_scene(run: Run) -> Path:
    """Train the compact network, and return the new model's folder.

    Raises:
        InvalidOptionError: The run cannot start from its `init`.
        InvalidTableError: The data cannot be read, or has fewer than two labels.
    """
    start = Initialisation.of(run, "scene", _is_compact)
    return cross_validated(run, read_corpus(run), partial(_train, run, start)).publish(run)


def _is_compact(manifest: Manifest) -> bool:
    is_log_mel = isinstance(manifest.features, LogMelSettings)
    return is_log_mel and manifest.hop_frames == network.BLOCK_FRAMES


def _train(run: Run, start: Initialisation, recordings: Sequence[Recording]) -> Trained:
    folder = run.folder([start.identity, *fingerprint(recordings)])
    kind = MixedScenes if MixedScenes.suits(recordings) else RecordedScenes
    labels = kind.labels_of(recordings)
    names = [label.name for label in labels]
    if start.parent and start.fine_tunes and would_forget(start.parent, names, recordings):
        return tuned(start.parent, names, recordings, folder)

    features = network.FEATURES
    if start.parent and isinstance(start.parent.manifest.features, LogMelSettings):
        features = start.parent.manifest.features
    teacher = Teacher(run.teacher, recordings) if run.teacher else None
    caches = SoundCaches(Microphones(features), teacher)
    scenes = kind(recordings, caches)
    model = start.network(
        network.build, names, run.seed, unknown=scenes.teaches_unknown, snr=scenes.teaches_snr
    )
    schedule = start.schedule(run, _SCHEDULE, duration_s(recordings))
    if caches.probe:
        schedule = replace(schedule, temperature=_SOFT_LABEL_TEMPERATURE)
    history_shape = model.input["history"].shape[1:]
    batches = SceneBatches(scenes.make, len(names), caches.microphones, history_shape)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.02)
    fit(model, loss, batches, schedule, run.seed, folder)

    facts = {"steps": schedule.steps, "parameters": model.count_params()}
    manifest = draft_manifest(
        task="scene",
        description=f"{len(names)} scenes for hearing devices.",
        labels=labels,
        silence_label=QUIET if QUIET in names else None,
        features=features,
        window_frames=network.WINDOW_BLOCKS * network.BLOCK_FRAMES,
        hop_frames=network.BLOCK_FRAMES,
        history_frames=network.HISTORY_BLOCKS * network.BLOCK_FRAMES,
        clip_powers=_SOFT_LABEL_CLIP_POWERS if caches.probe else (1, 1),
        **provenance(run, folder, recordings, start.parent, **facts),
    )
    credited = credits_for(recordings, start.parent)
    return Trained(model, manifest, folder, credited, rehearsal_of(recordings, manifest))
