"""What can go wrong for a caller. Each message names the cause and, if there is one, the cure."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

_T = TypeVar("_T")


class EarscapeError(Exception):
    """A fault that the caller can act on. `code` is stable; the message is for people."""

    code: ClassVar[str]


class EmptyAudioError(EarscapeError):
    """There are no samples, or too few to judge."""

    code = "empty_audio"


class UnsupportedAudioError(EarscapeError):
    """The bytes are not in an audio format that we read."""

    code = "unsupported_audio"


class DamagedAudioError(EarscapeError):
    """The format is known, but the samples cannot be trusted."""

    code = "damaged_audio"


class LimitExceededError(EarscapeError):
    """The input is past a stated limit."""

    code = "limit_exceeded"


class InvalidOptionError(EarscapeError):
    """An option is malformed, or does not fit the audio or the model."""

    code = "invalid_option"


class InvalidTableError(EarscapeError):
    """A table of labels or features cannot be read."""

    code = "invalid_table"


class FeatureMismatchError(EarscapeError):
    """The features given are not those that the model takes."""

    code = "feature_mismatch"


class ModelNotFoundError(EarscapeError):
    """The registry has no such model."""

    code = "model_not_found"


class ModelDamagedError(EarscapeError):
    """The model's folder exists but failed its checks."""

    code = "model_damaged"


class ProtocolError(EarscapeError):
    """A live stream's messages came in the wrong order or form."""

    code = "protocol_error"


class IdleTimeoutError(EarscapeError):
    """A client neither sent nor read for too long."""

    code = "idle_timeout"


class OverloadedError(EarscapeError):
    """The service is full. The same request may succeed later, or on another replica."""

    code = "overloaded"


class ShuttingDownError(OverloadedError):
    """The server is stopping."""

    code = "shutting_down"

    def __init__(self, message: str = "The server is stopping; try again, or resume.") -> None:
        super().__init__(message)


class UnauthorizedError(EarscapeError):
    """The caller has no valid API key."""

    code = "unauthorized"


class ClientLeftError(EarscapeError):
    """The connection closed before the answer. Only the log and the metrics learn of it."""

    code = "cancelled"


class UnreachableError(EarscapeError):
    """A client got no answer from the server."""

    code = "unreachable"


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except EarscapeError as error:
        error.args = (f"{source}: {error}",)
        raise


@contextmanager
def needs_extra(extra: str, job: str) -> Iterator[None]:
    """Say what to install, if an import fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InvalidOptionError(
            f'{job} needs {error.name}: in a checkout, pip install ".[{extra}]".'
        ) from error


def validated(build: Callable[..., _T], fields: Mapping[str, Any]) -> _T:
    """Build settings or options, and raise our own error if pydantic refuses them."""
    from pydantic import ValidationError  # noqa: PLC0415 (`--help` imports this module)

    try:
        return build(**fields)
    except ValidationError as error:
        raise InvalidOptionError(describe(error.errors())) from error


def describe(findings: Iterable[Mapping[str, Any]]) -> str:
    """Put the findings of a pydantic validation on one line."""
    pairs = (
        (".".join(map(str, f["loc"])), f["msg"].removeprefix("Value error, ")) for f in findings
    )
    return "; ".join(f"{field}: {message}" if field else message for field, message in pairs)
