"""The stated limits on audio."""

import math
from dataclasses import dataclass

from earscape.errors import LimitExceededError

MIN_RATE_HZ = 4_000
MAX_RATE_HZ = 768_000
MAX_CHANNELS = 64
MIN_DURATION_S = 0.1

# Live sound shrinks less than tenfold. Only digital silence shrinks more.
_MAX_GZIP_RATIO = 20
_ALWAYS_INFLATED_BYTES = 64 << 20


@dataclass(frozen=True)
class Limits:
    """The limits that an operator may change."""

    max_duration_s: float = math.inf

    def check(self, rate_hz: int, channels: int, samples: int) -> None:
        """Refuse audio that is known to be past a limit, having `samples` in each channel."""
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
            raise LimitExceededError(
                f"The sample rate is {rate_hz} Hz; resample to between "
                f"{MIN_RATE_HZ} and {MAX_RATE_HZ} Hz."
            )
        if not 1 <= channels <= MAX_CHANNELS:
            raise LimitExceededError(
                f"The audio has {channels} channels; send between 1 and {MAX_CHANNELS}."
            )
        self.check_duration(samples / rate_hz)

    def check_duration(self, duration_s: float) -> None:
        """Refuse a recording that is too long."""
        if duration_s > self.max_duration_s:
            raise LimitExceededError(
                f"The recording is longer than the limit of {self.max_duration_s:g} s; "
                "split it, or raise EARSCAPE_MAX_DURATION_S."
            )


def check_inflated(compressed_bytes: int, inflated_bytes: int) -> None:
    """Refuse gzipped data that grows far more than a recording would."""
    if inflated_bytes > _ALWAYS_INFLATED_BYTES + _MAX_GZIP_RATIO * compressed_bytes:
        raise LimitExceededError(
            f"The gzipped data grows to more than {_MAX_GZIP_RATIO} times its size plus "
            f"{_ALWAYS_INFLATED_BYTES >> 20} MiB; send it without gzip, or as FLAC."
        )
