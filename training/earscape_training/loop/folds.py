"""Cross-validation by group, through the serving path."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np
from pydantic import JsonValue

from earscape import Engine, Settings
from earscape.io.console import say
from earscape_training.data.clip import RATE_HZ, Clip
from earscape_training.data.corpus import Recording, split_by_group
from earscape_training.evaluation.metrics import measure
from earscape_training.evaluation.scoring import Scorer
from earscape_training.loop.publish import Trained
from earscape_training.loop.run import Run

_CLIP_SAMPLES = 10 * RATE_HZ


class Assessment(Protocol):
    """Totals over folds."""

    def add(self, engine: Engine, name: str, recordings: Sequence[Recording]) -> None:
        """Try a model on recordings that it never heard."""

    def report(self) -> dict[str, JsonValue]:
        """Return the figures."""


class ClipAssessment:
    """Accuracy and mAP on clips of about 10 s, as they were recorded."""

    def __init__(self, *, by_place: bool = False) -> None:
        self._by_place = by_place
        self._folds: dict[str, list[float]] = {"accuracy": [], "map": []}

    def add(self, engine: Engine, name: str, recordings: Sequence[Recording]) -> None:
        """Try a model on those of the recordings that have one of its labels."""
        scorer = Scorer(engine, name)
        clips = (
            Clip(r.file, piece[:], r.place if self._by_place else r.label, r.group, rate_hz=RATE_HZ)
            for r in recordings
            for piece in r.samples.pieces(_CLIP_SAMPLES)
        )
        scored = [scorer.score(clip) for clip in clips if scorer.truth(clip) is not None]
        figures = measure(scored, scorer.labels, per_window=False)
        self._folds["accuracy"].append(figures.accuracy)
        self._folds["map"].append(figures.map)

    def report(self) -> dict[str, JsonValue]:
        """Return the means over folds, and each fold's figures."""
        report: dict[str, JsonValue] = {}
        for name, values in self._folds.items():
            report |= {name: round(float(np.mean(values)), 4), f"{name}_by_fold": [*values]}
        return report


def cross_validated(
    run: Run,
    recordings: Sequence[Recording],
    train: Callable[[Sequence[Recording]], Trained],
    assessment: Assessment | None = None,
) -> Trained:
    """Train on each of the run's folds, if it has any, and then on everything.

    Args:
        run: Says how many folds there are.
        recordings: All of the training data.
        train: Trains a model on some of it.
        assessment: Measures each fold's model. The default is accuracy and mAP on clips.

    Returns:
        The model of all the data, with the folds' figures in its manifest.
    """
    if not run.folds:
        return train(recordings)
    assessment = assessment or ClipAssessment()
    for fold, (kept, held_out) in enumerate(split_by_group(recordings, run.folds), 1):
        say(f"Fold {fold} of {run.folds}.")
        with tempfile.TemporaryDirectory() as registry:
            replace(train(kept), rehearsal=None).add_to(Path(registry), "fold")
            assessment.add(Engine(Settings(models=Path(registry))), "fold", held_out)
    return with_report(assessment.report(), lambda: train(recordings))


def with_report(report: dict[str, JsonValue] | None, train: Callable[[], Trained]) -> Trained:
    """Show the folds' figures now, and keep them in the manifest of the final model."""
    if report is None:
        return train()
    say(json.dumps(report, indent=2))
    return train().with_metrics(cross_validation=report)
