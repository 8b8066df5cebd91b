"""`earscape evaluate`: measure a model on a data set."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from earscape.audio.arrays import Floats
from earscape.errors import InvalidOptionError, InvalidTableError
from earscape.models.manifest import ChainsawManifest
from earscape.models.model import MODEL_FILE, Model
from earscape.models.store import add_model
from earscape.tasks.results import ModelId
from earscape_training.data.clip import Clip, read_each
from earscape_training.data.listing import clips_of, splits_of
from earscape_training.data.model_files import companion_files
from earscape_training.data.naming import split_in
from earscape_training.enums import Split, Sweep
from earscape_training.evaluation import sweeps
from earscape_training.evaluation.metrics import Figures, measure
from earscape_training.evaluation.scoring import ScoredClip, Scorer
from earscape_training.evaluation.sweeps import Point


class Evaluation(BaseModel):
    """All that was measured."""

    model: ModelId
    task: str
    data: str
    split: Split | None = Field(description="Null if the data set names none.")
    left_out: dict[str, int] = Field(description="Clips whose label the model does not have.")
    per_clip: Figures
    per_window: Figures
    sweeps: dict[str, list[Point]]

    def tables(self) -> Iterator[list[dict[str, Any]]]:
        """Yield the rows of a few short tables, for a terminal."""
        headlines = {"count", "accuracy", "map", "paper_map", "calibration_error"}
        levels = {"clip": self.per_clip, "window": self.per_window}
        yield [{"by": unit, **of.model_dump(include=headlines)} for unit, of in levels.items()]
        yield [
            {"label": name, **of.model_dump(exclude={"precision", "recall"})}
            for name, of in self.per_clip.classes.items()
        ]
        if self.sweeps:
            yield [{"sweep": name, **dict(p)} for name, ps in self.sweeps.items() for p in ps]
        if self.left_out:
            yield [{"left_out": name, "count": count} for name, count in self.left_out.items()]


@dataclass(frozen=True)
class Variations:
    """The sweeps that were asked for, and the sounds to mix in."""

    sweeps: Collection[Sweep] = ()
    speech: Sequence[Floats] = ()
    noise: Sequence[Floats] = ()


def choose_split(data: Path, wanted: Split | None, default: Split) -> Split | None:
    """Return the split to measure, which is None for all of a data set that names none.

    Raises:
        InvalidOptionError: The data set lacks the split that is wanted, or else the default.
    """
    present = splits_of(data)
    if present == {None} and wanted is None:
        return None
    if (wanted or default) not in present:
        have = ", ".join(sorted(split or "no named split" for split in present)) or "no rows"
        raise InvalidOptionError(f"{data} has no {wanted or default} split; it has {have}.")
    return wanted or default


def evaluate(scorer: Scorer, data: Path, split: Split | None, varied: Variations) -> Evaluation:
    """Score every clip of a split, under every condition.

    Args:
        scorer: The model.
        data: A data set in any layout.
        split: None for the clips that name none.
        varied: The sweeps to run.

    Raises:
        InvalidTableError: Files cannot be read, or no clip has one of the model's labels.
    """
    plain: list[ScoredClip] = []
    swept: dict[sweeps.Condition, list[ScoredClip]] = defaultdict(list)
    left_out: Counter[str] = Counter()
    mixers = [sweeps.Mixer(scorer, varied.speech, speech=True)] if varied.speech else []
    if varied.noise or (Sweep.SNR in varied.sweeps and not mixers):
        mixers.append(sweeps.Mixer(scorer, varied.noise, speech=False))

    def conditions(clip: Clip) -> Iterator[tuple[sweeps.Condition, ScoredClip]]:
        if Sweep.CONTEXT in varied.sweeps:
            yield from sweeps.with_context(plain[-1])
        if Sweep.GAIN in varied.sweeps:
            yield from map(_without_windows, sweeps.at_gains(scorer, clip))
        for mixer in mixers:
            yield from map(_without_windows, mixer.at_ratios(clip))

    def score(clip: Clip) -> None:
        if scorer.truth(clip) is None:
            left_out[clip.label] += 1
            return
        plain.append(scorer.score(clip))
        for condition, scored in conditions(clip):
            swept[condition].append(scored)

    if scorer.needs_means:
        scorer.learn_participants(clips_of(data, {split}, "Taking means"))
    read_each(clips_of(data, {split}, "Scoring"), score)
    if not plain:
        raise InvalidTableError(
            f"None of the labels ({', '.join(list(left_out)[:8])}) is the model's; "
            "name the model to evaluate with --model."
        )
    return Evaluation(
        model=ModelId(name=scorer.model.name, version=scorer.model.version),
        task=scorer.task,
        data=data.resolve().name,
        split=split,
        left_out=left_out,
        per_clip=measure(plain, scorer.labels, per_window=False),
        per_window=measure(plain, scorer.labels, per_window=True),
        sweeps=sweeps.curves(swept, scorer.labels),
    )


def check_not_for_testing(data: Path, split: Split | None) -> None:
    """Refuse to choose thresholds on clips that are meant to judge them.

    Raises:
        InvalidOptionError: They are the test split's.
    """
    if (split or split_in(data.name)) == Split.TEST:
        raise InvalidOptionError("Choose thresholds on the validation split, not the test split.")


def add_with_thresholds(model: Model, figures: Figures, registry: Path) -> Path:
    """Add the model again as its next version, with the best thresholds, and return its folder."""
    best = {name: of_class.best_threshold for name, of_class in figures.classes.items()}
    manifest = model.manifest
    labels = tuple(
        label.model_copy(update={"threshold": best.get(label.name, label.threshold)})
        for label in manifest.labels
    )
    if isinstance(manifest, ChainsawManifest) and labels[0].threshold:
        events = manifest.events.model_copy(update={"threshold": labels[0].threshold})
        manifest = manifest.model_copy(update={"events": events})
    training = {**manifest.training, "thresholds_added_to": model.reference}
    manifest = manifest.model_copy(update={"labels": labels, "training": training})
    weights = (model.folder / MODEL_FILE).read_bytes()
    return add_model(registry, model.name, weights, manifest, companion_files(model.folder))


def _without_windows(
    item: tuple[sweeps.Condition, ScoredClip],
) -> tuple[sweeps.Condition, ScoredClip]:
    return item[0], replace(item[1], windows=np.empty((0, 0), np.float32))
