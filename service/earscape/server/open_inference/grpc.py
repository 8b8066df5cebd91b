"""The methods of `GRPCInferenceService`."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import grpc
from google.protobuf.message import Message

from earscape.audio.source import Audio
from earscape.errors import InvalidOptionError
from earscape.server.dataplane import DataPlane
from earscape.server.grpc.calls import Context, admitted, call, parse, read_request
from earscape.server.open_inference import open_inference_pb2 as pb
from earscape.server.open_inference import protocol, tensors
from earscape.server.series import INFER
from earscape.server.tickets import Ticket

SERVICE = pb.DESCRIPTOR.services_by_name["GRPCInferenceService"]


def handlers(plane: DataPlane) -> dict[str, Any]:
    """Return a handler for each method."""
    registry = plane.engine.registry

    def probe(answer: Callable[[], Message]) -> Any:
        async def handle(_: object, __: Context) -> bytes:
            return answer().SerializeToString()

        return grpc.stream_unary_rpc_method_handler(handle)

    def keyed(answer: Callable[[str, str], Message]) -> Any:
        async def handle(_: object, context: Context) -> bytes:
            async with call(context) as (metadata, _):
                plane.keys.check(metadata)
                async with asyncio.timeout(plane.settings.idle_timeout_s):
                    message = await context.read()
                # Each of these requests has this one's fields, or none.
                request = parse(pb.ModelReadyRequest, message or b"")
                return answer(request.name, request.version).SerializeToString()

        return grpc.stream_unary_rpc_method_handler(handle)

    async def infer(context: Context, ticket: Ticket) -> bytes:
        return await _infer(plane, context, ticket)

    return {
        "ServerLive": probe(lambda: pb.ServerLiveResponse(live=True)),
        "ServerReady": probe(lambda: pb.ServerReadyResponse(ready=not plane.why_not_ready())),
        "ServerMetadata": keyed(lambda *_: pb.ServerMetadataResponse(**protocol.server_metadata())),
        "ModelReady": keyed(
            lambda *model: pb.ModelReadyResponse(ready=protocol.is_served(registry, *model))
        ),
        "ModelMetadata": keyed(
            lambda *model: pb.ModelMetadataResponse(**protocol.model_metadata(registry, *model))
        ),
        "ModelInfer": admitted(plane, INFER, infer),
    }


async def _infer(plane: DataPlane, context: Context, ticket: Ticket) -> bytes:
    message = await read_request(plane, context, ticket, pb.ModelInferRequest)
    audio = _audio_in(message)
    request = protocol.InferRequest(
        message.model_name,
        message.model_version,
        audio,
        _plain(message.parameters) | _plain(message.inputs[0].parameters),
        {output.name: _plain(output.parameters) for output in message.outputs},
    )
    response = pb.ModelInferResponse(model_name=message.model_name, id=message.id)
    is_raw = bool(message.raw_input_contents)
    del message  # it has a copy of the audio

    def encode(model_version: str, outputs: Sequence[tensors.Output]) -> bytes:
        response.model_version = model_version
        for output in outputs:
            tensor = response.outputs.add(**output.description)
            if is_raw:
                response.raw_output_contents.append(output.raw())
            elif tensor.datatype == tensors.FP32:
                tensor.contents.fp32_contents.extend(map(float, output.values))
            else:
                tensor.contents.bytes_contents.extend(str(x).encode() for x in output.values)
        return response.SerializeToString()

    return await protocol.run(plane, ticket, request, encode)


def _audio_in(message: pb.ModelInferRequest) -> Audio:
    if len(message.inputs) != 1 or len(message.raw_input_contents) > 1:
        raise InvalidOptionError("The request needs one input: `audio` or `waveform`.")
    (tensor,) = message.inputs
    tensors.check_input(tensor.name, tensor.datatype)
    raw = next(iter(message.raw_input_contents), None)
    if tensor.datatype == tensors.FP32:
        return tensors.waveform_in(raw or tensor.contents.fp32_contents, list(tensor.shape))
    if raw is not None:
        return tensors.file_in(raw)
    if len(tensor.contents.bytes_contents) != 1:
        raise tensors.one_file_only()
    return tensor.contents.bytes_contents[0]


def _plain(parameters: Mapping[str, pb.InferParameter]) -> dict[str, Any]:
    return {name: value for name, choice in parameters.items() for _, value in choice.ListFields()}
