"""Fitting a network that scores segments, wherever they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import keras
import numpy as np

from earscape.errors import InvalidTableError
from earscape.features.kinds import NamedFeatures
from earscape.features.spectrum import interchangeable
from earscape.models.manifest import Label, Steadiness
from earscape_training.data.corpus import Recording
from earscape_training.loop.fitting import Schedule, fit
from earscape_training.loop.publish import (
    Rehearsal,
    Trained,
    credits_for,
    draft_manifest,
    provenance,
)
from earscape_training.loop.run import Run
from earscape_training.loop.start import Initialisation
from earscape_training.loop.targets import Batches
from earscape_training.loop.tuning import tuned, would_forget
from earscape_training.recipes.egocentric.networks import FEATURES, SEGMENT_FRAMES, build

BATCH_SIZE = 48

_PAPER_SCHEDULE = Schedule(steps=3000, peak_rate=1e-3, muon=False)
_SCHEDULES = {
    # The temperature is the best on validation groups: a few recordings a place make it too sure.
    "compact": Schedule(steps=4500, peak_rate=1.2e-2, temperature=1.6),
    "compact-narrow": Schedule(steps=5000, peak_rate=1.5e-2),
}


@dataclass(frozen=True)
class Problem:
    """What to learn, with which network, from which batches."""

    arch: str
    features: NamedFeatures
    labels: Sequence[str]
    batches: Batches
    identity: Sequence[object]  # of the data and the recipe
    audio_s: float
    teaches_unknown: bool = False
    subtracts_participant_mean: bool = False
    rehearsal: Rehearsal | None = None
    study_clips: Rehearsal | None = None  # what a correction is fitted to, for want of recordings


def learn(
    problem: Problem, run: Run, task: str, recordings: Sequence[Recording] = (), **fields: Any
) -> Trained:
    """Train a network.

    Args:
        problem: What to learn.
        run: The common arguments.
        task: `egocentric` or `foreground`.
        recordings: The audio that the batches are made from, for the model's provenance.
        **fields: More fields of the manifest. Those in `facts` go into its `training`.

    Raises:
        InvalidOptionError: The run cannot start from its `init`.
        InvalidTableError: There is only one label, and the parent does not know it.
    """
    is_like_bundled = (
        problem.arch == "compact"
        and interchangeable(problem.features, FEATURES)
        and not problem.subtracts_participant_mean
    )
    start = Initialisation.of(
        run,
        task,
        lambda manifest: is_like_bundled and interchangeable(manifest.features, FEATURES),
        bundled_fits=is_like_bundled,
    )
    folder = run.folder([problem.arch, start.identity, *problem.identity])
    clips = problem.study_clips
    may_correct = start.fine_tunes and bool(recordings or clips)
    if start.parent and may_correct and would_forget(start.parent, problem.labels, recordings):
        return tuned(start.parent, problem.labels, recordings, folder, clips() if clips else None)
    if len(problem.labels) < 2:
        raise InvalidTableError(f"Training needs two places or more, and found {problem.labels}.")

    some = islice(problem.batches(np.random.default_rng(0)), 4)
    typical = np.concatenate([inputs["frames"] for inputs, _, _ in some])
    model = start.network(
        lambda: build(problem.arch, problem.features, typical),
        problem.labels,
        run.seed,
        unknown=problem.teaches_unknown,
    )
    schedule = start.schedule(run, _SCHEDULES.get(problem.arch, _PAPER_SCHEDULE), problem.audio_s)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    fit(model, loss, problem.batches, schedule, run.seed, folder)
    facts = {
        "architecture": problem.arch,
        "steps": schedule.steps,
        "parameters": model.count_params(),
    }
    if task == "egocentric":
        # Two clear segments of 5 s change a live stream's place; one odd segment does not.
        fields["steadiness"] = Steadiness(margin=0.3, evidence=4)
        fields["subtracts_participant_mean"] = problem.subtracts_participant_mean
    manifest = draft_manifest(
        task=task,
        labels=[Label(name=name) for name in problem.labels],
        features=problem.features,
        window_frames=SEGMENT_FRAMES,
        hop_frames=SEGMENT_FRAMES,
        **provenance(run, folder, recordings, start.parent, **facts, **fields.pop("facts", {})),
        **fields,
    )
    trials = [np.concatenate(part) for part in np.split(typical[:8], [1, 3])]
    credited = credits_for(recordings, start.parent)
    return Trained(model, manifest, folder, credited, problem.rehearsal, trials)
