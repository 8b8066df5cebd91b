"""The one entry that every interface calls."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import wraps
from os import PathLike
from typing import Concatenate, ParamSpec, Protocol, TypeVar, cast

import numpy as np

from earscape.audio.arrays import Floats
from earscape.audio.limits import Limits
from earscape.audio.source import Audio, read_blocks
from earscape.errors import naming
from earscape.features.frames import TimedFrames
from earscape.features.kinds import AudioFeatures, NamedFeatures
from earscape.features.overview import OVERVIEW_FEATURES, Overview
from earscape.features.segments import Segmenter
from earscape.features.stream import FeatureStream
from earscape.features.wearable import WearableReader, mean_frame
from earscape.io.cancellation import until_cancelled
from earscape.models.catalogue import Catalogue, catalogue
from earscape.models.model import Model
from earscape.models.paths import own_models
from earscape.models.registry import Registry
from earscape.models.windows import Scored, WindowScorer
from earscape.observability.energy import CpuClock, EnergyMeter
from earscape.settings import Settings
from earscape.streaming.config import ListenConfig
from earscape.streaming.session import Session
from earscape.tasks.chainsaw import ChainsawResult, ChainsawTask
from earscape.tasks.egocentric import EgocentricResult, PlaceTracker
from earscape.tasks.options import ChainsawOptions, EgocentricOptions, Options, TimelineOptions
from earscape.tasks.results import Heard, Result
from earscape.tasks.scene import SceneResult, SceneTask
from earscape.tasks.timeline import TimelineResult, TimelineTask

_P = ParamSpec("_P")
_R_co = TypeVar("_R_co", bound=Result, covariant=True)


class _WindowTask(Protocol[_R_co]):
    def push(self, windows: Scored) -> None: ...
    def finish(self, heard: Heard) -> _R_co: ...


def _metered(
    task: Callable[Concatenate["Engine", _P], _R_co],
) -> Callable[Concatenate["Engine", _P], _R_co]:
    @wraps(task)
    def run(engine: "Engine", /, *args: _P.args, **keywords: _P.kwargs) -> _R_co:
        with CpuClock() as clock:
            result = task(engine, *args, **keywords)
        result.usage = engine.meter.usage(clock.seconds)
        return result

    return run


class Engine:
    """Runs tasks on the calling thread. Threads may share one engine."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.registry = Registry(own_models(self.settings.models))
        self.meter = EnergyMeter(self.settings)
        self._limits = Limits(self.settings.max_duration_s)
        # glibc keeps freed memory for reuse only up to the size of the largest block freed so far.
        # Without this, a fifth of a short request goes to asking the kernel for pages again.
        np.empty(8 << 20, np.uint8)

    def models(self) -> Catalogue:
        """Load, check and describe every model."""
        return catalogue(self.registry)

    @_metered
    def scene(self, audio: Audio, options: Options = Options()) -> SceneResult:
        """Tell the scene of a clip."""
        model = self.registry.get("scene", options.model)
        return self._listen(SceneTask(model.manifest), model, audio, options)

    def scene_and_windows(self, audio: Audio, options: Options) -> tuple[SceneResult, Floats]:
        """Return a clip's scene, and the scores of the windows that it comes from."""
        model, kept = self.registry.get("scene", options.model), list[Floats]()
        result = self._listen(SceneTask(model.manifest, kept.append), model, audio, options)
        return result, np.concatenate(kept)

    @_metered
    def timeline(
        self, audio: Audio, options: TimelineOptions = TimelineOptions()
    ) -> TimelineResult:
        """Tell the scenes of a recording over time."""
        model = self.registry.get("scene", options.model)
        return self._listen(TimelineTask(model.manifest, options), model, audio, options)

    @_metered
    def chainsaw(
        self, audio: Audio, options: ChainsawOptions = ChainsawOptions()
    ) -> ChainsawResult:
        """Tell when a chainsaw ran."""
        model = self.registry.get("chainsaw", options.model)
        return self._listen(ChainsawTask(model.manifest, options), model, audio, options)

    @_metered
    def egocentric(
        self, source: Audio, options: EgocentricOptions = EgocentricOptions()
    ) -> EgocentricResult:
        """Tell where a wearer was, from audio or from features."""
        model = self.registry.get("egocentric", options.model)
        features, size = model.manifest.features, model.manifest.window_frames
        tracker = PlaceTracker(model, self.registry.foreground_detector(features, size), options)
        reader = WearableReader(cast("NamedFeatures", features), options, self._limits)
        frames = until_cancelled(reader.read(source))
        segments = list(
            map(tracker.push, Segmenter(size, features.frame_hop_s, options.max_gap_s).cut(frames))
        )
        heard = Heard.of(model, options.start_time, reader, silent=all(s.silent for s in segments))
        summary = tracker.finish(reader.duration_s)
        heard.add_clock_times(segments)
        return EgocentricResult(summary=summary, segments=segments, **heard.shared)

    def listen(self, config: ListenConfig) -> Session:
        """Begin a live stream."""
        return Session(self.registry, self.meter, config)

    def features(
        self, source: Audio, options: EgocentricOptions = EgocentricOptions()
    ) -> tuple[tuple[str, ...], Iterator[TimedFrames]]:
        """Return the names of the features that an egocentric model takes, and their frames."""
        reader = self._wearable(options)
        return reader.features.columns, reader.read(source)

    def overview(self, audio: Audio) -> Overview:
        """Return a spectrogram to look at."""
        overview, listener = Overview(), FeatureStream(OVERVIEW_FEATURES, Options(), self._limits)
        for frames in listener.listen(until_cancelled(read_blocks(audio, Options(), self._limits))):
            overview.push(frames.values)
        return overview

    def participant_mean(
        self, sources: Iterable[Audio], options: EgocentricOptions = EgocentricOptions()
    ) -> tuple[float, ...]:
        """Return the mean of each feature over all of one participant's recordings."""

        def frames() -> Iterator[TimedFrames]:
            for number, source in enumerate(sources, 1):
                with naming(
                    source if isinstance(source, str | PathLike) else f"Recording {number}"
                ):
                    yield from self._wearable(options).read(source)

        return tuple(mean_frame(frames()).tolist())

    def _wearable(self, options: EgocentricOptions) -> WearableReader:
        features = self.registry.get("egocentric", options.model).manifest.features
        return WearableReader(cast("NamedFeatures", features), options, self._limits)

    def _listen(
        self, task: _WindowTask[_R_co], model: Model, audio: Audio, options: Options
    ) -> _R_co:
        listener = FeatureStream(
            cast("AudioFeatures", model.manifest.features), options, self._limits
        )
        frames = listener.listen(until_cancelled(read_blocks(audio, options, self._limits)))
        silent = True
        for windows in WindowScorer(model).score(frames, lambda: listener.duration_s):
            silent = silent and bool(windows.silent.all())
            task.push(windows)
        heard = Heard.of(model, options.start_time, listener, silent=silent)
        return task.finish(replace(heard, level_dbfs=listener.level_dbfs))
