"""Keeping times true where audio was lost or paused."""

from earscape.errors import DamagedAudioError, LimitExceededError

# Browsers' timestamps jitter; a longer step is audio that was paused or lost.
_MIN_GAP_S = 0.25
ROUNDING_S = 0.05
"""Timestamps that are within this of where they were expected are taken to be there."""
# Tags in odd places cost a packet or two. More is real damage.
_MAX_BAD_PACKETS_PER_MINUTE = 4
# AMR marks a pause with packets this small, which FFmpeg does not decode.
_PAUSE_PACKET_BYTES = 6
# Silence costs as much to analyse as sound, so a small file cannot ask for hours of it.
_FREE_SILENCE_S = 600
_SILENCE_S_PER_BYTE = 0.001
_USUAL_SAMPLES_PER_S = 96_000


class Gaps:
    """Works out how much silence stands for what is missing, and refuses too much."""

    def __init__(self, file_bytes: int) -> None:
        self._silence_left_s = _FREE_SILENCE_S + _SILENCE_S_PER_BYTE * file_bytes
        self._bad_packets = 0
        self._owed_s = 0.0

    def count_bad_packet(self, size: int, heard_s: float) -> None:
        """Take note of a packet that cannot be decoded, after `heard_s` of audio."""
        self._bad_packets += size > _PAUSE_PACKET_BYTES
        if self._bad_packets > _MAX_BAD_PACKETS_PER_MINUTE * (1 + heard_s // 60):
            raise DamagedAudioError(f"The audio is damaged near {heard_s:.1f} s; export it again.")

    def silence_s(self, step_s: float, samples_per_s: int) -> float:
        """Return the silence that is due when a timestamp is `step_s` later than expected.

        Small steps add up, so that many short losses count while jitter cancels out. A long step
        back is a clock that started again.
        """
        self._owed_s = self._owed_s + step_s if step_s > -_MIN_GAP_S else 0
        if self._owed_s < _MIN_GAP_S:
            return 0
        gap_s = self._owed_s
        self._owed_s = 0
        self._silence_left_s -= gap_s * max(1, samples_per_s / _USUAL_SAMPLES_PER_S)
        if self._silence_left_s < 0:
            raise LimitExceededError(
                f"The file's timestamps jump ahead by {gap_s:.0f} s, which is out of proportion "
                "to its audio; export it again, or split it at the gap."
            )
        return gap_s
