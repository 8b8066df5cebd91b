"""Cross-validation by participant."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

from pydantic import JsonValue
from sklearn.model_selection import GroupKFold

from earscape import EgocentricOptions
from earscape.audio.recorders import recording_info
from earscape.batch.outcomes import moved
from earscape.batch.zones import unix_s
from earscape.errors import InvalidOptionError
from earscape.io.console import say
from earscape.tasks.clock import is_unix_time
from earscape.tasks.egocentric.groups import Shift, compare_groups
from earscape_training.recipes.egocentric.study import Segment

Predict = Callable[[Sequence[Segment], Sequence[Segment]], list[str]]
"""Trains on the first segments, and returns a label for each of the second."""


def cross_validate(
    segments: Sequence[Segment], folds: int, predict: Predict
) -> dict[str, JsonValue]:
    """Return the accuracy on unheard participants, and their true and predicted change rates.

    Raises:
        InvalidOptionError: There are fewer participants than folds.
    """
    participants = [segment.stay.participant for segment in segments]
    if folds > len(set(participants)):
        raise InvalidOptionError(
            f"{folds} folds need more than {len(set(participants))} participants."
        )
    accuracies = []
    predicted = []
    splits = GroupKFold(folds).split(segments, groups=participants)
    for fold, (kept, held_out) in enumerate(splits, 1):
        say(f"Fold {fold} of {folds}.")
        unheard = [segments[i] for i in held_out]
        pairs = list(zip(unheard, predict([segments[i] for i in kept], unheard), strict=True))
        accuracies.append(fmean(segment.label == label for segment, label in pairs))
        predicted += [replace(segment, label=label) for segment, label in pairs]
    return {
        "accuracy": round(fmean(accuracies), 4),
        "accuracy_by_fold": [round(accuracy, 4) for accuracy in accuracies],
        "true_changes": _changes(segments),
        "predicted_changes": _changes(predicted),
    }


def _changes(segments: Sequence[Segment]) -> JsonValue:
    step_s = EgocentricOptions().step_s
    sequences = defaultdict(list)
    for segment in segments:
        stay = segment.stay
        origin_s = 0 if is_unix_time(segment.start_s) else _start_s(stay.file)
        # A participant's dated files are one sequence. A file with no time has no place in it.
        key = (stay.participant, stay.group or "all", stay.file if origin_s is None else None)
        sequences[key].append(moved(segment.stretch(), origin_s or 0))
    shifts = [
        Shift.of(participant, group, sorted(theirs, key=lambda stretch: stretch.start_s), step_s)
        for (participant, group, _), theirs in sequences.items()
    ]
    # A model is passed around, so its manifest names no participant.
    return compare_groups(shifts, step_s).model_dump(mode="json", exclude={"participants"})


@cache
def _start_s(path: Path) -> float | None:
    with path.open("rb") as file:
        start = recording_info(file, str(path)).start
    return unix_s(start) if start else None
