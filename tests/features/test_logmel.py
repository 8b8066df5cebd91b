import numpy as np
import pytest
import tensorflow as tf

from earscape.features.logmel import (
    LogMelSettings,
    band_centres_hz,
    log_mel,
    mel_magnitudes,
    mel_weights,
)
from earscape.features.spectrum import spectra
from tests.support.sounds import RATE, noise, sample

YAMNET = LogMelSettings()


def test_it_matches_tensorflow_with_yamnets_settings():
    x = sample("music") + noise(6, level=0.01)
    weights = tf.signal.linear_to_mel_weight_matrix(64, 257, RATE, 125, 7500)
    expected = np.log(tf.abs(tf.signal.stft(x, 400, 160, 512)) @ weights + 0.001)
    np.testing.assert_allclose(log_mel(x, YAMNET), expected, atol=2e-4)


@pytest.mark.parametrize("seed", range(20))
def test_any_bands_pool_every_bin_that_they_weigh(seed):
    rng, x = np.random.default_rng(seed), noise(0.2)
    low_hz, high_hz = np.sort(rng.uniform(0, 8000, 2))
    settings = LogMelSettings(bands=int(rng.integers(1, 300)), low_hz=low_hz, high_hz=high_hz)
    expected = next(spectra(x, settings)) @ mel_weights(settings)
    np.testing.assert_allclose(mel_magnitudes(x, settings), expected, 1e-5)


@pytest.mark.parametrize("band", [5, 30, 60])
def test_a_tone_lands_in_its_band(band):
    tone = np.sin(2 * np.pi * band_centres_hz(YAMNET)[band] * np.arange(RATE) / RATE)
    assert set(log_mel(tone.astype(np.float32), YAMNET).argmax(axis=1)) == {band}


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (399, 0), (400, 1), (15600, 96)])
def test_only_whole_frames_count(samples, frames):
    assert log_mel(np.zeros(samples, np.float32), YAMNET).shape == (frames, 64)
