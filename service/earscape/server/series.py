"""Creates every series at 0, since Prometheus sees no increase in one that is born at 1."""

from collections.abc import Iterable, Iterator
from itertools import product

from earscape.errors import ClientLeftError
from earscape.models.catalogue import ModelInfo
from earscape.observability.metrics import Metrics
from earscape.server.keys import NO_KEY
from earscape.server.records import INTERNAL_ERROR, NO_MODEL, OK
from earscape.settings import Settings
from earscape.tasks import TASKS
from earscape.tasks.results import UNKNOWN
from earscape.v1.wire import STATUS_OF

# The tasks of calls that ended before they named one, or that run no model.
LIVE = "live"
INFER = "infer"
SPECTROGRAM = "spectrogram"
SHADOW = "shadow"
"""The protocol of a shadow's work."""

_CODES = (OK, INTERNAL_ERROR, ClientLeftError.code, *(error.code for error in STATUS_OF))
_UNARY = ("rest", "grpc")
_STREAMING = ("websocket", "grpc")
_MAX_LABELS = 64  # of a model with more, only the labels that occur get a series


def create_series(
    metrics: Metrics, settings: Settings, models: Iterable[ModelInfo], keys: Iterable[str]
) -> None:
    """Create the series that these models and keys can give rise to, where they are missing."""
    for key in {NO_KEY, *keys}:
        metrics.key_requests(key)
        metrics.key_audio(key)
        metrics.key_energy(key)
    metrics.duration(SPECTROGRAM, NO_MODEL, "rest")
    modelless = [(LIVE, _STREAMING), (INFER, _UNARY), (SPECTROGRAM, ("rest",))]
    for task, protocols in modelless + [(name, protocols) for name, _, protocols in _routes()]:
        for protocol, code in product(protocols, _CODES):
            metrics.requests(task, NO_MODEL, protocol, code)
    for model, (task, model_task, protocols) in product(models, _routes()):
        if model.task == model_task:
            _create_for_model(metrics, settings, model, task, protocols)


def _routes() -> Iterator[tuple[str, str, tuple[str, ...]]]:
    for task in TASKS.values():
        yield task.name, task.model_task, _UNARY
        if task.live:
            yield f"{LIVE}_{task.name}", task.model_task, _STREAMING


def _create_for_model(
    metrics: Metrics, settings: Settings, info: ModelInfo, task: str, protocols: tuple[str, ...]
) -> None:
    model = f"{info.name}:{info.version}"
    is_live = protocols == _STREAMING
    if is_live:
        metrics.stream_lag(task, model)
    elif model in settings.shadow:
        metrics.agreement(task, model)
        protocols = (*protocols, SHADOW)
    metrics.confidence(task, model)
    for label in (UNKNOWN, *(info.labels if len(info.labels) <= _MAX_LABELS else ())):
        metrics.predictions(task, model, label)
    for protocol in protocols:
        for series in (metrics.audio, metrics.energy, metrics.carbon):
            series(task, model, protocol)
        if not is_live:
            metrics.duration(task, model, protocol)
        for code in _CODES:
            metrics.requests(task, model, protocol, code)
