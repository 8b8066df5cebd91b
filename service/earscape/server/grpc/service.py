"""The methods of `EarscapeService`."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Protobuf

from earscape import errors
from earscape.server.dataplane import DataPlane
from earscape.server.records import request_id
from earscape.server.streams import serve_stream
from earscape.streaming.messages import Message, as_fields, kind_of
from earscape.tasks import TASKS, AnyTask
from earscape.tasks.results import Result
from earscape.v1.earscape_pb2 import ListenRequest, ListenResponse, ListModelsResponse
from earscape.v1.wire import CODE_KEY, STATUS_OF, message_types, options_in

Context = grpc.aio.ServicerContext[Any, Any]

# What a client accepts unless told otherwise. Past it, the client would fail with no advice.
_MAX_RESPONSE_BYTES = 4 << 20
# gRPC hands a message over only when it is whole, so its pace cannot be watched as an upload's is.
_MESSAGE_TIMEOUTS = 5


def handlers(plane: DataPlane) -> dict[str, Any]:
    """Return a handler for each method.

    Those of unary methods are declared with a stream of requests, which is the same on the wire.
    That way the key and the queue are checked before the recording is read.
    """
    engine = plane.engine

    async def list_models(_: object, context: Context) -> bytes:
        async with _call(context) as (metadata, _):
            plane.keys.check(metadata)
            return ListModelsResponse(**as_fields(engine.models())).SerializeToString()

    async def listen(_: object, context: Context) -> None:
        async with _call(context) as call, plane.stream("grpc", *call) as record:
            await serve_stream(engine, _Connection(context), record)

    return {
        **{task.rpc: _task(plane, task.rpc, task) for task in TASKS.values() if task.rpc},
        "ListModels": grpc.stream_unary_rpc_method_handler(list_models),
        "Listen": grpc.stream_stream_rpc_method_handler(listen),
    }


def _task(plane: DataPlane, method: str, task: AnyTask) -> Any:
    request_type, response_type = message_types(method)
    limit, timeout_s = plane.settings.max_message_bytes, plane.settings.idle_timeout_s

    def analyse(message: bytes) -> Result:
        if len(message) > limit:
            raise errors.LimitExceededError(
                f"The recording is larger than the limit of {limit} bytes for one message; "
                "stream it through Listen, or post it to the REST route."
            )
        request = _parsed(request_type, message)
        options = errors.validated(task.options, options_in(request))
        result: Result = plane.engine.run(task, request.audio, options)
        return result

    def encode(result: Result) -> bytes:
        encoded = response_type(**as_fields(result)).SerializeToString()
        if len(encoded) > _MAX_RESPONSE_BYTES:
            raise errors.LimitExceededError(
                f"The answer would take {len(encoded)} bytes, more than one message holds; "
                "stream the recording through Listen, or post it to the REST route."
            )
        return encoded

    async def handle(_: object, context: Context) -> bytes:
        # A deadline or a cancellation cancels this coroutine, and that stops the worker.
        async with _call(context) as call, plane.request("grpc", task.name, *call) as record:
            try:
                async with asyncio.timeout(_MESSAGE_TIMEOUTS * timeout_s):
                    message = await context.read()
            except TimeoutError as error:
                raise errors.IdleTimeoutError("The upload is too slow; use Listen.") from error
            if not isinstance(message, bytes):
                raise errors.ProtocolError("The call has no request.")
            return await plane.answer(record, lambda: analyse(message), encode)

    return grpc.stream_unary_rpc_method_handler(handle)


class _Connection:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        if not isinstance(message := await self._context.read(), bytes):
            return None
        request = _parsed(ListenRequest, message)
        match request.WhichOneof("request"):
            case "audio":
                return bytes(request.audio)
            case "config":
                return options_in(request.config)
        raise errors.ProtocolError("A message must have a config or audio.")

    async def send(self, message: Message) -> None:
        response = ListenResponse(**{kind_of(message): as_fields(message)})
        try:
            await self._context.write(response.SerializeToString())
        except grpc.aio.InternalError as error:
            raise errors.ClientLeftError from error


def _parsed(kind: type[Protobuf], message: bytes) -> Any:
    try:
        return kind.FromString(message)
    except DecodeError as error:
        raise errors.ProtocolError(f"The message is not a {kind.__name__}.") from error


@asynccontextmanager
async def _call(context: Context) -> AsyncIterator[tuple[Mapping[str, str], str]]:
    """Give a call's metadata and request id, and turn its errors into statuses."""
    metadata = {k: v for k, v in context.invocation_metadata() or () if isinstance(v, str)}
    stamp = ("x-request-id", request_id(metadata.get("x-request-id")))
    context.set_trailing_metadata((stamp,))
    try:
        yield metadata, stamp[1]
    except errors.ClientLeftError as error:
        raise asyncio.CancelledError from error
    except errors.EarscapeError as error:
        status = next(status for kind, status in STATUS_OF.items() if isinstance(error, kind))
        await context.abort(status, str(error)[:2000], (stamp, (CODE_KEY, error.code)))
    except Exception:  # noqa: BLE001 (its visit has logged it; gRPC would send its text on)
        detail = "The service failed; its log has the cause."
        await context.abort(grpc.StatusCode.INTERNAL, detail, (stamp,))
