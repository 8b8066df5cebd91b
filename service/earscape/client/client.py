"""A typed client for the gRPC service."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc
from pydantic import BaseModel, TypeAdapter

from earscape.audio.source import File, opened
from earscape.client.replay import Replay
from earscape.errors import (
    EarscapeError,
    IdleTimeoutError,
    LimitExceededError,
    OverloadedError,
    UnreachableError,
)
from earscape.models.catalogue import Catalogue
from earscape.streaming.config import ListenConfig
from earscape.streaming.messages import Change, Heartbeat, Message, StreamSummary
from earscape.tasks.chainsaw import ChainsawResult, SawWindow
from earscape.tasks.egocentric import EgocentricResult, PlaceSegment
from earscape.tasks.enums import LiveTask
from earscape.tasks.options import ChainsawOptions, EgocentricOptions, Options, TimelineOptions
from earscape.tasks.scene import SceneResult
from earscape.tasks.timeline import Span, TimelineResult
from earscape.v1 import earscape_pb2 as pb
from earscape.v1.wire import CODE_KEY, SERVICE, STATUS_OF, fields_in, message_types, request_of

_R = TypeVar("_R", bound=BaseModel)
_CHANNEL = {
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.initial_reconnect_backoff_ms": 200,
    "grpc.max_reconnect_backoff_ms": 2000,
    "grpc.enable_http_proxy": 0,  # audio goes to the address given, and nowhere else
}
_RETRY_S = 0.25
_READERS: dict[str, TypeAdapter[Any]] = {
    "change": TypeAdapter(Change),
    "heartbeat": TypeAdapter(Heartbeat),
    "summary": TypeAdapter(StreamSummary),
    LiveTask.SCENE: TypeAdapter(Span),
    LiveTask.CHAINSAW: TypeAdapter(SawWindow),
    LiveTask.EGOCENTRIC: TypeAdapter(PlaceSegment),
}


class Client:
    """Has the methods and results of `Engine`, and raises the same errors."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        timeout_s: float | None = None,
        *,
        api_key: str | None = None,
        tls: bool | Path = False,
    ) -> None:
        """`tls` is True to trust the usual authorities, or the PEM file of another."""
        self._address, self._timeout_s = address, timeout_s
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

    def scene(self, audio: File, options: Options = Options()) -> SceneResult:
        """Tell the scene of a clip."""
        return self._call("ClassifyScene", SceneResult, _fields(options, audio))

    def timeline(self, audio: File, options: TimelineOptions = TimelineOptions()) -> TimelineResult:
        """Tell the scenes of a recording over time."""
        return self._call("GetTimeline", TimelineResult, _fields(options, audio))

    def chainsaw(self, audio: File, options: ChainsawOptions = ChainsawOptions()) -> ChainsawResult:
        """Tell when a chainsaw ran."""
        return self._call("DetectChainsaw", ChainsawResult, _fields(options, audio))

    def egocentric(
        self, source: File, options: EgocentricOptions = EgocentricOptions()
    ) -> EgocentricResult:
        """Tell where a wearer was, from audio or from features."""
        return self._call("ScoreEgocentric", EgocentricResult, _fields(options, source))

    def listen(
        self, chunks: Iterable[bytes], config: ListenConfig, patience_s: float = 30
    ) -> Iterator[Message]:
        """Stream audio, and yield the answers as they come.

        A PCM stream that drops is resumed for up to `patience_s`, with no window lost or repeated.
        """
        replay, give_up_at = Replay(chunks, config), 0.0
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

        def requests() -> Iterator[pb.ListenRequest]:
            yield pb.ListenRequest(config=request_of(pb.ListenConfig, _fields(config)))
            yield from (pb.ListenRequest(audio=chunk) for chunk in chunks)

        call: Any = self._channel.stream_stream(
            f"/{SERVICE.full_name}/Listen",
            pb.ListenRequest.SerializeToString,
            pb.ListenResponse.FromString,
        )(requests(), metadata=self._metadata)
        try:
            for response in call:
                kind = response.WhichOneof("response")
                if kind == "summary":
                    replay.raise_source_error()
                reader = _READERS[config.task if kind == "window" else kind]
                yield reader.validate_python(fields_in(getattr(response, kind)))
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


def _fields(options: Options, audio: File | None = None) -> dict[str, Any]:
    fields = options.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    if audio is not None:
        with opened(audio) as file:
            fields["audio"] = file.read()
    return fields
