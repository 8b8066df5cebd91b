"""What a client keeps so that it can resume a dropped stream."""

from collections.abc import Iterable, Iterator
from itertools import count
from threading import Lock

from earscape.audio.enums import StreamEncoding
from earscape.client.backlog import Backlog, Item
from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Change, Heartbeat, Message, StreamSummary


class Replay:
    """The audio since the last window that was answered, and the last decision.

    gRPC draws audio on a thread of its own, and a dropped call's thread may still be waiting for
    the source. So whatever is drawn goes into the backlog first, where the next call finds it.

    Attributes:
        can_resume: False once Opus has been answered, since its packets cannot be cut at a window.
    """

    def __init__(self, source: Iterable[Item], config: ListenConfig) -> None:
        self.can_resume = True
        self._source = iter(source)
        self._source_lock = Lock()
        self._source_error: Exception | None = None
        self._backlog = Backlog(config)
        self._backlog_lock = Lock()
        self._is_opus = config.encoding == StreamEncoding.OPUS
        self._decision = {"last_label": config.last_label, "last_program": config.last_program}
        self._answered_s = -1.0

    def resumed(self) -> tuple[ListenConfig, Iterator[Item]]:
        """Return the config and the audio for a new call."""
        with self._backlog_lock:
            config = self._backlog.config.model_copy(update=self._decision)
            return config, self._from(self._backlog.first)

    def is_news(self, message: Message) -> bool:
        """Take note of a message, and say whether it is more than a repeat after a resumption."""
        self.can_resume = not self._is_opus
        if isinstance(message, StreamSummary):
            return True
        if isinstance(message, Change):
            self._decision = {"last_label": message.label, "last_program": message.program}
            if message.program:  # heard again, the sound before it would switch the program back
                self._forget_before(message.start_s)
            return True
        start_s = message.offset_s if isinstance(message, Heartbeat) else message.start_s
        if start_s <= self._answered_s:
            return False
        self._answered_s = start_s
        self._forget_before(start_s)
        return True

    def raise_source_error(self) -> None:
        """Raise what the source raised, which gRPC would only have logged."""
        if self._source_error:
            raise self._source_error

    def _forget_before(self, time_s: float) -> None:
        if self.can_resume:
            with self._backlog_lock:
                self._backlog.drop_audio_before(time_s)

    def _from(self, first: int) -> Iterator[Item]:
        for number in count(first):
            if (item := self._kept(number)) is None:
                with self._source_lock:
                    if self._kept(number) is None:  # or a dropped call's thread drew it meanwhile
                        self._draw()
                if (item := self._kept(number)) is None:
                    return
            yield item

    def _kept(self, number: int) -> Item | None:
        with self._backlog_lock:
            if not self.can_resume:
                self._backlog.drop_items_before(number)
            return self._backlog.get(number)

    def _draw(self) -> None:
        try:
            if (item := next(self._source, None)) is not None:
                with self._backlog_lock:
                    self._backlog.add(item)
        except Exception as error:  # noqa: BLE001 (it is raised again on the caller's thread)
            self._source_error = error
