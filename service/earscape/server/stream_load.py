"""Whether a process can keep up with one more live stream."""

from collections import deque
from collections.abc import Collection
from statistics import median

from earscape.server.records import RequestRecord

_MESSAGE_S = 80e-6  # the processor time that carrying one message takes
_USUAL_LOAD = 0.0015  # a stream's share of a core, until one has been measured
_LEAD_IN_S = 0.3  # a stream's first audio completes no window, and so costs less than the rest
_MAX_LOAD_OF_ONE = 0.02  # pacing holds back a stream that asks for more
_MAX_LOAD = 0.85  # beyond this share of a core, waiting times rise steeply
_MAX_LAG_S = 0.025
FEW_STREAMS = 16  # so few are not the cause of any lag
_LAG_READINGS = 20


class StreamLoad:
    """Predicts the streams' load from what they have cost, and watches the event loop's lag.

    The prediction catches a burst of new streams, whose cost has yet to show as lag. The lag
    catches all that the prediction leaves out, such as a busy machine.
    """

    def __init__(self, cores: float) -> None:
        """Take this process's share of the cores. Streams run on one thread, so can use one."""
        self._capacity = _MAX_LOAD * min(1, cores)
        self._lags_s = deque([0.0] * _LAG_READINGS, maxlen=_LAG_READINGS)

    @property
    def lag_s(self) -> float:
        """How late the event loop last woke."""
        return self._lags_s[-1]

    def observe_lag(self, lag_s: float) -> None:
        """Take a reading of how late the event loop woke."""
        self._lags_s.append(max(0, lag_s))

    def has_room(self, streams: Collection[RequestRecord]) -> bool:
        """Return whether one more stream would leave these on time."""
        if len(streams) < FEW_STREAMS:
            return True
        loads = [_load(stream) for stream in streams if stream.audio_s > _LEAD_IN_S]
        mean_load = (sum(loads) + _USUAL_LOAD) / (len(loads) + 1)
        fits = mean_load * (len(streams) + 1) <= self._capacity
        return fits and median(self._lags_s) <= _MAX_LAG_S


def _load(stream: RequestRecord) -> float:
    """Return the share of a core that a stream would take in real time."""
    hearing = stream.cpu_s / (stream.audio_s - _LEAD_IN_S)
    carrying = stream.messages * _MESSAGE_S / stream.audio_s
    return min(_MAX_LOAD_OF_ONE, hearing + carrying)
