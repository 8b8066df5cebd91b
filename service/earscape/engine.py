"""The one entry that every interface calls."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from typing import Any

import numpy as np

from earscape.audio.limits import Limits
from earscape.audio.options import AudioOptions
from earscape.audio.recorders import RecordingInfo, recording_info
from earscape.audio.source import Audio, opened, read_blocks
from earscape.errors import naming
from earscape.features.frames import Frames
from earscape.features.overview import Overview, overview_of
from earscape.features.reader import FrameReader, mean_frame
from earscape.models.catalogue import Catalogue, catalogue
from earscape.models.manifest import EgocentricManifest
from earscape.models.pipeline import Pipeline
from earscape.models.registry import Registry
from earscape.models.scored import Scored
from earscape.observability.energy import CpuClock, EnergyMeter
from earscape.settings import Settings
from earscape.streaming.config import ListenConfig
from earscape.streaming.session import Session
from earscape.tasks.base import O, R, Task
from earscape.tasks.egocentric import EGOCENTRIC, EgocentricOptions
from earscape.tasks.methods import TaskMethods
from earscape.tasks.results import Recorder, envelope


class Engine(TaskMethods):
    """Runs tasks on the calling thread. Threads may share one engine.

    Args:
        settings: By default, those of the `EARSCAPE_*` variables.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.registry = Registry.of(self.settings)
        self.meter = EnergyMeter(self.settings)
        self._limits = Limits(self.settings.max_duration_s)
        # glibc keeps freed memory for reuse only up to the size of the largest block freed so far.
        # Without this, a fifth of a short request goes to asking the kernel for pages again.
        np.empty(8 << 20, np.uint8)

    def models(self) -> Catalogue:
        """Load, check and describe every model."""
        return catalogue(self.registry)

    def run(
        self,
        task: Task[Any, O, R],
        audio: Audio,
        options: O,
        on_windows: Callable[[Scored], None] = lambda _: None,
        *,
        name: str | None = None,
    ) -> R:
        """Run any task on one recording.

        Args:
            task: One of `earscape.tasks.TASKS`.
            audio: A path, a file's bytes, an open binary file, or an array.
            options: Of the task's own type.
            on_windows: Also gets each run of scored windows.
            name: The file's name, if `audio` is no path. Unless the options have a `start_time`,
                it is taken from the file's metadata, or else from its name.

        Returns:
            The task's result, with its cost.

        Raises:
            EarscapeError: The audio, an option or the model is at fault.
            OSError: The file cannot be opened.
        """
        with CpuClock() as clock:
            model = self.registry.get(task.model_task, options.model)
            analyser = task.analyser(model.manifest_as(task.manifest), options)
            pipeline = Pipeline(task.pipeline(model, options, self.registry), options, self._limits)
            with _with_info(audio, name) as (source, recording):
                for scored in pipeline.read(source):
                    analyser.push(scored)
                    on_windows(scored)
            info = pipeline.audio_info
            common = envelope(info, None, model, self.meter.usage(0))
            result = task.result(**analyser.finish(info), **common)
            result.set_clock(options.start_time or recording.start)
            if recording.serial or recording.latitude is not None:
                result.recorder = Recorder.model_validate(recording, from_attributes=True)
        result.usage = self.meter.usage(clock.seconds)
        return result

    def listen(self, config: ListenConfig) -> Session:
        """Begin a live stream.

        Raises:
            EarscapeError: The config does not fit the model or the audio.
        """
        return Session(self.registry, self.meter, config)

    def features(
        self, source: Audio, options: EgocentricOptions = EgocentricOptions()
    ) -> tuple[tuple[str, ...], Iterator[Frames]]:
        """Return the names of the features that an egocentric model takes, and their frames."""
        model = self.registry.get(EGOCENTRIC.model_task, options.model)
        features = model.manifest_as(EgocentricManifest).features
        reader = FrameReader(features, options, self._limits, mask_column=options.mask_column)
        return features.columns, reader.frames(source)

    def participant_mean(
        self, sources: Iterable[Audio], options: EgocentricOptions = EgocentricOptions()
    ) -> tuple[float, ...]:
        """Return the mean of each feature over all of one participant's recordings.

        Raises:
            EarscapeError: A recording, which the message names, cannot be read.
        """

        def frames() -> Iterator[Frames]:
            for number, source in enumerate(sources, 1):
                is_path = isinstance(source, str | PathLike)
                with naming(source if is_path else f"Recording {number}"):
                    yield from self.features(source, options)[1]

        return tuple(mean_frame(frames()).tolist())

    def overview(self, audio: Audio, span_s: tuple[float, float] = (0, np.inf)) -> Overview:
        """Return a spectrogram and the levels of a recording, or of a span of it."""
        blocks = read_blocks(audio, AudioOptions(), self._limits)
        return overview_of(blocks, self._limits, span_s)


@contextmanager
def _with_info(audio: Audio, name: str | None) -> Iterator[tuple[Audio, RecordingInfo]]:
    """Open a recording, and tell what its metadata and its name say."""
    if isinstance(audio, np.ndarray):
        yield audio, recording_info(None, name)
        return
    if isinstance(audio, str | PathLike):
        name = fspath(audio)
    with opened(audio) as file:
        yield file, recording_info(file, name)
