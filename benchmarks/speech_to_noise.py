"""The error of a scene model's `snr_db`, on a corpus's held-out talkers and surroundings."""

from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import typer

from earscape import Engine, Options, Settings
from earscape.tasks.scene import SCENE
from earscape_training.augment.effects import RATE_HZ, gain, mix, normalise
from earscape_training.data.clip import SPEECH, read_audio
from earscape_training.data.listing import clips_of
from earscape_training.enums import Split

_ENVIRONMENTS = ("in_traffic", "in_vehicle", "music", "wind_turbulence", "cocktail_party")
_RATIOS_DB = (-5, 0, 5, 10, 15)
_CLIP_SAMPLES = 10 * RATE_HZ
_TRIALS = 20


def main(
    corpus: Path, split: Split = Split.TEST, model: str | None = None, models: Path | None = None
) -> None:
    """Print the mean absolute error of the mean over a 10 s clip's windows.

    The true ratio is that of the talker's RMS, pauses included, to the surroundings' RMS.
    """
    files = defaultdict(lambda: defaultdict(list))
    for clip in clips_of(corpus, {split}, "Listing"):
        files[clip.label][clip.group].append(clip.audio)
    engine = Engine(Settings(models=models))
    rng = np.random.default_rng(0)
    read = cache(read_audio)

    def draw(label: str) -> np.ndarray:
        sound = read(rng.choice(files[label][rng.choice(sorted(files[label]))]))
        start = rng.integers(max(1, len(sound) - _CLIP_SAMPLES))
        return normalise(np.resize(sound[start:], _CLIP_SAMPLES))

    errors_db = defaultdict(list)
    for environment, ratio_db, _ in product(_ENVIRONMENTS, _RATIOS_DB, range(_TRIALS)):
        sound = mix(draw(SPEECH), draw(environment), ratio_db) * gain(rng.uniform(-45, -20))
        runs = []
        engine.run(SCENE, sound, Options(model=model, sample_rate=RATE_HZ), runs.append)
        error_db = abs(np.concatenate([scored.snr_db for scored in runs]).mean() - ratio_db)
        for key in ("all", environment, f"at {ratio_db} dB"):
            errors_db[key].append(error_db)
    for key, errors in errors_db.items():
        print(f"{key}: {np.mean(errors):.1f} dB")


if __name__ == "__main__":
    typer.run(main)
