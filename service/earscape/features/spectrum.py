"""The short-time spectrum that all features start from."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from earscape.audio.arrays import Floats, windows_of

Extractor = Callable[[Floats], Floats]
"""Maps samples to a row for each whole frame. Each call starts where the next frame does."""
SpectrumTap = Callable[[Floats], None]
"""Is shown the (frames, bins) of magnitudes, so that another measure can share them."""

# Small enough that a batch and its spectrum stay in the processor's cache.
_BATCH_SAMPLES = 1 << 16


class Framing(BaseModel, frozen=True, extra="forbid"):
    """How samples are cut into frames."""

    kind: str
    sample_rate_hz: int = Field(default=16000, ge=1000, le=192000)
    frame_samples: int = Field(default=400, gt=0)
    hop_samples: int = Field(default=160, gt=0)
    fft_samples: int = Field(default=512, gt=0, le=16384)
    remove_dc_offset: bool = Field(default=False, description="Subtract each frame's own mean.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.hop_samples <= self.frame_samples <= self.fft_samples:
            raise ValueError("needs hop_samples <= frame_samples <= fft_samples")
        return self

    @property
    def frame_hop_s(self) -> float:
        """The time from one frame to the next."""
        return self.hop_samples / self.sample_rate_hz


def spectra(samples: Floats, framing: Framing, tap: SpectrumTap | None = None) -> Iterator[Floats]:
    """Compute the short-time Fourier transform's magnitudes.

    Args:
        samples: Mono audio at the framing's rate. What does not fill a frame is left out.
        framing: The frames' size and hop.
        tap: Is shown each batch too.

    Yields:
        One or more batches of (frames, bins), in order.
    """
    size = framing.frame_samples
    fft_size = framing.fft_samples
    if len(samples) < size:
        yield np.empty((0, fft_size // 2 + 1), np.float32)
        return
    frames = windows_of(samples, size, framing.hop_samples)  # (frames, size)
    padded = np.zeros((min(len(frames), _BATCH_SAMPLES // fft_size), fft_size), np.float32)
    taper, weights = _padded_taper_and_weights(size, fft_size)
    for start in range(0, len(frames), len(padded)):
        batch = frames[start : start + len(padded)]
        tapered = padded[: len(batch)]
        # Arithmetic on whole, contiguous rows is quick enough to pay for this copy.
        tapered[:, :size] = batch
        if framing.remove_dc_offset:
            tapered -= np.vecdot(tapered, weights)[:, None]
        tapered *= taper
        magnitudes = np.abs(np.fft.rfft(tapered, norm="forward"))
        if tap:
            tap(magnitudes)
        yield magnitudes


@cache
def _padded_taper_and_weights(size: int, fft_size: int) -> tuple[Floats, Floats]:
    # Unless it scales its result, NumPy works in double precision, several times slower. With the
    # taper undoing that scale it is as quick as SciPy, which takes 0.2 s and 15 MB to load.
    taper = periodic_hann(size) * np.float32(fft_size)
    return np.pad(taper, (0, fft_size - size)), np.pad(mean_weights(size), (0, fft_size - size))


@cache
def periodic_hann(size: int) -> Floats:
    """Return the taper of a frame."""
    return np.hanning(size + 1)[:-1].astype(np.float32)


@cache
def mean_weights(size: int) -> Floats:
    """Return the weights of a frame's mean. Tapered, they let no tone above the bass into it."""
    taper = periodic_hann(size)
    return np.asarray(taper / taper.sum(), np.float32)


def interchangeable(first: BaseModel, second: BaseModel) -> bool:
    """Tell whether two kinds of features give the same frames for audio with no constant offset."""
    ignored = {"remove_dc_offset"}
    return first.model_dump(exclude=ignored) == second.model_dump(exclude=ignored)
