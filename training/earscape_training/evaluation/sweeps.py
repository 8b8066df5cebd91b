"""The same clips at other gains, with other sounds mixed in, and with longer context."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from earscape.audio.arrays import Floats
from earscape.tasks.smoothing import Aggregation, averager
from earscape_training.data.clip import RATE_HZ, Clip
from earscape_training.data.levels import SNRS_DB, mix_speech, rms
from earscape_training.data.scenes import OF_VOICES, with_speech
from earscape_training.evaluation.metrics import measure
from earscape_training.evaluation.scoring import ScoredClip, Scorer

GAINS_DB = range(-20, 21, 5)
CONTEXT_WINDOWS = (1, 5, 10, 15, 20)
_AVERAGES = (Aggregation.MOVING_AVERAGE, Aggregation.EXPONENTIAL, Aggregation.SUM_SOFTMAX)

Condition = tuple[str, float]  # a curve's name, and a place along it


class Point(BaseModel):
    """The figures under one condition."""

    value: float
    accuracy: float
    map: float
    paper_map: float


def at_gains(scorer: Scorer, clip: Clip) -> Iterator[tuple[Condition, ScoredClip]]:
    """Score a clip at each of the paper's gains."""
    for gain_db in GAINS_DB:
        yield ("gain_db", gain_db), scorer.score(clip, gain_db)


class Mixer:
    """Mixes speech over clips, or noise under them, at each of the paper's ratios.

    Args:
        scorer: Scores the mixtures.
        sounds: What to mix in. If there are none, it is white noise.
        speech: Whether they are speech, which changes a scene's label.
    """

    def __init__(self, scorer: Scorer, sounds: Sequence[Floats], *, speech: bool) -> None:
        self._scorer = scorer
        self._speech = speech
        self._rng = np.random.default_rng(0)
        self._sounds = sounds or [self._rng.standard_normal(10 * RATE_HZ, np.float32)]

    def at_ratios(self, clip: Clip) -> Iterator[tuple[Condition, ScoredClip]]:
        """Score a clip in each mixture, unless it is a scene that has no name with speech in it."""
        if self._speech and self._scorer.task == "scene":
            plain = clip.label
            clip = replace(clip, label=with_speech(plain))
            if plain in OF_VOICES or self._scorer.truth(clip) is None:
                return
        samples = clip.read()
        drawn = (self._sounds[n] for n in self._rng.integers(len(self._sounds), size=8))
        other = np.resize(np.concatenate(list(drawn)), len(samples))
        other *= np.float32(rms(samples) / rms(other))  # so that the clip keeps its level
        for snr_db in SNRS_DB:
            mixed = mix_speech(other, samples, snr_db if self._speech else -snr_db)
            name = "speech_snr_db" if self._speech else "noise_snr_db"
            yield (name, snr_db), self._scorer.score(clip.with_samples(mixed))


def with_context(clip: ScoredClip) -> Iterator[tuple[Condition, ScoredClip]]:
    """Aggregate a clip's windows as a timeline would, in each of the paper's three ways."""
    for aggregation in _AVERAGES:
        for length in CONTEXT_WINDOWS:
            windows = averager(len(clip.scores), aggregation, length).aggregate(clip.windows)
            yield (f"context_windows_{aggregation}", length), replace(clip, windows=windows)


def curves(
    scored: dict[Condition, list[ScoredClip]], labels: Sequence[str]
) -> dict[str, list[Point]]:
    """Measure each condition: by window for context, and by clip otherwise."""
    points = defaultdict(list)
    for (name, value), clips in scored.items():
        figures = measure(clips, labels, per_window=name.startswith("context"))
        points[name].append(Point(value=value, **figures.model_dump(include={*Point.model_fields})))
    return dict(points)
