"""Sample short sounds from a folder of recordings."""

import math
from pathlib import Path

import numpy as np

from earscape.audio.arrays import Floats
from earscape.errors import EmptyAudioError
from earscape.io.folders import files_in
from earscape_training.data.clip import RATE_HZ, mono_blocks, read_each

_MOST_SOUNDS = 200
_SOUND_SAMPLES = 10 * RATE_HZ


def sample_sounds(path: Path) -> list[Floats]:
    """Return up to 200 sounds of about 10 s, from the starts of files spread over a folder.

    Raises:
        EarscapeError: There are no recordings, or some cannot be read.
    """
    files = list(files_in(path)) if path.is_dir() else [path]
    if not files:
        raise EmptyAudioError(f"{path} has no recordings in it.")
    files = files[:: math.ceil(len(files) / _MOST_SOUNDS)]
    wanted = _MOST_SOUNDS // len(files) * _SOUND_SAMPLES

    def read(file: Path) -> list[Floats]:
        blocks = []
        length = 0
        for block in mono_blocks(file):
            blocks.append(block)
            length += len(block)
            if length >= wanted:
                break
        samples = np.concatenate(blocks)[:wanted]
        return np.array_split(samples, max(1, len(samples) // _SOUND_SAMPLES))

    return [sound for sounds in read_each(files, read) for sound in sounds]
