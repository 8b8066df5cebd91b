"""The Python API, whose names are all available as `earscape.<name>`."""

from collections.abc import Callable
from functools import cache, partial
from typing import Concatenate, ParamSpec, TypeVar

from earscape.audio.enums import Encoding, StreamEncoding
from earscape.audio.source import Audio
from earscape.engine import Engine
from earscape.errors import EarscapeError, validated
from earscape.settings import Settings
from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Change, Heartbeat, Message, StreamSummary
from earscape.tasks.chainsaw import ChainsawResult, SawEvent, SawWindow
from earscape.tasks.egocentric import EgocentricResult, PlaceSegment
from earscape.tasks.enums import Aggregation, LiveTask
from earscape.tasks.options import ChainsawOptions, EgocentricOptions, Options, TimelineOptions
from earscape.tasks.scene import SceneResult
from earscape.tasks.timeline import Span, TimelineResult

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
    "SceneResult",
    "Settings",
    "Span",
    "StreamEncoding",
    "StreamSummary",
    "TimelineOptions",
    "TimelineResult",
    "chainsaw",
    "egocentric",
    "scene",
    "timeline",
]

_P = ParamSpec("_P")
_O = TypeVar("_O")
_R = TypeVar("_R")


@cache
def _shared_engine() -> Engine:
    return Engine()


def _with_keywords(
    method: Callable[[Engine, Audio, _O], _R], options_type: Callable[_P, _O]
) -> Callable[Concatenate[Audio, _P], _R]:
    """Make a function of an engine's method, with the options' fields as typed keywords."""

    def call(audio: Audio, /, *args: _P.args, **keywords: _P.kwargs) -> _R:
        return method(_shared_engine(), audio, validated(partial(options_type, *args), keywords))

    call.__name__ = call.__qualname__ = method.__name__
    call.__doc__ = f"{method.__doc__} Keywords: the fields of `{options_type.__name__}`."
    return call


scene = _with_keywords(Engine.scene, Options)
timeline = _with_keywords(Engine.timeline, TimelineOptions)
chainsaw = _with_keywords(Engine.chainsaw, ChainsawOptions)
egocentric = _with_keywords(Engine.egocentric, EgocentricOptions)
