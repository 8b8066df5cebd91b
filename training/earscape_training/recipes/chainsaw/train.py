"""`earscape train chainsaw`: from labelled recordings to a detector in a registry."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import tensorflow as tf

from earscape.audio.arrays import Floats
from earscape.features.spectrum import interchangeable
from earscape.models.manifest import EventRule, Label
from earscape_training.data.corpus import Recording, duration_s, fingerprint
from earscape_training.data.reading import read_corpus
from earscape_training.loop.fitting import fit
from earscape_training.loop.folds import cross_validated
from earscape_training.loop.publish import Trained, credits_for, draft_manifest, provenance
from earscape_training.loop.run import Run
from earscape_training.loop.start import Initialisation
from earscape_training.loop.teacher import Teacher
from earscape_training.loop.tuning import tuned, would_forget
from earscape_training.recipes.chainsaw.assessment import SawAssessment
from earscape_training.recipes.chainsaw.batches import MinedBatches
from earscape_training.recipes.chainsaw.mixing import ChainsawMixer
from earscape_training.recipes.chainsaw.networks import ARCHITECTURES
from earscape_training.recipes.chainsaw.objective import saw_loss
from earscape_training.recipes.chainsaw.rehearsal import rehearsal_mixtures
from earscape_training.recipes.chainsaw.sources import NO_SAW, SAW, ChainsawSources

_LABELS = (SAW, NO_SAW)
_BURST_WINDOWS = 3  # as many as 4 s of a saw fill


def train_chainsaw(run: Run, arch: str, threshold: float) -> Path:
    """Cross-validate if asked, train on everything, and return the new model's folder.

    Args:
        run: The data and the common arguments.
        arch: One of `ARCHITECTURES`.
        threshold: The model's default threshold for events.

    Raises:
        InvalidOptionError: The run cannot start from its `init`.
        InvalidTableError: The data cannot be read, or lacks saws or other sounds.
    """
    start = Initialisation.of(
        run,
        "chainsaw",
        lambda manifest: interchangeable(manifest.features, ARCHITECTURES[arch].features),
        bundled_fits=arch == "compact",
    )
    recordings = read_corpus(run)
    if not _corrects(start, recordings):  # false alarms alone are enough for a correction
        ChainsawSources(recordings)  # it names what is missing, before any time is spent
    train = partial(_train, run, start, arch, threshold)
    return cross_validated(run, recordings, train, SawAssessment(threshold)).publish(run)


def _corrects(start: Initialisation, recordings: Sequence[Recording]) -> bool:
    """Tell whether the parent's layers stay as they are, under a correction."""
    parent = start.parent
    return parent is not None and start.fine_tunes and would_forget(parent, _LABELS, recordings)


def _train(
    run: Run, start: Initialisation, arch: str, threshold: float, recordings: Sequence[Recording]
) -> Trained:
    architecture = ARCHITECTURES[arch]
    folder = run.folder([arch, start.identity, *fingerprint(recordings)])
    rule = EventRule(threshold=threshold, burst_windows=_BURST_WINDOWS)
    if start.parent and _corrects(start, recordings):
        corrected = tuned(start.parent, _LABELS, recordings, folder)
        return replace(corrected, manifest=corrected.manifest.model_copy(update={"events": rule}))

    model = start.network(architecture.build, _LABELS, run.seed)
    signature = [tf.TensorSpec((None, architecture.features.width))]
    score = tf.function(lambda x: model({"frames": x[None]})["scores"], input_signature=signature)

    def detect(frames: Floats) -> Floats:
        saw: Floats = score(frames).numpy()[0, :, 0]
        return saw

    teacher = Teacher(run.teacher, recordings) if run.teacher else None
    sources = ChainsawSources(recordings)
    mixer = ChainsawMixer(sources, architecture.features.sample_rate_hz, teacher)
    schedule = start.schedule(run, architecture.schedule, duration_s(recordings))
    fit(model, saw_loss, MinedBatches(architecture, mixer, detect), schedule, run.seed, folder)

    facts = {"steps": schedule.steps, "parameters": model.count_params()}
    manifest = draft_manifest(
        task="chainsaw",
        description="Chainsaws in forest recordings.",
        labels=[Label(name=name) for name in _LABELS],
        features=architecture.features,
        window_frames=architecture.window_frames,
        hop_frames=architecture.hop_frames,
        events=rule,
        **provenance(run, folder, recordings, start.parent, architecture=arch, **facts),
    )
    credited = credits_for(recordings, start.parent)
    rehearsal = partial(rehearsal_mixtures, recordings, architecture.features.sample_rate_hz)
    return Trained(model, manifest, folder, credited, rehearsal)
