"""What a task must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from earscape.models.manifest import Manifest
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.models.scored import AudioInfo, PipelineConfig, Scored
from earscape.tasks.clock import Timed
from earscape.tasks.options import Options
from earscape.tasks.results import Result
from earscape.tasks.summary import Summary

M = TypeVar("M", bound=Manifest)
O = TypeVar("O", bound=Options)  # noqa: E741
R = TypeVar("R", bound=Result)

Findings = dict[str, Any]
"""The fields that a task's result adds to `Result`'s."""

LONGEST_PAUSE_S = 2.5
"""Noise gates leave digital silence between sentences. Only a longer run is a dead microphone."""


class Analyser(Protocol):
    """Decides one whole recording."""

    def push(self, scored: Scored) -> None:
        """Take the next windows."""

    def finish(self, audio: AudioInfo) -> Findings:
        """Return the task's own part of the result."""


class Window(Timed, Protocol):
    """What a live stream sends for each of the model's windows."""

    silent: bool

    def headline(self) -> tuple[str, float]:
        """Return a word and a score from 0 to 1, for a display of one line."""


class Decision(NamedTuple):
    """A stream's smoothed label, and when it began to hold.

    A change is announced when the label, the program or `silent`, for a dead microphone, is new.
    """

    label: str
    confidence: float
    start_s: float
    program: str | None = None
    channel: int | None = None
    silent: bool = False


class Resumption(NamedTuple):
    """Where a stream starts, and any label (by its index) and program that held there."""

    offset_s: float = 0
    label: int | None = None
    program: str | None = None


class StreamDecider(Protocol):
    """Decides one live stream, in memory that does not grow."""

    def push(self, scored: Scored) -> Iterator[tuple[Window, Decision | None]]:
        """Yield each window, with the decision that holds after it, if there is one yet."""

    def finish(self, duration_s: float) -> tuple[Decision | None, Summary]:
        """Return any last decision, and the totals."""


@dataclass(frozen=True)
class Live(Generic[M, O]):
    """How a task follows a live stream.

    Attributes:
        options: What the decider takes.
        option_names: Those of its fields that a stream's config may set, beyond every task's.
        window: The type of its windows.
        decider: Makes the decider of one stream.
    """

    options: type[O]
    option_names: tuple[str, ...]
    window: type[Window]
    decider: Callable[[M, O, Resumption], StreamDecider]


class Task(ABC, Generic[M, O, R]):
    """One job of the service. It runs no model: the engine hands it scored windows.

    Attributes:
        name: Of its route, its command and its metrics.
        summary: One sentence, for the API's documentation and `--help`.
        model_task: The `task` in its models' manifests, and the name of its default model.
        manifest: The type of those manifests.
        options: What a caller may ask for.
        result: What a caller gets.
        finds_events: Whether its stretches are rare events, rather than a label for all the time.
        rpc: Its method in earscape.proto, if it has one.
        live: How it follows a live stream, if it can.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    model_task: ClassVar[str]
    manifest: type[M]
    options: type[O]
    result: type[R]
    finds_events: ClassVar[bool] = False
    rpc: ClassVar[str | None] = None
    live: Live[M, Any] | None = None

    @abstractmethod
    def analyser(self, manifest: M, options: O) -> Analyser:
        """Return the analyser of one recording."""

    def pipeline(self, model: Model, options: O, registry: Registry) -> PipelineConfig:
        """Return how the windows should be scored.

        Raises:
            InvalidOptionError: The options do not fit the model.
        """
        return PipelineConfig(model)

    def step_s(self, options: O) -> float | None:
        """Return the step that changes of label are counted in, or None if each one counts."""
        return None

    def truth(self, labels: Sequence[str], label: str, place: str) -> int | None:
        """Return which of a model's `labels` a data set's `label` and `place` stand for, if any."""
        names = [name.lower() for name in labels]
        return names.index(label.lower()) if label.lower() in names else None
