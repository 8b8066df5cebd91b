"""How often a model is right before and after a correction, and whether that is worse."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from earscape.audio.arrays import Floats
from earscape.models.adaptation import Comparison
from earscape.models.manifest import ClassifierManifest, Manifest
from earscape.models.scored import AudioInfo, Scored
from earscape.tasks import TASKS
from earscape_training.adapt.correction import Correction, outputs_of
from earscape_training.adapt.examples import Example
from earscape_training.data.clip import UNKNOWN

_AUDIO = AudioInfo(duration_s=0, silent=False, clipped=False, level_dbfs=0)


def answers(
    examples: Sequence[Example], correction: Correction | None, manifest: Manifest
) -> list[str]:
    """Return the label that a model gives each example, by the service's rule for a clip.

    Args:
        examples: As the network without a correction sees them.
        correction: The model's, if it has one.
        manifest: With all of its labels, or more.
    """
    if not examples:
        return []
    logits = np.concatenate([example.logits for example in examples])
    if correction:
        logits = correction.apply(np.concatenate([e.embeddings for e in examples]), logits)
    scores, unknown = outputs_of(logits)
    lengths = np.array([len(example) for example in examples])
    starts = np.cumsum(lengths) - lengths
    if not isinstance(manifest, ClassifierManifest):
        return [_detected(part, manifest) for part in np.split(scores, starts[1:])]
    best = np.add.reduceat(scores, starts).argmax(axis=1)
    best[np.add.reduceat(unknown, starts) / lengths >= manifest.unknown_threshold] = -1
    names = [*manifest.label_names, UNKNOWN]
    return [names[index] for index in best]


def _detected(scores: Floats, manifest: Manifest) -> str:
    task = TASKS[manifest.task]
    starts_s = np.arange(len(scores)) * manifest.hop_s
    ends_s = starts_s + manifest.window_s
    nothing = np.zeros(len(scores), np.float32)
    analyser = task.analyser(manifest, task.options())
    analyser.push(Scored(starts_s.tolist(), ends_s.tolist(), nothing > 0, scores, nothing))
    return str(analyser.finish(_AUDIO)["label"])


@dataclass
class Tally:
    """Answers before and after, on one set of examples."""

    on: str
    truths: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)

    def add(
        self,
        examples: Sequence[Example],
        before: Correction | None,
        after: Correction | None,
        manifest: Manifest,
    ) -> None:
        """Count more examples, under the parent's correction and under the new one."""
        self.truths += [example.label for example in examples]
        self.before += answers(examples, before, manifest)
        self.after += answers(examples, after, manifest)

    def without(self, label: str) -> "Tally":
        """Return the tally of the examples that have any other label."""
        kept = [truth != label for truth in self.truths]
        columns = (self.truths, self.before, self.after)
        return Tally(self.on, *(list(compress(column, kept)) for column in columns))

    def row(self, label: str | None = None) -> Comparison:
        """Compare on the examples of one label, or on all. There must be some."""
        truths = np.array(self.truths)
        chosen = np.ones(len(truths), np.bool_) if label is None else truths == label
        before, after = (
            round(float((np.array(given) == truths)[chosen].mean()), 4)
            for given in (self.before, self.after)
        )
        return Comparison(on=self.on, label=label, count=chosen.sum(), before=before, after=after)

    def loss_over(self, most: float, label: str | None = None) -> str | None:
        """Return a sentence if the share that is right falls by more than `most`."""
        if not (label in self.truths if label else self.truths):
            return None
        row = self.row(label)
        if round(row.before - row.after, 4) <= most:
            return None
        part = f"{row.on} ({label})" if label else row.on
        return f"It is worse on {part}: {row.after:.3f} against {row.before:.3f}."

    def rows(self, labels: Sequence[str] = ()) -> list[Comparison]:
        """Compare on all the examples and, if they have several, on each of these labels."""
        if not self.truths:
            return []
        present = [label for label in labels if label in self.truths]
        return [self.row(), *(map(self.row, present) if len(set(self.truths)) > 1 else ())]
