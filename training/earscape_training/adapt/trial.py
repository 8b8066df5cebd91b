"""Find a correction that learns the user's examples and forgets nothing, and show that it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from earscape.models.adaptation import Comparison
from earscape.models.manifest import ClassifierManifest, Manifest, SceneManifest
from earscape_training.adapt.comparison import Tally
from earscape_training.adapt.correction import Correction, outputs_of, with_new_labels
from earscape_training.adapt.evidence import Evidence
from earscape_training.adapt.examples import Example
from earscape_training.adapt.fitting import Settings, fit_correction, kernel_for
from earscape_training.adapt.memory import Memory
from earscape_training.data.clip import UNKNOWN

# Chosen on groups of the training split, with models that had not been trained on them.
_FOR_SCENES = Settings(width=0.3, penalty=1, ridge=3e-4)
_FOR_PLACES = Settings(width=0.5, penalty=0.3, ridge=3e-4)
_FOR_DETECTORS = Settings(width=0.3, penalty=2, ridge=6e-4, remembered=4800)
_FOR_NEW_LABELS = Settings(width=0.7, penalty=1, ridge=3e-4, unknown_weight=0.4)
_ATTEMPTS = 4

_FOLDS = 4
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
    """Narrow a correction until it is no worse than the parent, or else return a refused one.

    Args:
        examples: New ones, which the parent has not been taught.
        memory: The parent's.
        parent: The parent's own correction, if it has one.
        manifest: The parent's, with any new labels.
    """
    problem = _Problem(examples, memory, parent, manifest)
    settings = _FOR_NEW_LABELS if problem.has_new_labels else _settings_for(manifest)
    refused = []
    for _ in range(_ATTEMPTS):
        trial = problem.solve(settings)
        if not trial.refusal:
            return trial
        refused.append(trial)
        settings = replace(settings, width=settings.width * 0.55, penalty=settings.penalty * 2)
    return min(refused, key=lambda trial: trial.forgets)


class _Problem:
    """What all attempts share."""

    def __init__(
        self,
        examples: Sequence[Example],
        memory: Memory,
        parent: Correction | None,
        manifest: Manifest,
    ) -> None:
        self.has_new_labels = len(manifest.labels) > memory.trained_labels
        self._held_out_title = "your examples, held out by group"
        if len({example.group for example in examples}) == 1:
            self._held_out_title = "your examples, held out within their one group"
            examples = [replace(example, group=str(n)) for n, example in enumerate(examples)]
        self._examples = examples
        self._shortened = {example: _windows_to_learn(example, manifest) for example in examples}
        self._memory = memory
        self._parent = parent
        self._manifest = manifest

    def solve(self, settings: Settings) -> Trial:
        """Cross-validate by group, on the examples and on the memory, and fit on everything."""
        examples = self._examples
        memory = self._memory
        kernel = kernel_for(memory.trained, settings.width)

        def fit(new: Sequence[Example], trained: Sequence[Example]) -> Correction:
            taught = [*memory.taught, *(self._shortened[example] for example in new)]
            return fit_correction(kernel, taught, trained, self._manifest.label_names, settings)

        def tally(on: str, *parts: tuple[Sequence[Example], Correction]) -> Tally:
            result = Tally(on)
            for scored, after in parts:
                result.add(scored, self._parent, after, self._manifest)
            return result

        correction = fit(examples, memory.trained)
        held_out = [(unseen, fit(new, memory.trained)) for new, unseen in _folds(examples)]
        knew = [(unseen, fit(examples, trained)) for trained, unseen in _folds(memory.trained)]
        knew = knew or [(list(memory.trained), correction)]  # one group cannot be held out
        evidence = Evidence(
            learned=tally("your examples, as learned", (examples, correction)),
            held_out=tally(self._held_out_title, *held_out),
            earlier=tally("earlier corrections", (memory.taught, correction)),
            knew=tally("what it knew", *knew),
            manifest=self._manifest,
            has_new_labels=self.has_new_labels,
        )
        forgotten = evidence.forgotten()
        return Trial(
            correction,
            Memory(memory.trained, [*memory.taught, *self._shortened.values()][-_MOST_TAUGHT:]),
            evidence.rows(),
            refusal=forgotten or evidence.not_learned(),
            forgets=bool(forgotten),
        )


def _settings_for(manifest: Manifest) -> Settings:
    if isinstance(manifest, SceneManifest):
        return _FOR_SCENES
    return _FOR_PLACES if isinstance(manifest, ClassifierManifest) else _FOR_DETECTORS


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
