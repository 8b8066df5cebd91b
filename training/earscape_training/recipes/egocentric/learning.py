"""Fitting a network that scores segments, wherever they came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import keras
import numpy as np

from earscape.features.descriptors import DescriptorSettings
from earscape.features.kinds import NamedFeatures
from earscape.models.manifest import Label, Steadiness
from earscape_training.data.corpus import Recording
from earscape_training.loop.fitting import Batches, Schedule, fit
from earscape_training.loop.publish import Trained, draft_manifest, provenance
from earscape_training.loop.run import Run
from earscape_training.loop.start import Initialisation
from earscape_training.recipes.egocentric.networks import SEGMENT_FRAMES, build

BATCH_SIZE = 48

_PAPER_SCHEDULE = Schedule(steps=3000, peak_rate=1e-3, orthogonal=False)
_SCHEDULES = {
    # The temperature is the best on validation groups: a few recordings a place make it too sure.
    "compact": Schedule(steps=4500, peak_rate=1.2e-2, temperature=1.7),
    "compact-narrow": Schedule(steps=1500, peak_rate=1.5e-2),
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
    knows_unknown: bool = False
    subtracts_participant_mean: bool = False


def learn(
    problem: Problem, run: Run, task: str, recordings: Sequence[Recording] = (), **fields: Any
) -> Trained:
    """Return the trained network, with these fields in its manifest."""
    is_like_bundled = (task, problem.arch, problem.features) == (
        "egocentric", "compact", DescriptorSettings(),
    ) and not problem.subtracts_participant_mean  # fmt: skip
    start = Initialisation.of(run, task, [problem.features] if is_like_bundled else [])
    folder = run.folder([problem.arch, start.identity, *problem.identity])
    some = islice(problem.batches(np.random.default_rng(0)), 4)
    typical = np.concatenate([inputs["frames"] for inputs, _, _ in some])
    model = start.network(
        lambda: build(problem.arch, problem.features, typical),
        problem.labels,
        run.seed,
        unknown=problem.knows_unknown,
    )
    plan = start.schedule(run, _SCHEDULES.get(problem.arch, _PAPER_SCHEDULE), problem.audio_s)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    fit(model, loss, problem.batches, plan, run.seed, folder)
    facts = {"architecture": problem.arch, "steps": plan.steps, "parameters": model.count_params()}
    manifest = draft_manifest(
        task=task,
        labels=[Label(name=name) for name in problem.labels],
        features=problem.features,
        window_frames=SEGMENT_FRAMES,
        hop_frames=SEGMENT_FRAMES,
        # Two clear segments of 5 s change a live stream's place; one odd segment does not.
        steadiness=Steadiness(margin=0.3, evidence=4),
        subtracts_participant_mean=problem.subtracts_participant_mean,
        **provenance(run, folder, recordings, start.parent, **facts, **fields.pop("facts", {})),
        **fields,
    )
    trials = [np.concatenate(part) for part in np.split(typical[:8], [1, 3])]
    return Trained(model, manifest, folder, trials)
