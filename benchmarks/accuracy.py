"""Accuracy on the fixed test sets, through the serving path. Prints JSON."""

import io
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import typer
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.harness import encoded
from earscape import (
    Aggregation,
    ChainsawOptions,
    EgocentricOptions,
    Engine,
    Options,
    Settings,
    TimelineOptions,
)
from earscape.io.tables import read_table

_RATE = 16000
_CODECS = {
    "mp3_64k": ("mp3", "libmp3lame", 64_000),
    "aac_32k": ("ipod", "aac", 32_000),
    "opus_24k": ("ogg", "libopus", 24_000),
}


class Part(StrEnum):
    """What to measure."""

    SCENE = "scene"
    ROBUSTNESS = "robustness"
    TIMELINE = "timeline"
    CHAINSAW = "chainsaw"
    EGOCENTRIC = "egocentric"


@dataclass(frozen=True)
class ClipSet:
    """A folder of `<number>.<condition>.wav`, with a `labels.csv` of 0/1 columns."""

    paths: list[Path]
    labels: np.ndarray
    conditions: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> "ClipSet":
        """Read the table; the clips are read as they are scored."""
        with (folder / "labels.csv").open("rb") as file:
            rows = [row for _, row in read_table(file, ["file"]).records()]
        labels = [next(name for name, mark in row.items() if mark == "1") for row in rows]
        conditions = [row["file"].split(".")[1] for row in rows]
        return cls([folder / row["file"] for row in rows], np.array(labels), np.array(conditions))

    def right(self, classify: Callable[[Path], str]) -> np.ndarray:
        """Return whether each clip got its label."""
        return np.array([classify(path) for path in self.paths]) == self.labels


def scene(engine: Engine, sets: Path, model: str | None) -> dict[str, Any]:
    """Measure both scene sets, and each of their classes."""
    figures = {}
    for name in ("scene_recorded", "scene"):
        clips = ClipSet.read(sets / name)
        right = clips.right(lambda path: engine.scene(path, Options(model=model)).label)
        figures[name] = {
            "accuracy": _mean(right),
            "by_label": _mean_by(right, clips.labels),
            "by_condition": _mean_by(right, clips.conditions),
        }
    return figures


def robustness(engine: Engine, sets: Path, model: str | None) -> dict[str, Any]:
    """Save each scene clip again, with another gain, clipping and all, or through a codec."""
    clips = ClipSet.read(sets / "scene")
    not_quiet = np.array(["quiet" not in label for label in clips.labels])
    forms = {f"gain_{db:+}_db": partial(_with_gain, gain_db=db) for db in (0, -15, 15)}
    forms |= {name: partial(_encoded, *codec) for name, codec in _CODECS.items()}
    forms["wav_8_khz"] = partial(_encoded, "wav", "pcm_s16le", 0, rate=8000)
    figures = {}
    for name, form in forms.items():
        right = clips.right(lambda p, form=form: engine.scene(form(p), Options(model=model)).label)
        figures[name] = {"all": _mean(right), "quiet_classes_aside": _mean(right[not_quiet])}
    return figures


def timeline(engine: Engine, sets: Path, model: str | None, scenes: int = 140) -> dict[str, Any]:
    """Join 30 s scenes end to end, each made of one clip repeated, or of three unrelated clips."""
    clips = ClipSet.read(sets / "scene")
    rng = np.random.default_rng(0)
    names = sorted(set(clips.labels))
    labels = [names[index % len(names)] for index in np.cumsum(rng.integers(1, len(names), scenes))]
    figures = {}
    for recipe, count in (("one_clip", 1), ("three_clips", 3)):
        drawn = (rng.choice(np.flatnonzero(clips.labels == label), count) for label in labels)
        parts = (np.concatenate([_samples(clips.paths[i]) for i in indices]) for indices in drawn)
        joined = np.concatenate([np.resize(part, 30 * _RATE) for part in parts])
        for aggregation in Aggregation:
            options = TimelineOptions(model=model, sample_rate=_RATE, aggregation=aggregation)
            result = engine.timeline(joined, options)
            segments = result.segments
            live_s = [b.end_s for a, b in pairwise(result.windows) if a.label != b.label]
            changes_s = 30 * np.arange(1, scenes)
            starts_s = np.array([segment.start_s for segment in segments])
            each_second = np.searchsorted(starts_s, np.arange(30 * scenes) + 0.5) - 1
            found = np.array([segments[index].label for index in each_second])
            delays_s = np.r_[live_s, np.inf][np.searchsorted(live_s, changes_s)] - changes_s
            figures[f"{recipe}, {aggregation}"] = {
                "segments_per_scene": round(len(segments) / scenes, 2),
                "median_error_s": round(
                    np.median(abs(starts_s - changes_s[:, None]).min(axis=1)), 2
                ),
                "median_live_delay_s": round(np.median(delays_s), 2),
                "time_right": _mean(found == np.repeat(labels, 30)),
            }
    return figures


def chainsaw(engine: Engine, sets: Path, model: str | None) -> dict[str, Any]:
    """Measure the event rule on 3 s clips. Each kind of saw is set against its own negatives."""
    clips = ClipSet.read(sets / "chainsaw")
    options = ChainsawOptions(model=model)
    found = np.array([engine.chainsaw(path, options).detected for path in clips.paths])
    saw = clips.labels == "chainsaw"
    figures = {"accuracy": _mean(found == saw), "detected": _mean_by(found, clips.conditions)}
    for name, conditions in {
        "all": set(clips.conditions),
        "near": {"near", "forest", "confuser"},
        "far": {"far", "forest", "farconfuser"},
    }.items():
        among = np.isin(clips.conditions, list(conditions))
        *values, _ = precision_recall_fscore_support(saw[among], found[among], average="binary")
        figures[name] = dict(
            zip(("precision", "recall", "f_score"), map(_mean, values), strict=True)
        )
    return figures


def egocentric(engine: Engine, sets: Path, model: str | None) -> dict[str, Any]:
    """Measure the place, and `wearer_speaking`, on 5 s clips."""
    clips = ClipSet.read(sets / "egocentric")
    options = EgocentricOptions(model=model)
    segments = [engine.egocentric(path, options).segments[0] for path in clips.paths]
    right = np.array([segment.label for segment in segments]) == clips.labels
    speaking = np.array([bool(segment.wearer_speaking) for segment in segments])
    return {
        "accuracy": _mean(right),
        "by_condition": _mean_by(right, clips.conditions),
        "by_label": _mean_by(right, clips.labels),
        "wearer_speaking": _mean_by(speaking, clips.conditions),
    }


def main(sets: Path, part: Part, model: str | None = None, models: Path | None = None) -> None:
    """Measure one part on the sets that the corpus's make_sets.py wrote."""
    measure = {
        Part.SCENE: scene,
        Part.ROBUSTNESS: robustness,
        Part.TIMELINE: timeline,
        Part.CHAINSAW: chainsaw,
        Part.EGOCENTRIC: egocentric,
    }[part]
    print(json.dumps(measure(Engine(Settings(models=models)), sets, model), indent=2))


def _mean(values: np.ndarray) -> float:
    return round(float(np.mean(values)), 3)


def _mean_by(values: np.ndarray, keys: Sequence[str]) -> dict[str, float]:
    return {str(key): _mean(values[keys == key]) for key in sorted(set(keys))}


def _samples(path: Path) -> np.ndarray:
    return soundfile.read(path, dtype="float32")[0]


def _with_gain(path: Path, gain_db: float) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, (_samples(path) * 10 ** (gain_db / 20)).clip(-1, 1), _RATE, format="WAV")
    return file.getvalue()


def _encoded(form: str, codec: str, bit_rate: int, path: Path, rate: int = _RATE) -> bytes:
    return encoded(_samples(path), form, codec, bit_rate, rate)


if __name__ == "__main__":
    typer.run(main)
