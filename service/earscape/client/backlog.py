"""What a client has drawn from its source, and may have to send again."""

from collections import deque

from earscape.audio.enums import Encoding, StreamEncoding
from earscape.audio.pcm import PcmFormat
from earscape.streaming.config import ListenConfig, StreamUpdate

Item = bytes | StreamUpdate

_CHUNK_BYTES = 1 << 18


class Backlog:
    """Audio and updates in order, numbered from the start of the stream.

    Attributes:
        first: The number of the oldest item that is still kept.
    """

    def __init__(self, config: ListenConfig) -> None:
        self.first = 0
        self._items: deque[Item] = deque()
        self._config = config  # as of the last update that was dropped, and with its time
        self._dropped_bytes = 0  # since then

    @property
    def config(self) -> ListenConfig:
        """The config of a stream that starts with the oldest item."""
        if not self._dropped_bytes:
            return self._config
        form = self._form()
        elapsed_s = self._dropped_bytes // form.bytes_per_sample / form.rate_hz
        return self._config.model_copy(update={"offset_s": self._config.offset_s + elapsed_s})

    def add(self, item: Item) -> None:
        """Keep an item. PCM is cut into chunks that any server takes."""
        if isinstance(item, StreamUpdate) or self._config.encoding == StreamEncoding.OPUS:
            self._items.append(item)
            return
        data = bytes(item)
        # An empty chunk is kept too: it holds a stream open.
        starts = range(0, len(data) or 1, _CHUNK_BYTES)
        self._items += (data[at : at + _CHUNK_BYTES] for at in starts)

    def get(self, number: int) -> Item | None:
        """Return an item, or None if it has yet to be added."""
        index = max(0, number - self.first)
        return self._items[index] if index < len(self._items) else None

    def drop_items_before(self, number: int) -> None:
        """Forget items without keeping track of their time."""
        while self.first < number:
            self._drop_one()

    def drop_audio_before(self, time_s: float) -> None:
        """Forget the PCM before a time, to the sample, and the updates among it."""
        while self._items:
            form = self._form()
            samples = round((time_s - self._config.offset_s) * form.rate_hz)
            spare = samples * form.bytes_per_sample - self._dropped_bytes
            if spare <= 0:
                return
            item = self._items[0]
            if isinstance(item, StreamUpdate):
                self._config = self.config.model_copy(update=item.model_dump(exclude_none=True))
                self._dropped_bytes %= form.bytes_per_sample
            elif spare < len(item):
                self._items[0] = item[spare:]
                self._dropped_bytes += spare
                return
            else:
                self._dropped_bytes += len(item)
            self._drop_one()

    def _drop_one(self) -> None:
        self._items.popleft()
        self.first += 1

    def _form(self) -> PcmFormat:
        config = self._config
        return PcmFormat(Encoding(config.encoding), config.sample_rate or 0, config.channels or 1)
