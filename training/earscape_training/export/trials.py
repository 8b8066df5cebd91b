"""Sounds and frames to try an export on."""

from collections.abc import Iterator

import numpy as np

from earscape.audio.arrays import Floats
from earscape.features.kinds import ExternalFeatures
from earscape.models.manifest import Manifest
from earscape_training.augment import engines, synthesis
from earscape_training.augment.effects import RATE_HZ, gain, mix, normalise, resample

_LENGTH = 6 * RATE_HZ
_SOURCES = (
    synthesis.cabin,
    synthesis.microphone_wind,
    synthesis.room_tone,
    synthesis.singing,
    engines.bee,
    engines.steady_motor,
    engines.two_stroke,
)


def simulated_sounds(count: int) -> Iterator[Floats]:
    """Yield a variety of sounds at 16 kHz, always the same ones."""
    rng = np.random.default_rng(0)
    for index in range(count):
        front = normalise(_SOURCES[index % len(_SOURCES)](rng, _LENGTH))
        sound = mix(front, synthesis.noise(rng, _LENGTH, 1000, 1), rng.uniform(-5, 40))
        yield sound * np.float32(gain(rng.uniform(-55, -15)))


def frames_of(sound: Floats, manifest: Manifest) -> Floats:
    """Return the frames of a sound's whole windows. It repeats if it is too short for one."""
    if isinstance(features := manifest.features, ExternalFeatures):  # any numbers will do
        rng = np.random.default_rng(len(sound))
        return rng.standard_normal((manifest.window_frames, features.width), np.float32)
    sound = np.resize(sound, max(len(sound), round((manifest.window_s + 0.5) * RATE_HZ)))
    frames = features.extractor()(resample(sound, features.sample_rate_hz))
    return frames[: len(frames) - (len(frames) - manifest.window_frames) % manifest.hop_frames]


def simulated_runs(manifest: Manifest, count: int = 7) -> list[Floats]:
    """Return runs of frames, of several lengths."""
    sounds = enumerate(simulated_sounds(count))
    return [
        frames_of(np.resize(sound, (1 + 3 * (n % 5)) * RATE_HZ), manifest) for n, sound in sounds
    ]
