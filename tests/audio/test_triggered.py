"""An AudioMoth's triggered recording gets its silences back."""

import numpy as np
import pytest

from earscape.audio.blocks import BLOCK_SAMPLES
from earscape.errors import LimitExceededError
from tests.audio.reading import decoded, probed_s
from tests.support.sounds import RATE, noise, saved


def _marker(count):
    return np.r_[[1 if count >> bit & 1 else -1 for bit in range(32)], np.zeros(224)]


def _sound(count):
    return np.resize(noise(1) * 32768, count)


def _file(*pieces, form="WAV"):
    return saved(np.concatenate(pieces).astype(np.int16), form=form)


@pytest.mark.parametrize("form", ["WAV", "FLAC"])
@pytest.mark.parametrize("at", [0, 12, *(BLOCK_SAMPLES - n for n in (600, 256, 255, 32, 5, 0))])
def test_silences_are_restored(at, form):
    triggered = _file(_sound(at), _marker(2000), _sound(512), _marker(3), _marker(64), form=form)
    whole = _file(_sound(at), np.zeros(2000 * 256), _sound(512), np.zeros(67 * 256))
    assert np.array_equal(decoded(triggered), decoded(whole))


def test_the_probe_counts_them(tmp_path):
    (tmp_path / "20260314_053000T.WAV").write_bytes(_file(_sound(RATE), _marker(6250)))
    assert probed_s(tmp_path / "20260314_053000T.WAV") == pytest.approx(101)


def test_an_impossible_count_is_refused():
    with pytest.raises(LimitExceededError, match="triggered"):
        decoded(_file(_sound(RATE), _marker(2**32 - 1)))


@pytest.mark.parametrize("count", [4096, BLOCK_SAMPLES - 300, BLOCK_SAMPLES - 470, BLOCK_SAMPLES])
def test_dither_that_stops_is_no_marker(count):
    dither = np.random.default_rng(0).choice([-1, 1], count)
    assert len(decoded(_file(dither, np.zeros(4096)))) == count + 4096
