import numpy as np
import pytest

from earscape.features.descriptors import DescriptorSettings
from earscape.features.pcen import PcenSettings
from tests.support.sounds import RATE, noise

PCEN = PcenSettings(sample_rate_hz=4000, frame_samples=1024, hop_samples=200, fft_samples=1024)


def _tone(hz, rate, seconds=2):
    return (0.1 * np.sin(2 * np.pi * hz * np.arange(seconds * rate) / rate)).astype(np.float32)


def test_pcen_of_a_steady_tone_follows_the_formula():
    frames = PCEN.extractor()(_tone(500, 4000))
    magnitude = 0.1 * 1024 / 4
    assert frames.shape == (35, 513)
    assert frames[:, 128] == pytest.approx((magnitude**0.02 + 2) ** 0.5 - 2**0.5, abs=1e-4)


def test_pcen_carries_its_state_from_block_to_block():
    x, extract = noise(1) * np.linspace(0, 1, RATE, dtype=np.float32), PCEN.extractor()
    first = extract(x[:5000])
    parts = np.concatenate([first, extract(x[len(first) * 200 :])])
    np.testing.assert_allclose(parts, PCEN.extractor()(x), atol=1e-5)


def test_descriptors_of_known_signals():
    settings = DescriptorSettings()
    tone, hiss = (
        dict(zip(settings.columns, settings.extractor()(x).mean(axis=0), strict=True))
        for x in (_tone(2000, RATE), noise(2, level=0.01))
    )
    assert tone["centroid_khz"] == pytest.approx(2, abs=0.05)
    assert hiss["level_dbfs"] == pytest.approx(-40, abs=2)
    assert tone["flatness"] < 0.05 < 0.7 < hiss["flatness"]
