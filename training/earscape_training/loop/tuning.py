"""Fine-tuning that forgets nothing: the parent's network stays, and a correction is fitted.

A model's memory holds embeddings, not audio. They stand for what it knew only while the layers
that made them are unchanged, so only then can that be protected, and measured.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from earscape.errors import InvalidTableError
from earscape.io.console import say, table_text
from earscape.models.manifest import ClassifierManifest
from earscape.models.model import KERAS_FILE, Model
from earscape.models.store import add_model
from earscape_training.adapt.adapting import Adapted, corrected
from earscape_training.adapt.memory import has_memory
from earscape_training.data.clip import RATE_HZ, Clip
from earscape_training.data.corpus import Recording, duration_s
from earscape_training.data.licences import CREDITS_FILE, licence_of
from earscape_training.export.serving import Serving, write_saved_model
from earscape_training.loop.publish import Trained, credits_for
from earscape_training.loop.run import Run
from earscape_training.nn.heads import load_network

# With this much of every label, data can stand in for what the parent was trained on.
_AMPLE_S = 3600
_AMPLE_GROUPS = 10
_AMPLE_TARGET_GROUPS = 30


@dataclass(frozen=True, kw_only=True)
class Tuned(Trained):
    """The parent's network, with a correction."""

    adapted: Adapted

    def add_to(self, registry: Path, name: str) -> Path:
        """Write the model to a registry, and return its folder there."""
        files = self.adapted.files | ({CREDITS_FILE: self.credits} if self.credits else {})
        return add_model(registry, name, self.adapted.weights, self.manifest, files)

    def publish(self, run: Run) -> Path:
        """Print before and after, write a SavedModel, and return the new model's folder."""
        adaptation = self.adapted.adaptation
        say(
            table_text([row.model_dump() for row in adaptation.rows], 3)
            + (adaptation.refusal or "")
        )
        serving = Serving(self.network, self.manifest, self.adapted.trial.correction)
        write_saved_model(serving, self.folder / "saved_model")
        say(f"Wrote {self.folder / 'saved_model'}.")
        return self.add_to(run.models, run.name)


def would_forget(parent: Model, labels: Sequence[str], recordings: Sequence[Recording]) -> bool:
    """Tell whether training all layers would lose what the parent knew, and can be avoided.

    Args:
        parent: The model to fine-tune.
        labels: Those that the recordings can teach. If all are new, the parent's are not wanted.
        recordings: The data.
    """
    known = parent.manifest.label_names
    if not has_memory(parent) or set(known).isdisjoint(labels):
        return False
    if not set(known) <= set(labels) or duration_s(recordings) < _AMPLE_S:
        return True

    def groups(name: str) -> int:
        return len({r.group for r in recordings if name in {r.label, r.place}})

    if not isinstance(parent.manifest, ClassifierManifest):
        return groups(known[0]) < _AMPLE_TARGET_GROUPS
    return any(groups(name) < _AMPLE_GROUPS for name in known if not name.startswith("speech_in_"))


def tuned(
    parent: Model,
    labels: Sequence[str],
    recordings: Sequence[Recording],
    folder: Path,
    clips: Iterable[Clip] | None = None,
) -> Tuned:
    """Fit a correction, keeping every label of the parent's.

    Args:
        parent: A model for which `would_forget` is true.
        labels: Those that the recordings can teach. A classifier leaves other recordings out.
        recordings: The data.
        folder: The run's.
        clips: In place of the recordings, for a study.

    Raises:
        InvalidTableError: The recordings cannot be learned without forgetting.
    """
    say(f"Keeping the layers of {parent.reference}; --warm-start would train them all.")
    adapted = corrected(parent, clips or _clips(parent, labels, recordings), fewest_examples=1)
    if adapted.trial.forgets:
        raise InvalidTableError(f"{adapted.trial.refusal} Check the labels. Nothing was written.")
    licence = licence_of(recordings, parent.manifest.licence)
    return Tuned(
        load_network(parent.folder / KERAS_FILE),
        adapted.manifest.model_copy(update={"licence": licence}),
        folder,
        credits_for(recordings, parent),
        adapted=adapted,
    )


def _clips(parent: Model, labels: Sequence[str], recordings: Sequence[Recording]) -> Iterator[Clip]:
    is_detector = not isinstance(parent.manifest, ClassifierManifest)
    for recording in recordings:
        label = recording.label if recording.label in labels else recording.place
        if is_detector or label in labels:
            name = recording.label if is_detector else label
            yield Clip(recording.file, recording.samples[:], name, recording.group, rate_hz=RATE_HZ)
