"""`earscape adapt`: from a model and some labelled clips to a corrected model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import JsonValue

from earscape.errors import InvalidTableError
from earscape.models.adaptation import Adaptation
from earscape.models.manifest import Manifest
from earscape.models.model import MODEL_FILE, Model
from earscape.models.store import add_model, check_name
from earscape_training.adapt.correction import read_correction
from earscape_training.adapt.examples import Example, embed, scorer_of
from earscape_training.adapt.graph import with_correction, without_correction
from earscape_training.adapt.labels import FEWEST_EXAMPLES, labelled_for, with_labels_of
from earscape_training.adapt.memory import Memory, read_memory
from earscape_training.adapt.trial import Trial, best_trial
from earscape_training.data.clip import Clip
from earscape_training.data.model_files import CORRECTION_FILE, MEMORY_FILE, companion_files


@dataclass(frozen=True)
class Adapted:
    """A corrected model that has not been written yet, and how it compares with its parent."""

    adaptation: Adaptation
    trial: Trial
    weights: bytes
    manifest: Manifest
    files: dict[str, bytes]

    def add_to(self, registry: Path, name: str) -> Adaptation:
        """Write the model as its name's next version, unless it is worse than its parent."""
        if self.adaptation.refusal:
            return self.adaptation
        folder = add_model(registry, name, self.weights, self.manifest, self.files)
        return self.adaptation.model_copy(update={"model": f"{name}:{folder.name}"})


def adapt(parent: Model, clips: Iterable[Clip], registry: Path, name: str) -> Adaptation:
    """Adapt a model, and add the result to a registry unless it is worse.

    Args:
        parent: A model with a memory. It may have been adapted before.
        clips: The user's examples.
        registry: The user's folder of models.
        name: The new model's.

    Returns:
        Before and after, and the new model's name or the reason why there is none.

    Raises:
        InvalidOptionError: The name is not valid, or the parent has no memory.
        InvalidTableError: Clips cannot be read, none is new, or a new label has too few.
    """
    check_name(name)
    return corrected(parent, clips).add_to(registry, name)


def corrected(
    parent: Model, clips: Iterable[Clip], fewest_examples: int = FEWEST_EXAMPLES
) -> Adapted:
    """Do all of `adapt` except writing the model.

    Any earlier correction is fitted again with the new one, so a model does not grow with each.
    """
    memory = read_memory(parent)
    trained_labels = memory.trained_labels
    network = without_correction((parent.folder / MODEL_FILE).read_bytes())
    its_labels = {"labels": parent.manifest.labels[:trained_labels]}
    with scorer_of(network, parent.manifest.model_copy(update=its_labels)) as scorer:
        given = embed(scorer, labelled_for(parent.manifest, clips))
    examples, memory = _new_examples(given, memory, parent)
    manifest = with_labels_of(parent.manifest, examples, fewest_examples)

    trial = best_trial(examples, memory, read_correction(parent.folder), manifest)
    adaptation = Adaptation(
        parent=parent.reference,
        refusal=trial.refusal,
        new_labels=manifest.label_names[len(parent.manifest.labels) :],
        rows=trial.rows,
    )
    files = {MEMORY_FILE: trial.memory.as_file(), CORRECTION_FILE: trial.correction.as_file()}
    return Adapted(
        adaptation,
        trial,
        with_correction(network, trial.correction, trained_labels),
        _described(manifest, adaptation, len(trial.memory.taught)),
        companion_files(parent.folder) | files,
    )


def _new_examples(
    given: Sequence[Example], memory: Memory, parent: Model
) -> tuple[list[Example], Memory]:
    """Leave out what the parent was taught already, and drop what it was taught otherwise."""
    if not given:
        raise InvalidTableError("There are no labelled examples, or only digital silence.")
    taught = {(example.checksum, example.label) for example in memory.taught}
    new = [example for example in given if (example.checksum, example.label) not in taught]
    if not new:
        raise InvalidTableError(f"{parent.reference} has been taught all of these examples.")
    relabelled = {example.checksum for example in new}
    kept = [example for example in memory.taught if example.checksum not in relabelled]
    return new, replace(memory, taught=kept)


def _described(manifest: Manifest, adaptation: Adaptation, examples: int) -> Manifest:
    """Record the adapting. The parent's figures go, since they are not this model's."""
    training = {**manifest.training, "adapted_from": adaptation.parent, "corrections": examples}
    metrics: dict[str, JsonValue] = {
        f"right on {row.on}": {"count": row.count, "before": row.before, "after": row.after}
        for row in adaptation.rows
        if row.label is None
    }
    description = f"{adaptation.parent}, adapted with {examples:,} examples."
    return manifest.model_copy(
        update={"description": description, "training": training, "metrics": metrics}
    )
