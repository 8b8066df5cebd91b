"""Find a correction that learns the user's examples and forgets nothing, and show that it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from earscape.models.adaptation import Comparison
from earscape.models.manifest import ClassifierManifest, Manifest, SceneManifest
from earscape_training.adapt.comparison import Tally
from earscape_training.adapt.correction import Correction, outputs_of, with_new_labels
from earscape_training.adapt.examples import Example
from earscape_training.adapt.fitting import Settings, fit_correction, kernel_for
from earscape_training.adapt.memory import Memory
from earscape_training.data.clip import UNKNOWN

# Chosen on groups of the training split, with models that had not been trained on them.
_FOR_SCENES = Settings(width=0.3, penalty=1, ridge=3e-4)
_FOR_PLACES = Settings(width=0.5, penalty=0.3, ridge=3e-4)
_FOR_DETECTORS = Settings(width=0.35, penalty=5, ridge=1e-4)
_FOR_NEW_LABELS = Settings(width=0.7, penalty=1, ridge=3e-4, unknown_weight=0.4)
_ATTEMPTS = 4

_FOLDS = 4
_MOST_LOST = 0.01
_MOST_TARGETS_LOST = 0.02
_MOST_UNKNOWN_LOST = 0.05
_MOST_UNKNOWN_CLAIMED = 0.15  # by a new label, whose sounds were unknown until now
_MOST_OWN_TARGETS_LOST = 0.05
_MOST_TAUGHT_LOST = 0.1
_NOTABLE_LOSS = 0.03
_FEWEST_WINDOWS = 16
_MOST_WINDOWS = 256
_MOST_TAUGHT = 1000


@dataclass(frozen=True)
class Trial:
    """One correction, and the evidence on it.

    Attributes:
        correction: Fitted on all of the examples.
        memory: That of a model which has it.
        rows: Before and after.
        refusal: Why it is no better than the parent, if it is not.
        forgets: Whether that is because it loses what the parent knew.
    """

    correction: Correction
    memory: Memory
    rows: list[Comparison]
    refusal: str | None
    forgets: bool


def best_trial(
    examples: Sequence[Example], memory: Memory, parent: Correction | None, manifest: Manifest
) -> Trial:
    """Narrow the correction until it is no worse than the parent, or return a refused one.

    Args:
        examples: New ones, which the parent has not been taught.
        memory: The parent's.
        parent: The parent's own correction, if it has one.
        manifest: The parent's, with any new labels.
    """
    has_new_labels = len(manifest.labels) > memory.trained_labels
    settings = _FOR_NEW_LABELS if has_new_labels else _settings_for(manifest)
    refused = []
    for _ in range(_ATTEMPTS):
        trial = _try(examples, memory, parent, manifest, settings)
        if not trial.refusal:
            return trial
        refused.append(trial)
        settings = replace(settings, width=settings.width * 0.55, penalty=settings.penalty * 2)
    return min(refused, key=lambda trial: trial.forgets)


def _settings_for(manifest: Manifest) -> Settings:
    if isinstance(manifest, SceneManifest):
        return _FOR_SCENES
    return _FOR_PLACES if isinstance(manifest, ClassifierManifest) else _FOR_DETECTORS


def _try(
    examples: Sequence[Example],
    memory: Memory,
    parent: Correction | None,
    manifest: Manifest,
    settings: Settings,
) -> Trial:
    """Cross-validate by group, on the examples and on the memory, and then fit on everything."""
    labels = manifest.label_names
    kernel = kernel_for(memory.trained, settings.width)

    def fit(new: Sequence[Example], trained: Sequence[Example]) -> Correction:
        lessons = [*memory.taught, *(_windows_to_learn(example, manifest) for example in new)]
        return fit_correction(kernel, lessons, trained, labels, settings)

    held_out = Tally("your examples, held out by group")
    if len({example.group for example in examples}) == 1:
        held_out = Tally("your examples, held out within their one group")
        examples = [replace(example, group=str(n)) for n, example in enumerate(examples)]
    for new, unseen in _folds(examples):
        held_out.add(unseen, parent, fit(new, memory.trained), manifest)
    knew = Tally("what it knew")
    for trained, unseen in _folds(memory.trained):
        knew.add(unseen, parent, fit(examples, trained), manifest)
    correction = fit(examples, memory.trained)
    if not knew.truths:
        knew.add(memory.trained, parent, correction, manifest)
    learned = Tally("your examples, as learned").add(examples, parent, correction, manifest)
    earlier = Tally("earlier corrections").add(memory.taught, parent, correction, manifest)

    rows = _rows_to_show(learned, held_out, earlier, knew, manifest)
    taught = [*memory.taught, *(_windows_to_learn(example, manifest) for example in examples)]
    forgotten = next(_forgotten(knew, earlier, manifest, labels[memory.trained_labels :]), None)
    refusal = forgotten or held_out.loss_over(0) or learned.loss_over(0)
    if not isinstance(manifest, ClassifierManifest):
        refusal = refusal or held_out.loss_over(_MOST_OWN_TARGETS_LOST, labels[0])
    if not refusal and learned.row().after == learned.row().before < 1:
        refusal = "It cannot learn these examples without forgetting what it knew."
    kept = Memory(memory.trained, taught[-_MOST_TAUGHT:])
    return Trial(correction, kept, rows, refusal, forgets=bool(forgotten))


def _rows_to_show(
    learned: Tally, held_out: Tally, earlier: Tally, knew: Tally, manifest: Manifest
) -> list[Comparison]:
    """Return the totals, a detector's two labels, and the labels that a classifier lost on."""
    labels = manifest.label_names
    if not isinstance(manifest, ClassifierManifest):
        return [*learned.rows(), *held_out.rows(labels), *earlier.rows(), *knew.rows(labels)]
    rows = [*learned.rows(), *held_out.rows(labels), *earlier.rows()]
    rows += knew.without(UNKNOWN).rows(labels)
    shown = [row for row in rows if row.label is None or row.before - row.after >= _NOTABLE_LOSS]
    return shown + ([knew.row(UNKNOWN)] if UNKNOWN in knew.truths else [])


def _forgotten(
    knew: Tally, earlier: Tally, manifest: Manifest, new_labels: Sequence[str]
) -> Iterator[str]:
    if isinstance(manifest, ClassifierManifest):
        most_unknown = _MOST_UNKNOWN_CLAIMED if new_labels else _MOST_UNKNOWN_LOST
        losses = [
            knew.without(UNKNOWN).loss_over(_MOST_LOST),
            knew.loss_over(most_unknown, UNKNOWN),
        ]
    else:  # by label, since fewer false alarms must not hide lost saws
        losses = [knew.loss_over(_MOST_TARGETS_LOST, label) for label in manifest.label_names]
    return filter(None, [*losses, earlier.loss_over(_MOST_TAUGHT_LOST)])


def _folds(examples: Sequence[Example]) -> Iterator[tuple[list[Example], list[Example]]]:
    """Yield examples to fit and to hold out, with each label's groups spread over the folds."""
    labels = {example.group: example.label for example in examples}
    count = min(_FOLDS, len(labels))
    folds = {group: n % count for n, group in enumerate(sorted(labels, key=labels.__getitem__))}
    for fold in range(count if count > 1 else 0):
        yield (
            [example for example in examples if folds[example.group] != fold],
            [example for example in examples if folds[example.group] == fold],
        )


def _windows_to_learn(example: Example, manifest: Manifest) -> Example:
    """Keep an example's most wrong windows, and as many from all over it.

    A detector's target is not heard in every window of its clip, so there the best half is kept.
    """
    labels = manifest.label_names
    outputs = np.column_stack(outputs_of(with_new_labels(example.logits, len(labels))))
    by_score = np.argsort(outputs[:, [*labels, UNKNOWN].index(example.label)], kind="stable")
    count = int(np.clip(len(example) // 4, _FEWEST_WINDOWS, _MOST_WINDOWS))
    if not isinstance(manifest, ClassifierManifest) and example.label == labels[0]:
        return example.only(np.sort(by_score[len(example) // 2 :][-count:]))
    if len(example) <= count:
        return example
    spread = np.linspace(0, len(example) - 1, count // 2, dtype=int)
    return example.only(np.union1d(by_score[: count // 2], spread))
