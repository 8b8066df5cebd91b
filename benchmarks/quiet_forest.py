"""A corpus's held-out forest, joined end to end: with no saw, and with short runs of one."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer

from earscape import ChainsawOptions, Engine, Settings
from earscape_training.augment.effects import RATE_HZ, gain, normalise
from earscape_training.data.clip import read_audio
from earscape_training.data.levels import rms
from earscape_training.data.listing import clips_of
from earscape_training.enums import Split

_TRIALS_A_GROUP = 10
_LEAD_S = 20  # of forest before and after the saw, which is longer than the event rule remembers


def main(
    corpus: Path, split: Split = Split.TEST, model: str | None = None, models: Path | None = None
) -> None:
    """Print the false events, and how often a saw 5 dB above the forest is found."""
    forests = []
    saws = defaultdict(list)
    for clip in clips_of(corpus, {split}, "Reading"):
        if clip.label == "forest":
            forests.append(read_audio(clip.audio))
        elif clip.label == "chainsaw":
            saws[clip.group].append(read_audio(clip.audio))
    engine = Engine(Settings(models=models))
    options = ChainsawOptions(model=model, sample_rate=RATE_HZ)
    forest = np.concatenate(forests)
    quiet = engine.chainsaw(forest, options)
    print(
        f"{quiet.duration_s / 60:.1f} minutes of forest: {len(quiet.events)} events, "
        f"highest sustained score {quiet.probability:.2f} against {quiet.threshold}"
    )
    rng = np.random.default_rng(0)
    for saw_s in (4, 10):
        found = []
        for recordings in [*saws.values()] * _TRIALS_A_GROUP:
            saw = _excerpt(rng, recordings[rng.integers(len(recordings))], saw_s)
            sound = _excerpt(rng, forest, saw_s + 2 * _LEAD_S)
            start_s = _LEAD_S + rng.random()
            bed = sound[round(start_s * RATE_HZ) :][: len(saw)]
            bed += normalise(saw) * rms(bed) * gain(5)
            events = engine.chainsaw(sound, options).events
            found.append(any(e.start_s < start_s + saw_s and e.end_s > start_s for e in events))
        print(f"{saw_s} s of saw: {sum(found)} of {len(found)} found")


def _excerpt(rng: np.random.Generator, samples: np.ndarray, seconds: int) -> np.ndarray:
    """Return a copy of a random stretch, which repeats if the recording is too short."""
    length = seconds * RATE_HZ
    return np.resize(samples[rng.integers(max(1, len(samples) - length)) :][:length], length)


if __name__ == "__main__":
    typer.run(main)
