"""The Python API, whose names are all available as `earscape.<name>`."""

from collections.abc import Callable
from functools import cache, partial
from typing import Concatenate, ParamSpec, TypeVar

from earscape.audio.source import Audio
from earscape.choices import Aggregation, Encoding, LiveTask, StreamEncoding
from earscape.engine import Engine
from earscape.errors import EarscapeError, validated
from earscape.live.config import ListenConfig
from earscape.live.messages import Change, Heartbeat, Message, StreamSummary
from earscape.options import ChainsawOptions, EgocentricOptions, Options, TimelineOptions
from earscape.settings import Settings
from earscape.tasks.chainsaw import ChainsawResult, SawEvent, SawWindow
from earscape.tasks.egocentric import EgocentricResult, PlaceSegment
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
