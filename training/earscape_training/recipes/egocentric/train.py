"""`earscape train egocentric` and `earscape train foreground`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError
from earscape.io.feature_files import MASK_COLUMN
from earscape.io.studies import StudyRow
from earscape_training.adapt.rehearsal import rehearsal_clips
from earscape_training.data.corpus import Recording, checksum, duration_s, fingerprint
from earscape_training.data.listing import clips_of, find_table
from earscape_training.data.reading import read_corpus
from earscape_training.enums import Split
from earscape_training.loop.folds import ClipAssessment, cross_validated, with_report
from earscape_training.loop.publish import Trained
from earscape_training.loop.run import Run
from earscape_training.loop.start import RANDOM
from earscape_training.loop.targets import Batch, Example, batch_of
from earscape_training.loop.teacher import Teacher
from earscape_training.recipes.egocentric import mixing
from earscape_training.recipes.egocentric.learning import BATCH_SIZE, Problem, learn
from earscape_training.recipes.egocentric.networks import DISTILLED_PARTS, FEATURES, SEGMENT_FRAMES
from earscape_training.recipes.egocentric.places import QUIET_ROOM, with_places
from earscape_training.recipes.egocentric.study import Segment, read_stays, read_study
from earscape_training.recipes.egocentric.validation import cross_validate
from earscape_training.yamnet.encoder import embedding


@dataclass(frozen=True)
class Recipe:
    """The choices that the paper compares."""

    arch: str
    subset: str
    participant_mean: bool = False


def train_egocentric(run: Run, recipe: Recipe) -> Path:
    """Train on a study's table, or on recordings of places with a wearer's voice mixed in.

    Returns:
        The new model's folder.

    Raises:
        InvalidOptionError: An argument does not suit the kind of data, or `init` does not fit.
        InvalidTableError: The data cannot be read, or has fewer than two places.
    """
    if (table := find_table(run.data)) and (stays := read_stays(table)):
        if run.teacher:
            raise InvalidOptionError("--teacher is for recordings of places, not a study's table.")
        if run.open_licences:
            raise InvalidOptionError("--open-licences is for recordings, not a study's table.")
        return _from_study(run, recipe, stays).publish(run)
    if recipe.participant_mean:
        raise InvalidOptionError("--participant-mean needs a table with participants.")
    recordings = with_places(read_corpus(run))
    train = partial(from_places, run, recipe)
    return cross_validated(run, recordings, train, ClipAssessment(by_place=True)).publish(run)


def train_foreground(run: Run) -> Path:
    """Train the detector behind `wearer_speaking`, and return the new model's folder.

    Raises:
        InvalidOptionError: The data has no clean talkers.
        InvalidTableError: It cannot be read, or has no recordings of places.
    """
    recordings = with_places(read_corpus(run))
    batches = mixing.BadgeMixer(recordings).voices()
    identity = fingerprint(recordings)
    problem = Problem("compact-narrow", FEATURES, mixing.VOICES, batches, identity, 0)
    description = "Whether the wearer of a badge is speaking."
    trained = learn(
        problem, replace(run, init=RANDOM), "foreground", recordings, description=description
    )
    return trained.publish(run)


def from_places(run: Run, recipe: Recipe, recordings: Sequence[Recording]) -> Trained:
    """Train on recordings that each have one place."""
    mixer = mixing.BadgeMixer(recordings)
    # On validation groups, places are learned better from the embedding.
    teacher = Teacher(run.teacher, recordings, embedding) if run.teacher else None
    problem = Problem(
        recipe.arch,
        FEATURES,
        mixer.labels,
        mixer.places(recipe.subset, teacher),
        [recipe, *fingerprint(recordings)],
        duration_s(recordings),
        mixer.teaches_unknown,
        rehearsal=partial(rehearsal_clips, recordings, mixer.labels, "egocentric"),
    )
    return learn(
        problem,
        run,
        "egocentric",
        recordings,
        description=f"{len(mixer.labels)} places, as a worn badge hears them.",
        silence_label=QUIET_ROOM if QUIET_ROOM in mixer.labels else None,
    )


def _from_study(run: Run, recipe: Recipe, stays: Sequence[StudyRow]) -> Trained:
    run.runs.mkdir(parents=True, exist_ok=True)
    study = read_study(stays, run.runs)
    segments = [s for s in study.segments if s.speaking or recipe.subset == "full"]
    if not segments:
        raise InvalidOptionError(
            f"The wearer speaks in no segment; features need a {MASK_COLUMN} column to say when."
        )
    labels = sorted({segment.label for segment in study.segments})
    clips = partial(clips_of, run.data, {None, Split.TRAIN}, "Remembering")
    means = {participant: mean.tolist() for participant, mean in study.means.items()}

    def frames(segment: Segment) -> Floats:
        values = study.frames(segment)
        return values - study.means[segment.stay.participant] if recipe.participant_mean else values

    def train(kept: Sequence[Segment]) -> Trained:
        def batches(rng: Generator) -> Iterator[Batch]:
            while True:
                drawn = [kept[index] for index in rng.integers(len(kept), size=BATCH_SIZE)]
                examples = [Example(frames(s), labels.index(s.label)) for s in drawn]
                yield batch_of(examples, parts=DISTILLED_PARTS)

        problem = Problem(
            recipe.arch,
            study.features,
            labels,
            batches,
            [recipe, study.features, means, [(s, checksum(s.values)) for s in kept]],
            len(kept) * SEGMENT_FRAMES * study.features.frame_hop_s,
            subtracts_participant_mean=recipe.participant_mean,
            rehearsal=clips,
            # The folds measure a network whose layers all learn, so then the model is one too.
            study_clips=None if run.folds else clips,
        )
        description = f"{len(labels)} places, from {len(study.means)} participants."
        facts = {"subset": recipe.subset, "segments": len(kept)}
        return learn(problem, run, "egocentric", description=description, facts=facts)

    def predict(kept: Sequence[Segment], unheard: Sequence[Segment]) -> list[str]:
        model = train(kept).network
        parts = (unheard[at : at + BATCH_SIZE] for at in range(0, len(unheard), BATCH_SIZE))
        inputs = ({"frames": np.stack([frames(segment) for segment in part])} for part in parts)
        logits = np.concatenate([model.predict_on_batch(batch)["logits"][:, 0] for batch in inputs])
        return [labels[index] for index in logits.argmax(axis=1)]

    report = cross_validate(segments, run.folds, predict) if run.folds else None
    return with_report(report, lambda: train(segments))
