"""Any form of audio as the fields of a request."""

from typing import Any

import numpy as np

from earscape.audio.enums import Encoding
from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.source import Audio, opened, read_blocks
from earscape.features.reader import as_npy


def audio_fields(audio: Audio, options: AudioOptions, *, or_features: bool) -> dict[str, Any]:
    """Return `audio` and, for an array of samples, the options that describe its bytes.

    Args:
        audio: A path, a file's bytes, an open binary file, or an array.
        options: An array of samples needs their `sample_rate`.
        or_features: Whether an array without a rate holds features.

    Raises:
        InvalidOptionError: An array has the wrong type or shape, or lacks its rate.
    """
    if not isinstance(audio, np.ndarray):
        with opened(audio) as file:
            return {"audio": file.read()}
    if or_features and not options.sample_rate:
        return {"audio": as_npy(audio)}
    samples = b"".join(
        block.samples.astype("<f4").tobytes() for block in read_blocks(audio, options, Limits())
    )
    channels = audio.shape[1] if audio.ndim > 1 else 1
    return {"audio": samples, "encoding": Encoding.PCM_F32LE, "channels": channels}
