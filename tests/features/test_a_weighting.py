import numpy as np
import pytest

from earscape import TimelineOptions
from earscape.audio.blocks import Block
from earscape.audio.limits import Limits
from earscape.features.logmel import LogMelSettings
from earscape.features.pcen import PcenSettings
from earscape.features.stream import FeatureStream
from earscape.tasks.scene import SceneOptions

# IEC 61672-1's weightings in dB, at each third of an octave from 10 Hz to 6.3 kHz.
TABLE = [
    *(-70.4, -63.4, -56.7, -50.5, -44.7, -39.4, -34.6, -30.2, -26.2, -22.5),
    *(-19.1, -16.1, -13.4, -10.9, -8.6, -6.6, -4.8, -3.2, -1.9, -0.8),
    *(0.0, 0.6, 1.0, 1.2, 1.3, 1.2, 1.0, 0.5, -0.1),
]
THIRDS_HZ = 10 * 10 ** (np.arange(len(TABLE)) / 10)


def _tone(hz, rate, seconds=4, rms=0.3, phase=0):
    times = np.arange(round(seconds * rate)) / rate
    return (rms * np.sqrt(2) * np.sin(2 * np.pi * hz * times + phase)).astype(np.float32)


def _powers(features, blocks):
    stream = FeatureStream(features, Limits(), a_weighted=True)
    return np.concatenate([*(stream.push(b).powers for b in blocks), stream.finish().powers])


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
def test_a_timelines_levels_follow_the_standard(engine, rate):
    """Class 1 allows 3 dB at 10 Hz, and at least 0.7 dB everywhere."""
    options = TimelineOptions(sample_rate=rate, spl_offset_db=94 - 20 * np.log10(0.3))
    for hz, weighting_db in zip(THIRDS_HZ, TABLE, strict=True):
        if hz < 0.45 * rate:
            level_dba = engine.timeline(_tone(hz, rate), options).windows[3].level_dba
            assert level_dba == pytest.approx(94 + weighting_db, abs=2 if hz < 11 else 0.4), hz


@pytest.mark.parametrize("phase", [0, 0.8, 1.6, 2.4])
def test_hum_that_keeps_step_with_the_frames(engine, phase):
    result = engine.scene(_tone(50, 16000, phase=phase), SceneOptions(sample_rate=16000))
    assert result.level_dba - result.level_dbfs == pytest.approx(-30.3, abs=0.3)


@pytest.mark.parametrize(
    "features",
    [
        LogMelSettings(),
        LogMelSettings(hop_samples=320, remove_dc_offset=True),
        LogMelSettings(sample_rate_hz=22050, frame_samples=551, hop_samples=221, fft_samples=1024),
        PcenSettings(sample_rate_hz=8000, frame_samples=256, hop_samples=128, fft_samples=256),
    ],
)
def test_any_framing_and_any_cuts(features):
    rate = features.sample_rate_hz
    samples = (_tone(100, rate, 2) + _tone(1000, rate, 2, rms=0.03) + 0.2)[:, None]
    whole = _powers(features, [Block(samples, rate)])
    pieces = _powers(features, [Block(piece, rate) for piece in np.array_split(samples, 137)])
    np.testing.assert_allclose(pieces, whole, rtol=1e-3)
    expected = 0.3**2 * 10**-1.91 + 0.03**2
    assert 10 * np.log10(whole[10:].mean() / expected) == pytest.approx(0, abs=0.2)
