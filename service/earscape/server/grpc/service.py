"""The methods of `EarscapeService`."""

from collections.abc import Mapping
from typing import Any

import grpc

from earscape import errors
from earscape.server.dataplane import DataPlane
from earscape.server.grpc.calls import Context, admitted, call, parse, read_request, write
from earscape.server.inference import infer
from earscape.server.intake import Intake
from earscape.server.streams import check_chunk_size, serve_stream
from earscape.server.tickets import Ticket
from earscape.streaming.messages import Message, as_fields, kind_of
from earscape.tasks import TASKS, AnyTask
from earscape.tasks.results import Result
from earscape.v1.earscape_pb2 import ListenRequest, ListenResponse, ListModelsResponse
from earscape.v1.wire import message_types, options_in

# What a client accepts unless told otherwise. Past it, the client would fail with no advice.
_MAX_RESPONSE_BYTES = 4 << 20
_FRAMING_BYTES = 8


def handlers(plane: DataPlane) -> dict[str, Any]:
    """Return a handler for each method."""

    async def list_models(_: object, context: Context) -> bytes:
        async with call(context) as (metadata, _):
            plane.keys.check(metadata)
            return ListModelsResponse(**as_fields(plane.engine.models())).SerializeToString()

    async def listen(_: object, context: Context) -> None:
        async with call(context) as caller, plane.stream("grpc", *caller) as ticket:
            await serve_stream(plane, _Connection(context, plane.memory.intake), ticket)

    return {
        **{task.rpc: _task(plane, task, task.rpc) for task in TASKS.values() if task.rpc},
        "ListModels": grpc.stream_unary_rpc_method_handler(list_models),
        "Listen": grpc.stream_stream_rpc_method_handler(listen),
    }


def _task(plane: DataPlane, task: AnyTask, method: str) -> Any:
    request_type, response_type = message_types(method)

    def encode(result: Result) -> bytes:
        encoded = response_type(**as_fields(result)).SerializeToString()
        if len(encoded) > _MAX_RESPONSE_BYTES:
            raise errors.LimitExceededError(
                f"The answer would take {len(encoded)} bytes, more than one message holds; "
                "stream the recording through Listen, or post it to the REST route."
            )
        return encoded

    async def analyse(context: Context, ticket: Ticket) -> bytes:
        request: Any = await read_request(plane, context, ticket, request_type)
        options = errors.validated(task.options, options_in(request))
        audio = request.audio
        del request  # it has a copy of the audio
        return await infer(plane, ticket, task, audio, options, encode)

    return admitted(plane, task.name, analyse)


class _Connection:
    def __init__(self, context: Context, intake: Intake) -> None:
        self._context = context
        self._intake = intake
        self._has_audio = False

    async def receive(self) -> Mapping[str, Any] | bytes | None:
        if self._has_audio:
            message = await self._context.read()
        else:  # it may send a whole recording as its first chunk
            async with self._intake.turn():
                message = await self._context.read()
        if not isinstance(message, bytes):
            return None
        check_chunk_size(len(message) - _FRAMING_BYTES)  # before parsing makes copies of it
        request = parse(ListenRequest, message)
        match request.WhichOneof("request"):
            case "audio":
                self._has_audio = True
                return request.audio
            case "config":
                return options_in(request.config)
            case "update":
                return {"update": options_in(request.update)}
        raise errors.ProtocolError("A message must have a config, an update or audio.")

    async def send(self, message: Message) -> None:
        response = ListenResponse(**{kind_of(message): as_fields(message)})
        await write(self._context, response.SerializeToString())
