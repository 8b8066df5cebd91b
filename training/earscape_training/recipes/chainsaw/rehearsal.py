"""The mixtures from which a detector's memory is made."""

from collections.abc import Iterator, Sequence

import numpy as np

from earscape_training.augment.effects import gain
from earscape_training.data.clip import Clip
from earscape_training.data.corpus import Recording
from earscape_training.recipes.chainsaw.mixing import ChainsawMixer
from earscape_training.recipes.chainsaw.sources import NO_SAW, SAW, ChainsawSources

_MOST_CLIPS = 4800
_CLIPS_PER_RECORDING = 16
_SAW_SHARE = 2 / 3  # since saws are what a correction must not lose
_USES = 3  # fewer than in training, so that these few mixtures still have many sources


def rehearsal_mixtures(recordings: Sequence[Recording], rate_hz: int) -> Iterator[Clip]:
    """Yield mixtures like those of training, each as a group of its own.

    They include the faint and half-masked saws that a correction would lose first.
    """
    rng = np.random.default_rng(0)
    mixer = ChainsawMixer(ChainsawSources(recordings), rate_hz, uses=_USES)
    for number in range(min(_MOST_CLIPS, _CLIPS_PER_RECORDING * len(recordings))):
        saw = rng.random() < _SAW_SHARE
        samples = mixer.make(rng, saw=saw).samples * np.float32(gain(rng.uniform(-45, -25)))
        name = f"mixture {number}"
        yield Clip(name, samples, SAW if saw else NO_SAW, name, rate_hz=rate_hz)
