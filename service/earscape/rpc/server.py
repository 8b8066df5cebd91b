"""The gRPC service."""

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.message import Message as Protobuf
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from earscape.engine import Engine
from earscape.errors import (
    EarscapeError,
    InvalidOptionError,
    LimitExceededError,
    ProtocolError,
    validated,
)
from earscape.live.conversation import Streams
from earscape.live.messages import Message, as_fields, kind_of
from earscape.options import ChainsawOptions, EgocentricOptions, Options, TimelineOptions
from earscape.rpc.wire import CODE_KEY, SERVICE, STATUS_OF, message_types, options_in
from earscape.v1.earscape_pb2 import (
    ListenRequest,
    ListenResponse,
    ListModelsRequest,
    ListModelsResponse,
)
from earscape.workers import Workers

Context = grpc.aio.ServicerContext[Any, Any]

# What a client accepts unless told otherwise. Past it, the client would fail with no advice.
_MAX_RESPONSE_BYTES = 4 << 20
_TRANSPORT = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    # Notice a phone that has vanished, and let phones ping often to keep their carrier's NAT open.
    "grpc.keepalive_time_ms": 60_000,
    "grpc.keepalive_timeout_ms": 30_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 500,
    "grpc.http2.max_pings_without_data": 0,
}

_log = logging.getLogger("earscape")


async def create_server(
    engine: Engine, workers: Workers, streams: Streams, host: str
) -> tuple[grpc.aio.Server, int]:
    """Return a server that is ready to start, and its port."""
    # Twice our own limit, so that a recording somewhat past it gets advice and not a bare refusal.
    largest = {
        "grpc.max_receive_message_length": max(2 * engine.settings.max_message_bytes, 16 << 20)
    }
    server = grpc.aio.server(options=list((_TRANSPORT | largest).items()))
    handlers = _Service(engine, workers, streams).handlers()
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)]
    )

    checks, states = health.aio.HealthServicer(), health_pb2.HealthCheckResponse
    for name in ("", SERVICE.full_name):
        await checks.set(name, states.SERVING if engine.models().ready else states.NOT_SERVING)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    names = (SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
    reflection.enable_server_reflection(names, server)

    port = engine.settings.grpc_port
    try:
        return server, server.add_insecure_port(f"{host}:{port}")
    except RuntimeError as error:
        raise InvalidOptionError(
            f"Cannot listen on {host} port {port}, which is in use or not allowed. "
            "Choose another --grpc-port."
        ) from error


class _Service:
    def __init__(self, engine: Engine, workers: Workers, streams: Streams) -> None:
        self._engine, self._workers, self._streams = engine, workers, streams

    def handlers(self) -> dict[str, Any]:
        engine = self._engine
        return {
            "ClassifyScene": self._task("ClassifyScene", engine.scene, Options),
            "GetTimeline": self._task("GetTimeline", engine.timeline, TimelineOptions),
            "DetectChainsaw": self._task("DetectChainsaw", engine.chainsaw, ChainsawOptions),
            "ScoreEgocentric": self._task("ScoreEgocentric", engine.egocentric, EgocentricOptions),
            "ListModels": grpc.unary_unary_rpc_method_handler(
                self._list_models,
                ListModelsRequest.FromString,
                ListModelsResponse.SerializeToString,
            ),
            "Listen": grpc.stream_stream_rpc_method_handler(
                self._listen, ListenRequest.FromString, ListenResponse.SerializeToString
            ),
        }

    def _task(self, method: str, task: Callable[..., Any], options_type: type[Options]) -> Any:
        request_type, response_type = message_types(method)
        limit = self._engine.settings.max_message_bytes

        def work(request: Any) -> bytes:
            if len(audio := request.audio) > limit:
                raise LimitExceededError(
                    f"The recording is larger than the limit of {limit} bytes for one message; "
                    "stream it through Listen, or post it to the REST route."
                )
            result = task(audio, validated(options_type, options_in(request)))
            response: Protobuf = response_type(**as_fields(result))
            if len(encoded := response.SerializeToString()) > _MAX_RESPONSE_BYTES:
                raise LimitExceededError(
                    f"The answer would take {len(encoded)} bytes, more than one message holds; "
                    "stream the recording through Listen, or post it to the REST route."
                )
            return encoded

        async def call(request: Protobuf, context: Context) -> bytes:
            # A deadline or a cancellation cancels this coroutine, and that stops the worker.
            async with _refusals(context):
                return await self._workers.run(lambda: work(request))

        return grpc.unary_unary_rpc_method_handler(call, request_type.FromString)

    async def _list_models(self, _: ListModelsRequest, __: Context) -> ListModelsResponse:
        return ListModelsResponse(**as_fields(self._engine.models()))

    async def _listen(self, _: object, context: Context) -> None:
        async with _refusals(context):
            await self._streams.converse(_Connection(context))


class _Connection:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        request = await self._context.read()
        if not isinstance(request, ListenRequest):
            return None
        match request.WhichOneof("request"):
            case "audio":
                return request.audio
            case "config":
                return options_in(request.config)
        raise ProtocolError("A message must have a config or audio.")

    async def send(self, message: Message) -> None:
        await self._context.write(ListenResponse(**{kind_of(message): as_fields(message)}))


@asynccontextmanager
async def _refusals(context: Context) -> AsyncIterator[None]:
    try:
        yield
    except EarscapeError as error:
        status = next(status for kind, status in STATUS_OF.items() if isinstance(error, kind))
        await context.abort(status, str(error)[:2000], ((CODE_KEY, error.code),))
    except grpc.aio.InternalError:
        pass  # the client left while we were writing
    except Exception:  # noqa: BLE001
        _log.exception("A gRPC call failed.")  # gRPC would send the exception's text to the client
        await context.abort(grpc.StatusCode.INTERNAL, "The service failed; its log has the cause.")
