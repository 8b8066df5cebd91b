"""What a client keeps so that it can resume a dropped stream."""

from collections.abc import Iterable, Iterator
from threading import Lock

from earscape.audio.enums import Encoding, StreamEncoding
from earscape.audio.pcm import PcmFormat
from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Change, Heartbeat, Message, StreamSummary

_CHUNK_BYTES = 1 << 18


class Replay:
    """The audio since the last window that was answered, and the last decision.

    gRPC draws audio on a thread of its own, and a dropped call's thread may still be waiting for
    the source. So whatever is drawn goes into the store first, where the next call finds it.
    """

    def __init__(self, source: Iterable[bytes], config: ListenConfig) -> None:
        self._source, self._config = iter(source), config
        self._source_lock, self._store_lock = Lock(), Lock()
        self._source_error: Exception | None = None
        self._store, self._store_start = bytearray(), 0
        self._label, self._answered_s = config.last_label, -1.0
        self._program = config.last_program
        self._pcm = None
        if config.encoding != StreamEncoding.OPUS and config.sample_rate:
            self._pcm = PcmFormat(
                Encoding(config.encoding), config.sample_rate, config.channels or 1
            )
        self.can_resume = False
        """True for PCM once a server has answered; before that, the address is likelier wrong."""

    def resumed(self) -> tuple[ListenConfig, Iterator[bytes]]:
        """Return the config and the audio for a new call."""
        if self._pcm is None:
            return self._config, iter(self._draw, None)
        elapsed_s = self._store_start / self._pcm.bytes_per_sample / self._pcm.rate_hz
        where = {"offset_s": self._config.offset_s + elapsed_s, "last_label": self._label}
        where["last_program"] = self._program
        return self._config.model_copy(update=where), self._from(self._store_start)

    def is_news(self, message: Message) -> bool:
        """Take note of a message, and say whether it is more than a repeat after a resumption."""
        self.can_resume = self._pcm is not None
        if isinstance(message, Change):
            self._label = message.label
            self._program = message.program
        if isinstance(message, Change | StreamSummary):
            return True
        start_s = message.offset_s if isinstance(message, Heartbeat) else message.start_s
        if start_s <= self._answered_s:
            return False
        self._answered_s = start_s
        if self._pcm:
            samples = round((start_s - self._config.offset_s) * self._pcm.rate_hz)
            with self._store_lock:
                spare = max(0, samples * self._pcm.bytes_per_sample - self._store_start)
                del self._store[:spare]
                self._store_start += spare
        return True

    def raise_source_error(self) -> None:
        """Raise what the source raised, which gRPC would only have logged."""
        if self._source_error:
            raise self._source_error

    def _from(self, position: int) -> Iterator[bytes]:
        while True:
            if chunk := self._stored_at(position):
                position += len(chunk)
                yield chunk
                continue
            with self._source_lock:
                if self._stored_at(position):  # a dropped call's thread drew it meanwhile
                    continue
                if (drawn := self._draw()) is None:
                    return
                with self._store_lock:
                    self._store += drawn

    def _stored_at(self, position: int) -> bytes:
        with self._store_lock:
            start = max(0, position - self._store_start)
            return bytes(self._store[start : start + _CHUNK_BYTES])

    def _draw(self) -> bytes | None:
        try:
            return next(self._source, None)
        except Exception as error:  # noqa: BLE001 (it is raised again on the caller's thread)
            self._source_error = error
            return None
