"""The A-weighted power of each frame (IEC 61672-1).

Most of it is a weighted sum of the spectrum that the features need anyway. But a frame of 25 ms
cannot resolve the bass, where the curve falls by up to 24 dB an octave: it would read mains hum
3 dB too high, and the rumble of wind 10 to 30 dB. So a crossover leaves the bass to a filter,
which runs on a copy of the audio at about 2 kHz. The powers of the two parts add up to the curve.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from earscape.audio.arrays import Floats, windows_of
from earscape.audio.level import FLOOR_DBFS
from earscape.features.spectrum import Framing, periodic_hann

FLOOR_POWER = 10 ** (FLOOR_DBFS / 10)

_HIGH_PASS_POLES_HZ = (20.599, 20.599, 107.653, 737.862)
_LOW_PASS_POLE_HZ = 12194.217  # a double one
_GAIN_AT_1_KHZ = 10 ** (2 / 20)
_CROSSOVER_HZ = 450
_CROSSOVER_ORDER = 6
_BASS_RATE_HZ = 2000
_FILTER_S = 0.08
_BATCH_FRAMES = 32  # for more, OpenBLAS would wake its threads, which then spin


class AWeighting:
    """Measures one stream's frames, in memory that does not grow."""

    def __init__(self, framing: Framing) -> None:
        self._bin_weights = _bin_weights(framing)
        self._averaging, self._filter = _bass_filter(framing)
        self._treble: list[Floats] = []
        self._recent: Floats | None = None  # the bass that the filter still needs

    def add_spectra(self, magnitudes: Floats) -> None:
        """Take the (frames, bins) of the frames that `powers` is about to be asked for."""
        self._treble.append(np.square(magnitudes) @ self._bin_weights)

    def powers(self, hops: Floats) -> Floats:
        """Return each frame's power, where a full-scale square wave has 1 before weighting.

        Args:
            hops: (frames, hop samples): the audio from each frame's start to the next one's.
        """
        if not len(hops):
            return np.empty(0, np.float32)
        treble = np.concatenate(self._treble)
        self._treble.clear()
        size, hop = self._filter.shape
        bass = hops.reshape(-1, len(self._averaging)) @ self._averaging
        if self._recent is None:  # not zeros, or a constant offset would start with a click
            self._recent = np.full(size - hop, bass[0])
        bass = np.concatenate([self._recent, bass])
        self._recent = bass[hop - size :]
        spans = windows_of(bass, size, hop)  # (frames, size)
        filtered = np.empty((len(spans), hop), np.float32)
        for start in range(0, len(spans), _BATCH_FRAMES):
            batch = slice(start, start + _BATCH_FRAMES)
            np.matmul(np.ascontiguousarray(spans[batch]), self._filter, out=filtered[batch])
        return np.asarray(np.maximum(treble + np.vecdot(filtered, filtered) / hop, FLOOR_POWER))


def _a_response(hz: NDArray[np.floating]) -> NDArray[np.complex128]:
    s = 1j * hz
    high_pass = np.prod([s / (s + pole) for pole in _HIGH_PASS_POLES_HZ], axis=0)
    return np.asarray(_GAIN_AT_1_KHZ * high_pass / (1 + s / _LOW_PASS_POLE_HZ) ** 2)


def _crossover_response(hz: NDArray[np.floating]) -> NDArray[np.complex128]:
    """Return the response of a Butterworth low-pass filter."""
    angles = np.pi * (np.arange(_CROSSOVER_ORDER) + 0.5) / _CROSSOVER_ORDER
    poles = 1j * _CROSSOVER_HZ * np.exp(1j * angles)
    return np.asarray(np.prod([pole / (pole - 1j * hz) for pole in poles], axis=0))


@cache
def _bin_weights(framing: Framing) -> Floats:
    hz = np.fft.rfftfreq(framing.fft_samples, 1 / framing.sample_rate_hz)
    curve = np.abs(_a_response(hz)) ** 2 * (1 - np.abs(_crossover_response(hz)) ** 2)
    taper = periodic_hann(framing.frame_samples)
    return np.asarray(2 * curve / (framing.fft_samples * (taper @ taper)), np.float32)  # Parseval


@cache
def _bass_filter(framing: Framing) -> tuple[Floats, Floats]:
    """Return the weights that lower the rate, and the matrix that filters one hop at that rate."""
    most = max(1, framing.sample_rate_hz // _BASS_RATE_HZ)
    step = max(step for step in range(1, most + 1) if framing.hop_samples % step == 0)
    rate_hz = framing.sample_rate_hz / step
    length = round(_FILTER_S * rate_hz)
    hz = np.fft.rfftfreq(8 * length, 1 / rate_hz)
    droop = np.sinc(hz / rate_hz) / np.sinc(hz / framing.sample_rate_hz)  # of the averaging
    response = _a_response(hz) * _crossover_response(hz) / droop
    taps = np.roll(np.fft.irfft(response), length // 8)[:length]  # with the ringing before it
    taps -= taps.mean()  # so that no constant offset passes
    hop = framing.hop_samples // step
    matrix = np.column_stack([np.pad(taps[::-1], (at, hop - 1 - at)) for at in range(hop)])
    return np.full(step, 1 / step, np.float32), matrix.astype(np.float32)
