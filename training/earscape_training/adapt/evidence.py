"""Judge a correction: which comparisons to show, and whether it is worse than its parent."""

from dataclasses import dataclass

from earscape.models.adaptation import Comparison
from earscape.models.manifest import ClassifierManifest, Manifest
from earscape_training.adapt.comparison import Tally
from earscape_training.data.clip import UNKNOWN

# The most that the share of right answers may fall by.
_ON_LABELS = 0.01
_ON_A_DETECTORS_LABEL = 0.02
_ON_UNKNOWN = 0.05
_ON_UNKNOWN_WITH_NEW_LABELS = 0.15  # whose sounds were unknown until now
_ON_USERS_TARGETS = 0.05
_ON_EARLIER_CORRECTIONS = 0.1

_NOTABLE_LOSS = 0.03


@dataclass(frozen=True)
class Evidence:
    """Answers before and after a correction.

    Attributes:
        learned: On the user's examples, which it was fitted on.
        held_out: On the same, each by a correction fitted without its group.
        earlier: On the examples that the parent was adapted with.
        knew: On the memory of training audio, each by a correction fitted without its group.
        manifest: The corrected model's.
        has_new_labels: Whether it has labels that the network was not trained on.
    """

    learned: Tally
    held_out: Tally
    earlier: Tally
    knew: Tally
    manifest: Manifest
    has_new_labels: bool

    def rows(self) -> list[Comparison]:
        """Return the totals, a detector's two labels, and the labels that a classifier lost on."""
        labels = self.manifest.label_names
        rows = [*self.learned.rows(), *self.held_out.rows(labels), *self.earlier.rows()]
        rows += self.knew.without(UNKNOWN).rows(labels)
        if isinstance(self.manifest, ClassifierManifest):
            rows = [r for r in rows if r.label is None or r.before - r.after >= _NOTABLE_LOSS]
        return rows + ([self.knew.row(UNKNOWN)] if UNKNOWN in self.knew.truths else [])

    def forgotten(self) -> str | None:
        """Return a sentence on what the parent knew and the correction loses, if anything."""
        if isinstance(self.manifest, ClassifierManifest):
            on_unknown = _ON_UNKNOWN_WITH_NEW_LABELS if self.has_new_labels else _ON_UNKNOWN
            losses = [
                self.knew.without(UNKNOWN).loss_over(_ON_LABELS),
                self.knew.loss_over(on_unknown, UNKNOWN),
            ]
        else:  # by label, since fewer false alarms must not hide lost saws
            labels = self.manifest.label_names
            losses = [self.knew.loss_over(_ON_A_DETECTORS_LABEL, label) for label in labels]
        return next(filter(None, [*losses, self.earlier.loss_over(_ON_EARLIER_CORRECTIONS)]), None)

    def not_learned(self) -> str | None:
        """Return a sentence if the correction does the user's own examples no good."""
        losses = [self.held_out.loss_over(0), self.learned.loss_over(0)]
        if not isinstance(self.manifest, ClassifierManifest):
            losses.append(self.held_out.loss_over(_ON_USERS_TARGETS, self.manifest.label_names[0]))
        total = self.learned.row()
        if total.after == total.before < 1:
            losses.append("It cannot learn these examples without forgetting what it knew.")
        return next(filter(None, losses), None)
