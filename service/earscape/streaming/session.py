"""One live stream: chunks of audio in, messages out, in memory that does not grow."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from earscape.audio.channels import check_channel
from earscape.audio.enums import Encoding, StreamEncoding
from earscape.audio.limits import Limits
from earscape.audio.pcm import PcmDecoder, PcmFormat
from earscape.errors import FeatureMismatchError, InvalidOptionError, LimitExceededError
from earscape.features.kinds import ExternalFeatures
from earscape.features.stream import FeatureStream
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.observability.energy import CpuClock, EnergyMeter, Usage
from earscape.streaming.config import ListenConfig
from earscape.streaming.deciders import (
    Follower,
    PlaceFollower,
    SawFollower,
    SceneFollower,
    Step,
    Verdict,
)
from earscape.streaming.messages import Change, Heartbeat, Message, StreamSummary, Window
from earscape.tasks.enums import LiveTask
from earscape.tasks.results import Heard, add_clock_times, clock_time

if TYPE_CHECKING:
    from earscape.audio.opus import OpusDecoder

# A few milliseconds of work at most, so that a large chunk holds nobody else up.
_SLICE_BYTES = _HELD_SAMPLES = 1 << 16


class Session:
    """Holds on to its model, so that a stream keeps one version from start to end."""

    def __init__(self, registry: Registry, meter: EnergyMeter, config: ListenConfig) -> None:
        self.config, self._label = config, config.last_label
        self.model = model = registry.get(config.task, config.model)
        if isinstance(features := model.manifest.features, ExternalFeatures):
            raise FeatureMismatchError(f"The model {model.name} takes features, not live audio.")
        self._listener = FeatureStream(features, config, Limits())
        self._follower = _follower(registry, model, config)
        self._programs = {label.name: label.program for label in model.manifest.labels}
        rate_hz, channels = config.sample_rate or 48000, config.channels or 1
        self._decoder = _decoder(config, rate_hz, channels)
        clock_time(config.start_time, config.offset_s)  # an impossible date is refused now
        self._most_held_s = _HELD_SAMPLES / rate_hz / channels
        self._due_s, self._hop_s = model.manifest.window_s, model.manifest.hop_s
        self._next_heartbeat_s = config.offset_s + config.heartbeat_s
        self._last: Window | None = None
        self._silent = True
        self._meter, self._clock = meter, CpuClock()
        self._usage, self._billed_s = meter.usage(0), 0.0

    @property
    def unbilled_s(self) -> float:
        """The audio heard since the last bill."""
        return self._listener.duration_s - self._billed_s

    def take_usage(self) -> tuple[float, Usage]:
        """Return the seconds of audio, and their cost, since this was last called."""
        usage, heard_s = self._meter.usage(self._clock.seconds), self.unbilled_s
        self._usage += usage
        self._clock, self._billed_s = CpuClock(), self._listener.duration_s
        return heard_s, usage

    def slices(self, chunk: bytes) -> Iterable[bytes]:
        """Cut a chunk into pieces for `push`. An Opus packet stays whole."""
        if len(chunk) <= _SLICE_BYTES or not isinstance(self._decoder, PcmDecoder):
            return [chunk] if chunk else []
        return (chunk[at : at + _SLICE_BYTES] for at in range(0, len(chunk), _SLICE_BYTES))

    def push(self, chunk: bytes) -> list[Message]:
        """Return the messages that a piece of audio completes."""
        with self._clock:
            self._decoder.add(chunk)
            # Most chunks complete no window, and one pass over several costs no more than over one.
            waiting_s = min(self._due_s - self._listener.duration_s, self._most_held_s)
            return self._hear() if self._decoder.held_s >= waiting_s else []

    def finish(self) -> list[Message]:
        """Return what is left once the audio has ended, with the summary last."""
        with self._clock:
            messages = self._hear()
            frames, duration_s = self._listener.finish(), self._listener.duration_s
            messages += self._announce(self._follower.push(frames, duration_s))
            verdict, totals = self._follower.finish(duration_s)
            messages += self._change(verdict)
        start = clock_time(self.config.start_time, self.config.offset_s)
        shared = Heard.of(self.model, start, self._listener, silent=self._silent).shared
        shared["usage"] = self._usage + self._meter.usage(self._clock.seconds)
        return [*messages, StreamSummary(**totals, **shared)]

    def _hear(self) -> list[Message]:
        frames = self._listener.push(self._decoder.take())
        return list(self._announce(self._follower.push(frames, None)))

    def _announce(self, steps: Iterator[Step]) -> Iterator[Message]:
        config = self.config
        for window, verdict in steps:
            add_clock_times(config.start_time, [window])
            self._last, self._silent = window, self._silent and window.silent
            self._due_s += self._hop_s
            if not config.changes_only:
                yield window
            yield from self._change(verdict)
            if config.changes_only and window.end_s >= self._next_heartbeat_s:
                self._next_heartbeat_s = window.end_s + config.heartbeat_s
                yield Heartbeat(window.start_s, self._label)

    def _change(self, verdict: Verdict | None) -> Iterator[Change]:
        if verdict and self._last and verdict.label != self._label:
            change = Change(
                start_s=verdict.start_s,
                end_s=self._last.end_s,
                label=verdict.label,
                previous_label=self._label,
                confidence=verdict.confidence,
                program=self._programs[verdict.label],
                silent=self._last.silent,
            )
            add_clock_times(self.config.start_time, [change])
            self._label = verdict.label
            self._next_heartbeat_s = change.end_s + self.config.heartbeat_s
            yield change


def _follower(registry: Registry, model: Model, config: ListenConfig) -> Follower:
    manifest, last_label = model.manifest, None
    if config.last_label is not None:
        if config.last_label not in manifest.label_names:
            raise InvalidOptionError(
                f"last_label must be one of {', '.join(manifest.label_names)}."
            )
        last_label = manifest.label_names.index(config.last_label)
    if config.task == LiveTask.EGOCENTRIC:
        detector = registry.foreground_detector(manifest.features, manifest.window_frames)
        return PlaceFollower(model, config, last_label, detector)
    return (SceneFollower if config.task == LiveTask.SCENE else SawFollower)(
        model, config, last_label
    )


def _decoder(config: ListenConfig, rate_hz: int, channels: int) -> "PcmDecoder | OpusDecoder":
    try:
        Limits().check(rate_hz, channels, 0)
    except LimitExceededError as error:  # in a config these are mistakes, not a size to reduce
        raise InvalidOptionError(str(error)) from error
    check_channel(config.channel, channels)
    if config.encoding == StreamEncoding.OPUS:
        from earscape.audio.opus import OpusDecoder  # noqa: PLC0415 (FFmpeg is slow to load)

        return OpusDecoder(channels)
    return PcmDecoder(PcmFormat(Encoding(config.encoding), rate_hz, channels))
