"""How a detector does on recordings that it never heard, through the serving path."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

import numpy as np
from pydantic import JsonValue

from earscape import ChainsawOptions, Engine
from earscape.audio.arrays import Floats
from earscape_training.augment.effects import RATE_HZ
from earscape_training.data.clip import ROOM_RESPONSE
from earscape_training.data.corpus import Recording
from earscape_training.recipes.chainsaw.sources import SAW

_CLIP_SAMPLES = 3 * RATE_HZ


class SawAssessment:
    """Totals over folds, at the chosen threshold and at some others to compare it with."""

    def __init__(self, threshold: float) -> None:
        self._thresholds = sorted({0.3, 0.4, 0.5, 0.6, 0.7, threshold})
        self._hours: dict[str, float] = defaultdict(float)
        self._false_events: Counter[tuple[float, str]] = Counter()
        self._saw_scores: dict[str, list[float]] = defaultdict(list)

    def add(self, engine: Engine, name: str, recordings: Sequence[Recording]) -> None:
        """Play each label's recordings end to end, and the saws in clips of 3 s."""
        for label in sorted({r.label for r in recordings} - {SAW, ROOM_RESPONSE}):
            for joined in _end_to_end([r for r in recordings if r.label == label]):
                self._hours[label] += len(joined) / RATE_HZ / 3600
                for threshold in self._thresholds:
                    options = ChainsawOptions(model=name, sample_rate=RATE_HZ, threshold=threshold)
                    events = engine.chainsaw(joined, options).events
                    self._false_events[threshold, label] += len(events)
        options = ChainsawOptions(model=name, sample_rate=RATE_HZ)
        for saw in (r for r in recordings if r.label == SAW):
            for clip in saw.samples.pieces(_CLIP_SAMPLES):
                self._saw_scores[saw.group].append(engine.chainsaw(clip[:], options).probability)

    def report(self) -> dict[str, JsonValue]:
        """Return the figures, in which each group of saws counts alike."""
        report: dict[str, JsonValue] = {"hours": {k: round(h, 2) for k, h in self._hours.items()}}
        for threshold in self._thresholds:
            recalls = [np.mean(np.array(s) >= threshold) for s in self._saw_scores.values()]
            report[f"threshold {threshold}"] = {
                "recall": round(float(np.mean(recalls)), 3),
                "false_events_per_hour": {
                    label: round(self._false_events[threshold, label] / hours, 2)
                    for label, hours in self._hours.items()
                },
            }
        return report


def _end_to_end(recordings: Sequence[Recording]) -> Iterator[Floats]:
    """Join recordings, about half an hour at a time."""
    pieces = [piece for r in recordings for piece in r.samples.pieces(60 * RATE_HZ)]
    ends = np.cumsum([len(piece) for piece in pieces])
    for _, run in groupby(zip(ends // (1800 * RATE_HZ), pieces, strict=True), key=itemgetter(0)):
        yield np.concatenate([piece[:] for _, piece in run])
