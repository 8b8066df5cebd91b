"""A typed client for the gRPC service."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc
from pydantic import BaseModel

from earscape.audio.source import Audio
from earscape.client.replay import Replay
from earscape.client.uploads import audio_fields
from earscape.errors import (
    EarscapeError,
    IdleTimeoutError,
    InvalidOptionError,
    LimitExceededError,
    OverloadedError,
    UnreachableError,
)
from earscape.models.catalogue import Catalogue
from earscape.models.manifest import EgocentricManifest
from earscape.streaming.config import ListenConfig, StreamUpdate
from earscape.streaming.messages import KINDS, WINDOW, Message, StreamSummary, adapter
from earscape.tasks import live_tasks
from earscape.tasks.base import O, R, Task
from earscape.tasks.methods import TaskMethods
from earscape.v1 import earscape_pb2 as pb
from earscape.v1.wire import CODE_KEY, SERVICE, STATUS_OF, fields_in, message_types, request_of

_R = TypeVar("_R", bound=BaseModel)
_CHANNEL = {
    "grpc.keepalive_time_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 2000,
    "grpc.enable_http_proxy": 0,  # audio goes to the address given, and nowhere else
}
_RETRY_S = 0.25


class Client(TaskMethods):
    """Has the methods and results of `Engine`, and raises the same errors.

    Args:
        address: The server's gRPC host and port.
        timeout_s: How long a call may take. Streams have no limit.
        api_key: For a server that has keys.
        tls: True to trust the usual authorities, or the PEM file of another.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        timeout_s: float | None = None,
        *,
        api_key: str | None = None,
        tls: bool | Path = False,
    ) -> None:
        self._address = address
        self._timeout_s = timeout_s
        self._metadata = (("authorization", f"Bearer {api_key.strip()}"),) if api_key else None
        options = list(_CHANNEL.items())
        if tls:
            trusted = grpc.ssl_channel_credentials(None if tls is True else Path(tls).read_bytes())
            self._channel = grpc.secure_channel(address, trusted, options)
        else:
            self._channel = grpc.insecure_channel(address, options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection, which cancels any call in progress."""
        self._channel.close()

    def models(self) -> Catalogue:
        """Describe every model of the server."""
        return self._call("ListModels", Catalogue, {})

    def run(self, task: Task[Any, O, R], audio: Audio, options: O) -> R:
        """Run any task on one recording, on the server.

        Args:
            task: One of `earscape.tasks.TASKS`.
            audio: A path, a file's bytes, an open binary file, or an array.
            options: Of the task's own type.

        Raises:
            EarscapeError: As from `Engine.run`, or the server is full or cannot be reached.
            OSError: The file cannot be opened.
        """
        if task.rpc is None:
            raise InvalidOptionError(f"The {task.name} task is not served over gRPC.")
        upload = audio_fields(audio, options, or_features=task.manifest is EgocentricManifest)
        return self._call(task.rpc, task.result, _fields(options) | upload)

    def listen(
        self, chunks: Iterable[bytes | StreamUpdate], config: ListenConfig, patience_s: float = 30
    ) -> Iterator[Message]:
        """Stream audio, and yield the answers as they come.

        Args:
            chunks: PCM cut anywhere, or one Opus packet each, and any updates between them.
            config: What to listen for, and in which audio.
            patience_s: How long to try again for, when the server is full or cannot be reached.
                No window is lost or repeated. Opus is tried again only until its first answer.

        Raises:
            EarscapeError: The server refused the stream, or could not be reached in that time.
        """
        replay = Replay(chunks, config)
        give_up_at = 0.0
        while True:
            try:
                with self._our_errors():
                    for message in self._attempt(replay):
                        if replay.is_news(message):
                            give_up_at = 0.0
                            yield message
            except (UnreachableError, OverloadedError, IdleTimeoutError):
                give_up_at = give_up_at or time.monotonic() + patience_s
                if not replay.can_resume or time.monotonic() >= give_up_at:
                    raise
                time.sleep(_RETRY_S)
            else:
                return

    def _attempt(self, replay: Replay) -> Iterator[Message]:
        config, chunks = replay.resumed()
        types = {name: kind for kind, name in KINDS.items()}
        types[WINDOW] = live_tasks()[config.task].window

        def requests() -> Iterator[pb.ListenRequest]:
            yield pb.ListenRequest(config=request_of(pb.ListenConfig, _fields(config)))
            for chunk in chunks:
                if isinstance(chunk, StreamUpdate):
                    yield pb.ListenRequest(update=pb.StreamUpdate(**_fields(chunk)))
                else:
                    yield pb.ListenRequest(audio=chunk)

        call: Any = self._channel.stream_stream(
            f"/{SERVICE.full_name}/Listen",
            pb.ListenRequest.SerializeToString,
            pb.ListenResponse.FromString,
        )(requests(), metadata=self._metadata)
        try:
            for response in call:
                ((field, content),) = response.ListFields()
                if types[field.name] is StreamSummary:
                    replay.raise_source_error()
                yield adapter(types[field.name]).validate_python(fields_in(content))
        except grpc.RpcError:
            replay.raise_source_error()
            raise
        finally:
            call.cancel()

    def _call(self, method: str, result: type[_R], fields: dict[str, Any]) -> _R:
        request_type, response_type = message_types(method)
        call: Any = self._channel.unary_unary(
            f"/{SERVICE.full_name}/{method}",
            request_type.SerializeToString,
            response_type.FromString,
        )
        with self._our_errors():
            response = call(request_of(request_type, fields), self._timeout_s, self._metadata)
        return result.model_validate(fields_in(response))

    @contextmanager
    def _our_errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise self._translate(error) from error

    def _translate(self, error: Any) -> EarscapeError:
        code = dict(error.trailing_metadata() or ()).get(CODE_KEY)
        if kind := next((kind for kind in STATUS_OF if kind.code == code), None):
            return kind(error.details())
        if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
            return LimitExceededError(f"{error.details()}; stream the recording through Listen.")
        return UnreachableError(
            f"No answer from {self._address} ({error.code().name.lower()}); "
            "check that `earscape serve` runs there, that this is its gRPC port, and TLS."
        )


def _fields(options: BaseModel) -> dict[str, Any]:
    return options.model_dump(mode="json", exclude_unset=True, exclude_none=True)
