"""What every gRPC method needs: metadata, statuses, and reading and writing within the limits."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import grpc
from google.protobuf.message import DecodeError, Message

from earscape import errors
from earscape.server.dataplane import DataPlane
from earscape.server.records import request_id
from earscape.server.tickets import Ticket
from earscape.v1.wire import CODE_KEY, STATUS_OF

Context = grpc.aio.ServicerContext[Any, Any]
_M = TypeVar("_M", bound=Message)

# gRPC hands a message over only when it is whole, so its pace cannot be watched as an upload's is.
_MESSAGE_TIMEOUTS = 5
_MAX_DETAIL = 2000  # a status travels in a header


@asynccontextmanager
async def call(context: Context) -> AsyncIterator[tuple[Mapping[str, str], str]]:
    """Give a call's metadata and request id, and turn its errors into statuses."""
    metadata = {k: v for k, v in context.invocation_metadata() or () if isinstance(v, str)}
    identifier = request_id(metadata.get("x-request-id"))
    stamp = ("x-request-id", identifier)
    context.set_trailing_metadata((stamp,))
    try:
        yield metadata, identifier
    except errors.ClientLeftError as error:
        raise asyncio.CancelledError from error
    except errors.EarscapeError as error:
        status = next(status for kind, status in STATUS_OF.items() if isinstance(error, kind))
        await context.abort(status, str(error)[:_MAX_DETAIL], (stamp, (CODE_KEY, error.code)))
    except Exception:  # noqa: BLE001 (its record has logged it; gRPC would send its text on)
        detail = "The service failed; its log has the cause."
        await context.abort(grpc.StatusCode.INTERNAL, detail, (stamp,))


def admitted(
    plane: DataPlane, task: str, handler: Callable[[Context, Ticket], Awaitable[bytes]]
) -> Any:
    """Return the handler of a unary method that takes a place in the queue.

    It is declared as a stream both ways, which is the same on the wire. That way the key and the
    queue are checked before the request is read, and the place is held until the answer is sent.
    """

    async def handle(_: object, context: Context) -> None:
        # A deadline or a cancellation cancels this coroutine, and that stops the worker.
        async with call(context) as caller, plane.request("grpc", task, *caller) as ticket:
            answer = await handler(context, ticket)
            ticket.hold(len(answer))
            try:
                async with asyncio.timeout(plane.settings.idle_timeout_s):
                    await write(context, answer)
            except TimeoutError as error:
                raise errors.IdleTimeoutError("The client did not read the answer.") from error

    return grpc.stream_stream_rpc_method_handler(handle)


async def read_request(plane: DataPlane, context: Context, ticket: Ticket, kind: type[_M]) -> _M:
    """Return the one message of a unary call, and charge its size to a ticket.

    Raises:
        EarscapeError: It is missing, malformed, too large or too slow, or memory is short.
    """
    timeout_s = _MESSAGE_TIMEOUTS * plane.settings.idle_timeout_s
    try:
        async with asyncio.timeout(timeout_s), plane.memory.intake.turn():
            ticket.grow()
            message = await context.read()
    except TimeoutError as error:
        raise errors.IdleTimeoutError("The upload is too slow; use Listen.") from error
    if not isinstance(message, bytes):
        raise errors.ProtocolError("The call has no request.")
    if len(message) > (limit := plane.settings.max_message_bytes):
        raise errors.LimitExceededError(
            f"The recording is larger than the limit of {limit} bytes for one message; "
            "stream it through Listen, or post it to the REST route."
        )
    ticket.hold(len(message))
    ticket.record.mark("upload")
    return parse(kind, message)


def parse(kind: type[_M], message: bytes) -> _M:
    """Decode a message, or raise `ProtocolError`."""
    try:
        return kind.FromString(message)
    except DecodeError as error:
        raise errors.ProtocolError(f"The message is not a {kind.__name__}.") from error


async def write(context: Context, message: bytes) -> None:
    """Send a message, or raise `ClientLeftError`."""
    try:
        await context.write(message)
    except grpc.aio.InternalError as error:
        raise errors.ClientLeftError from error
