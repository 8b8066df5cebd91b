"""`earscape train scene`: from recordings to a model in a registry."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import keras

from earscape_training.data.corpus import Recording, duration_s, fingerprint
from earscape_training.data.reading import read_corpus
from earscape_training.data.scenes import QUIET
from earscape_training.loop.fitting import Schedule, fit
from earscape_training.loop.folds import cross_validated
from earscape_training.loop.publish import Trained, draft_manifest, provenance
from earscape_training.loop.run import Run
from earscape_training.loop.start import Initialisation
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.scene import network
from earscape_training.recipes.scene.batches import batches
from earscape_training.recipes.scene.mixing import MixedScenes
from earscape_training.recipes.scene.recorded import RecordedScenes

if TYPE_CHECKING:
    from earscape.features.logmel import LogMelSettings

_FROM_RANDOM = Schedule(steps=17_000, peak_rate=1e-2)
# The judge's soft labels leave a network less sure than it is right on validation groups.
_JUDGED_TEMPERATURE = 0.7
_JUDGED_CLIP_POWERS = (0.8, 1.3)  # the best on those groups, at that temperature


def train_scene(run: Run) -> Path:
    """Train the compact network, and return the new model's folder."""
    start = Initialisation.of(run, "scene", network.FEATURE_SETS)
    return cross_validated(run, read_corpus(run), partial(_train, run, start)).publish(run)


def _train(run: Run, start: Initialisation, recordings: Sequence[Recording]) -> Trained:
    kind = MixedScenes if MixedScenes.suits(recordings) else RecordedScenes
    scenes = kind(recordings, Teacher(run.teacher, recordings) if run.teacher else None)
    names, parent = [label.name for label in scenes.labels], start.parent
    folder = run.folder([start.identity, *fingerprint(recordings)])
    model = start.network(network.build, names, run.seed, unknown=scenes.knows_unknown)
    plan = start.schedule(run, _FROM_RANDOM, duration_s(recordings))
    plan = replace(plan, temperature=_JUDGED_TEMPERATURE) if scenes.judge else plan
    loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.02)
    features = cast("LogMelSettings", parent.manifest.features) if parent else network.FEATURES
    fit(model, loss, partial(batches, scenes=scenes, features=features), plan, run.seed, folder)
    manifest = draft_manifest(
        task="scene",
        description=f"{len(names)} scenes for hearing devices.",
        labels=scenes.labels,
        silence_label=QUIET if QUIET in names else None,
        features=features,
        window_frames=network.WINDOW_BLOCKS * network.BLOCK_FRAMES,
        hop_frames=network.BLOCK_FRAMES,
        history_frames=network.HISTORY_BLOCKS * network.BLOCK_FRAMES,
        clip_powers=_JUDGED_CLIP_POWERS if scenes.judge else (1, 1),
        **provenance(
            run, folder, recordings, parent, steps=plan.steps, parameters=model.count_params()
        ),
    )
    return Trained(model, manifest, folder)
