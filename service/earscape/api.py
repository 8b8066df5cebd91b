"""The Python API, whose names are all available as `earscape.<name>`."""

from collections.abc import Callable
from enum import StrEnum
from functools import cache, partial
from typing import Any, Concatenate, ParamSpec

from earscape.audio.enums import Encoding, StreamEncoding
from earscape.audio.source import Audio
from earscape.engine import Engine
from earscape.errors import EarscapeError, validated
from earscape.settings import Settings
from earscape.streaming.config import ListenConfig, StreamUpdate
from earscape.streaming.messages import Change, Heartbeat, Message, StreamSummary
from earscape.tasks import live_tasks
from earscape.tasks.base import O, R, Task
from earscape.tasks.chainsaw import CHAINSAW, ChainsawOptions, ChainsawResult, SawEvent, SawWindow
from earscape.tasks.egocentric import EGOCENTRIC, EgocentricOptions, EgocentricResult, PlaceSegment
from earscape.tasks.options import Options
from earscape.tasks.scene import SCENE, SceneOptions, SceneResult
from earscape.tasks.smoothing import Aggregation
from earscape.tasks.timeline import TIMELINE, Span, TimelineOptions, TimelineResult

__all__ = [
    "Aggregation",
    "Audio",
    "ChainsawOptions",
    "ChainsawResult",
    "Change",
    "EarscapeError",
    "EgocentricOptions",
    "EgocentricResult",
    "Encoding",
    "Engine",
    "Heartbeat",
    "ListenConfig",
    "LiveTask",
    "Message",
    "Options",
    "PlaceSegment",
    "SawEvent",
    "SawWindow",
    "SceneOptions",
    "SceneResult",
    "Settings",
    "Span",
    "StreamEncoding",
    "StreamSummary",
    "StreamUpdate",
    "TimelineOptions",
    "TimelineResult",
    "chainsaw",
    "egocentric",
    "scene",
    "timeline",
]

_P = ParamSpec("_P")

LiveTask = StrEnum("LiveTask", [name.upper() for name in live_tasks()])  # type: ignore[misc]
"""What a live stream can be listened to for."""


@cache
def _shared_engine() -> Engine:
    return Engine()


def _with_keywords(
    task: Task[Any, O, R], options_type: Callable[_P, O]
) -> Callable[Concatenate[Audio, _P], R]:
    """Make a function of a task, with its options' fields as typed keywords."""

    def call(audio: Audio, /, *args: _P.args, **keywords: _P.kwargs) -> R:
        return _shared_engine().run(task, audio, validated(partial(options_type, *args), keywords))

    call.__name__ = task.name
    call.__qualname__ = task.name
    call.__doc__ = f"""{task.summary}

    Args:
        audio: A path, a file's bytes, an open binary file, or an array with `sample_rate`.
        **keywords: The fields of `{task.options.__name__}`.

    Returns:
        A `{task.result.__name__}`.

    Raises:
        EarscapeError: The audio, an option or the model is at fault.
        OSError: The file cannot be opened.
    """
    return call


scene = _with_keywords(SCENE, SceneOptions)
timeline = _with_keywords(TIMELINE, TimelineOptions)
chainsaw = _with_keywords(CHAINSAW, ChainsawOptions)
egocentric = _with_keywords(EGOCENTRIC, EgocentricOptions)
