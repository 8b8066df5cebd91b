"""Our options and results as protocol buffers, and back. Their fields have the same names."""

from collections.abc import Mapping
from typing import Any, TypeVar

import grpc
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from earscape import errors
from earscape.v1 import earscape_pb2

SERVICE = earscape_pb2.DESCRIPTOR.services_by_name["EarscapeService"]
CODE_KEY = "earscape-code"
STATUS_OF: dict[type[errors.EarscapeError], grpc.StatusCode] = {
    errors.EmptyAudioError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.UnsupportedAudioError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.DamagedAudioError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.InvalidOptionError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.InvalidTableError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.FeatureMismatchError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.ProtocolError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.LimitExceededError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.ModelNotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.ModelDamagedError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.IdleTimeoutError: grpc.StatusCode.DEADLINE_EXCEEDED,
    errors.OverloadedError: grpc.StatusCode.UNAVAILABLE,
    errors.ShuttingDownError: grpc.StatusCode.UNAVAILABLE,
    errors.UnauthorizedError: grpc.StatusCode.UNAUTHENTICATED,
}

_M = TypeVar("_M", bound=Message)


def message_types(method: str) -> tuple[type[Message], type[Message]]:
    """Return the request and response types of one of the service's methods."""
    found = SERVICE.methods_by_name[method]
    of = message_factory.GetMessageClass
    return of(found.input_type), of(found.output_type)


def options_in(request: Message) -> dict[str, Any]:
    """Return the fields that a request sets, other than its audio, as REST spells them."""
    options: dict[str, Any] = {}
    for field in request.DESCRIPTOR.fields:
        if field.name == "audio":  # reading it would copy it
            continue
        value = getattr(request, field.name)
        if request.HasField(field.name) if field.has_presence else value:
            options[field.name] = _plain(field, value)
    return options


def request_of(kind: type[_M], options: Mapping[str, Any]) -> _M:
    """Return a request with options as REST spells them."""
    fields = {}
    for name, value in options.items():
        enum = kind.DESCRIPTOR.fields_by_name[name].enum_type
        fields[name] = f"{enum.name}_{value}".upper() if enum and value else value
    return kind(**fields)


def fields_in(message: Message) -> dict[str, Any]:
    """Return a response as REST's JSON has it, with None for what is absent."""
    if message.DESCRIPTOR.full_name == "google.protobuf.Struct":
        return json_format.MessageToDict(message)
    return {
        field.name: None
        if field.has_presence and not message.HasField(field.name)
        else _plain(field, getattr(message, field.name))
        for field in message.DESCRIPTOR.fields
    }


def _plain(field: FieldDescriptor | Any, value: Any) -> Any:
    if enum := field.enum_type:
        known = enum.values_by_number.get(value)
        return known.name.removeprefix(f"{enum.name.upper()}_").lower() if known else value
    if isinstance(value, Message):
        return fields_in(value)
    if isinstance(value, Mapping):
        return dict(value)
    if field.is_repeated:
        return [fields_in(item) if isinstance(item, Message) else item for item in value]
    return value
