"""`earscape train egocentric` and `earscape train foreground`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np
from numpy.random import Generator

from earscape.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape.features.files import MASK_COLUMN
from earscape.models.manifest import Label, Steadiness
from earscape_training.corpus import fingerprint
from earscape_training.egocentric import mixing
from earscape_training.egocentric.learning import (
    BATCH_SIZE,
    Example,
    Problem,
    batch_of,
    learn,
    to_onnx,
)
from earscape_training.egocentric.networks import SEGMENT_FRAMES
from earscape_training.egocentric.study import Segment, Stay, read_stays, read_study
from earscape_training.egocentric.validation import cross_validate
from earscape_training.fitting import Batch, console
from earscape_training.publish import provenance, publish
from earscape_training.reading import find_table, read_corpus
from earscape_training.run import Run
from earscape_training.teacher import Teacher


@dataclass(frozen=True)
class Recipe:
    """The choices that the paper compares."""

    arch: str
    subset: str
    participant_mean: bool


def train_egocentric(run: Run, recipe: Recipe) -> Path:
    """Train on a study's table, or on a corpus of places with a wearer's voice mixed in."""
    if stays := read_stays(find_table(run.data)):
        if run.teacher:
            raise InvalidOptionError(
                "--teacher is for a corpus of places, not for a study's table."
            )
        return _from_study(run, recipe, stays)
    if recipe.participant_mean or run.folds:
        raise InvalidOptionError("--participant-mean and --folds need a table with participants.")
    recordings = read_corpus(run.data)
    mixer = mixing.BadgeMixer(recordings)
    batches = mixer.places(recipe.subset, Teacher(run.teacher, recordings) if run.teacher else None)
    problem = Problem(recipe.arch, mixing.FEATURES, mixing.PLACES, batches)
    folder = run.folder([recipe, *fingerprint(recordings)])
    model = learn(problem, run, folder)
    return publish_segments(
        run,
        problem,
        to_onnx(model, problem, folder),
        task="egocentric",
        description="Five places, as a worn badge hears them.",
        silence_label="quiet_room",
        **provenance(run, folder, model.count_params(), recordings, architecture=recipe.arch),
    )


def train_foreground(run: Run) -> Path:
    """Train the detector behind `wearer_speaking`."""
    recordings = read_corpus(run.data)
    batches = mixing.BadgeMixer(recordings).voices()
    problem = Problem("compact-narrow", mixing.FEATURES, mixing.VOICES, batches)
    folder = run.folder(fingerprint(recordings))
    model = learn(problem, run, folder)
    return publish_segments(
        run,
        problem,
        to_onnx(model, problem, folder),
        task="foreground",
        description="Whether the wearer of a badge is speaking.",
        **provenance(run, folder, model.count_params(), recordings),
    )


def _from_study(run: Run, recipe: Recipe, stays: Sequence[Stay]) -> Path:
    run.runs.mkdir(parents=True, exist_ok=True)
    study = read_study(stays, run.runs)
    segments = [s for s in study.segments if s.speaking or recipe.subset == "full"]
    if not segments:
        raise InvalidOptionError(
            f"The wearer speaks in no segment; features need a {MASK_COLUMN} column to say when."
        )
    labels = sorted({segment.label for segment in study.segments})

    def frames(segment: Segment) -> Floats:
        values: Floats = study.frames[segment.index]
        return values - study.means[segment.stay.participant] if recipe.participant_mean else values

    def trained(kept: Sequence[Segment]) -> tuple[keras.Model, Problem, Path]:
        def batches(rng: Generator) -> Iterator[Batch]:
            while True:
                drawn = [kept[index] for index in rng.integers(len(kept), size=BATCH_SIZE)]
                yield batch_of([Example(frames(s), labels.index(s.label)) for s in drawn])

        problem = Problem(recipe.arch, study.features, labels, batches)
        folder = run.folder([recipe, study.features, study.means, *kept])
        return learn(problem, run, folder), problem, folder

    def predict(kept: Sequence[Segment], unheard: Sequence[Segment]) -> list[str]:
        model, _, _ = trained(kept)
        parts = (unheard[at : at + BATCH_SIZE] for at in range(0, len(unheard), BATCH_SIZE))
        inputs = ({"frames": np.stack([frames(segment) for segment in part])} for part in parts)
        logits = np.concatenate([model.predict_on_batch(batch)["logits"][:, 0] for batch in inputs])
        return [labels[index] for index in logits.argmax(axis=1)]

    metrics = {}
    if run.folds:
        metrics["cross_validation"] = cross_validate(segments, run.folds, predict)
        console.print_json(data=metrics["cross_validation"])
    model, problem, folder = trained(segments)
    facts = {"architecture": recipe.arch, "subset": recipe.subset, "segments": len(segments)}
    return publish_segments(
        run,
        problem,
        to_onnx(model, problem, folder),
        task="egocentric",
        description=f"{len(labels)} places, from {len(study.means)} participants.",
        subtracts_participant_mean=recipe.participant_mean,
        metrics=metrics,
        **provenance(run, folder, model.count_params(), [], **facts),  # type: ignore[arg-type]
    )


def publish_segments(run: Run, problem: Problem, weights: bytes, **fields: Any) -> Path:
    """Add a model that scores segments to the run's registry."""
    return publish(
        run,
        weights,
        labels=[Label(name=name) for name in problem.labels],
        features=problem.features,
        window_frames=SEGMENT_FRAMES,
        hop_frames=SEGMENT_FRAMES,
        # Two clear segments of 5 s change a live stream's place; one odd segment does not.
        steadiness=Steadiness(margin=0.3, evidence=4),
        **fields,
    )
