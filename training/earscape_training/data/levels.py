"""AHEAD-DS's levels: its reference conversation, and how it mixes speech into a scene."""

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.level import LevelMeter
from earscape.audio.limits import Limits
from earscape.audio.mono import MonoStream
from earscape.audio.options import AudioOptions
from earscape.audio.source import Audio, read_blocks
from earscape.errors import DamagedAudioError, EmptyAudioError
from earscape_training.data.clip import RATE_HZ

REFERENCE_RMS = 2607.63 / 32768
"""CHiME 6 Dev, as the authors of AHEAD-DS publish it: -22 dBFS."""
SNRS_DB = (-10, -5, 0, 5, 10)

_MOST_GAIN_DB = 60


def rms(samples: Floats) -> float:
    """Return the root mean square. As in the paper, silence gives 1e-6, which can be divided by."""
    return float(np.sqrt(samples @ samples / len(samples))) or 1e-6


def mix_speech(speech: Floats, environment: Floats, snr_db: float) -> Floats:
    """Mix by the paper's Algorithm 1: raise the quieter to the louder, then scale the speech.

    Args:
        speech: Samples of one talker.
        environment: As many samples of a scene.
        snr_db: The level of the speech over the scene.
    """
    level = max(rms(speech), rms(environment))
    voice = speech * np.float32(level / rms(speech) * 10 ** (snr_db / 20))
    return np.asarray(voice + environment * np.float32(level / rms(environment)), np.float32)


def calibration_gain_db(conversation: Audio, options: AudioOptions) -> float:
    """Return the gain that takes a device's recording of a conversation to the reference.

    Raises:
        EmptyAudioError: The recording is nearly silent.
        DamagedAudioError: It is clipped.
    """
    mono = MonoStream(RATE_HZ, Limits(), options.channel)
    meter = LevelMeter()
    for block in read_blocks(conversation, options, Limits()):
        meter.push(mono.push(block)[None])
    meter.push(mono.finish()[None])
    gain_db = 20 * float(np.log10(REFERENCE_RMS)) - meter.dbfs
    if gain_db > _MOST_GAIN_DB:
        raise EmptyAudioError("The recording is all but silent; check the microphone.")
    if mono.clipped:
        raise DamagedAudioError(
            "The recording is clipped, which hides its true level; "
            "record again further from the talkers, or with less gain."
        )
    return round(gain_db, 1)
