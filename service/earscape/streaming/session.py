"""One live stream: chunks of audio in, messages out, in memory that does not grow."""

from collections.abc import Iterable

from earscape.audio.blocks import Block
from earscape.audio.codecs import open_live_decoder
from earscape.audio.enums import StreamEncoding
from earscape.audio.limits import Limits
from earscape.errors import FeatureMismatchError, InvalidOptionError
from earscape.features.kinds import ExternalFeatures
from earscape.models.manifest import Manifest
from earscape.models.pipeline import Pipeline
from earscape.models.registry import Registry
from earscape.models.scored import Scored
from earscape.observability.energy import CpuClock, EnergyMeter, Usage
from earscape.streaming.announcer import Announcer
from earscape.streaming.config import ListenConfig, StreamUpdate
from earscape.streaming.messages import Message, StreamSummary
from earscape.tasks import TASKS, live_tasks
from earscape.tasks.base import Resumption
from earscape.tasks.clock import clock_time
from earscape.tasks.results import envelope

# A few milliseconds of work at most, so that one stream holds no other up.
_HELD_SAMPLES = 1 << 16
_OPUS_RATE_HZ = 48000


class Session:
    """Holds on to its model, so that a stream keeps one version from start to end.

    Raises:
        EarscapeError: The config does not fit the model or the audio.
    """

    def __init__(self, registry: Registry, meter: EnergyMeter, config: ListenConfig) -> None:
        task = TASKS[config.task]
        options = config.task_options()
        self.config = config
        self.model = registry.get(task.model_task, config.model)
        manifest = self.model.manifest_as(task.manifest)
        if isinstance(manifest.features, ExternalFeatures):
            raise FeatureMismatchError(
                f"The model {self.model.name} takes features, not live audio."
            )
        clock_time(config.start_time, config.offset_s)  # an impossible date is refused now
        rate_hz = config.sample_rate or _OPUS_RATE_HZ
        channels = config.channels or 1
        self._decoder = open_live_decoder(
            config.encoding, rate_hz, channels, channel=config.channel
        )
        scoring = task.pipeline(self.model, options, registry)
        self._pipeline = Pipeline(scoring, config, Limits(), live=True, offset_s=config.offset_s)
        last_label = _index_of(config.last_label, manifest)
        start = Resumption(config.offset_s, last_label, config.last_program)
        self._decider = live_tasks()[config.task].decider(manifest, options, start)
        self._most_held_s = _HELD_SAMPLES / rate_hz / channels
        self._hop_s: float = manifest.hop_s
        self._due_s: float = manifest.window_s  # how much audio completes the next window
        self._first_rate_hz = rate_hz
        self._new_rate_hz: int | None = None
        self._announcer = Announcer(config)
        self._meter = meter
        self._clock = CpuClock()
        self._usage = meter.usage(0)
        self._billed_s = 0.0

    @property
    def unbilled_s(self) -> float:
        """The audio heard since the usage was last taken."""
        return self._pipeline.reader.duration_s - self._billed_s

    def take_usage(self) -> tuple[float, Usage]:
        """Return the seconds of audio, and their cost, since this was last called."""
        heard_s = self.unbilled_s
        usage = self._meter.usage(self._clock.seconds)
        self._billed_s += heard_s
        self._usage += usage
        self._clock = CpuClock()
        return heard_s, usage

    def slices(self, chunk: bytes) -> Iterable[bytes]:
        """Cut a chunk into pieces for `push`, each of a few milliseconds' work."""
        return self._decoder.split(chunk)

    def push(self, chunk: bytes) -> list[Message]:
        """Return the messages that a piece of audio completes."""
        with self._clock:
            self._decoder.add(chunk)
            # Most chunks complete no window, and one pass over several costs no more than over one.
            wanted_s = self._due_s - self._pipeline.reader.duration_s
            if self._new_rate_hz:  # the decoder counts its seconds at the first rate
                wanted_s *= self._new_rate_hz / self._first_rate_hz
            if self._decoder.held_s < min(wanted_s, self._most_held_s):
                return []
            return self._announce(self._hear_held())

    def update(self, update: StreamUpdate) -> list[Message]:
        """Take new settings for the audio that follows, and return any messages for that before.

        Raises:
            InvalidOptionError: The rate is out of range, or the stream began uncalibrated.
        """
        config = self.config
        calibrated = (config.model_extra or {}).get("spl_offset_db") is not None
        if update.spl_offset_db is not None and not calibrated:
            raise InvalidOptionError("spl_offset_db can change only if the config had one.")
        with self._clock:
            messages = self._announce(self._hear_held())
        if update.sample_rate and config.encoding != StreamEncoding.OPUS:
            open_live_decoder(config.encoding, update.sample_rate, config.channels or 1)  # checks
            self._new_rate_hz = update.sample_rate
        if update.gain_db is not None:
            self._pipeline.reader.set_gain(update.gain_db)
        if update.spl_offset_db is not None:
            self._pipeline.level_offset_db = update.spl_offset_db
        return messages

    def finish(self) -> list[Message]:
        """Return what is left once the audio has ended, with the summary last."""
        with self._clock:
            messages = self._announce(self._hear_held() + self._pipeline.finish())
            decision, totals = self._decider.finish(self._pipeline.reader.duration_s)
            messages += self._announcer.change(decision)
        start = clock_time(self.config.start_time, self.config.offset_s)
        usage = self._usage + self._meter.usage(self._clock.seconds)
        common = envelope(self._pipeline.audio_info, start, self.model, usage)
        return [*messages, StreamSummary(**dict(totals), **common)]

    def _hear_held(self) -> list[Scored]:
        block = self._decoder.take()
        # The decoder outlives a change of rate, since it may hold half of a sample.
        return self._pipeline.push(Block(block.samples, self._new_rate_hz or block.rate_hz))

    def _announce(self, runs: Iterable[Scored]) -> list[Message]:
        messages: list[Message] = []
        for scored in runs:
            for window, decision in self._decider.push(scored):
                self._due_s += self._hop_s
                messages += self._announcer.window(window, decision)
        return messages


def _index_of(last_label: str | None, manifest: Manifest) -> int | None:
    if last_label is None:
        return None
    if last_label not in manifest.label_names:
        raise InvalidOptionError(f"last_label must be one of {', '.join(manifest.label_names)}.")
    return manifest.label_names.index(last_label)
