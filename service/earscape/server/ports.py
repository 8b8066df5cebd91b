"""The server's addresses, and its listening sockets."""

import ipaddress
import socket
import sys
from contextlib import ExitStack
from dataclasses import dataclass

from earscape.errors import InvalidOptionError
from earscape.settings import Settings


@dataclass(frozen=True)
class Ports:
    """Where the server listens, with a number in place of each 0.

    Attributes:
        shared: Whether several processes listen on each port, through `SO_REUSEPORT`.
    """

    host: str
    http: int
    grpc: int
    metrics: int | None
    shared: bool

    def address(self, port: int) -> str:
        """Return `host:port` as URLs and gRPC spell it."""
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    def listen(self, port: int) -> socket.socket:
        """Return a socket that listens on one of the ports."""
        # On IPv6's `::`, IPv4 clients are served too.
        return socket.create_server(
            (self.host, port),
            family=_family(self.host),
            backlog=2048,
            reuse_port=self.shared,
            dualstack_ipv6=self.host == "::",
        )


def reserve(settings: Settings, stack: ExitStack, *, has_keys: bool, shared: bool) -> Ports:
    """Bind the ports without listening, which keeps other servers off them until the stack closes.

    Raises:
        InvalidOptionError: A port is taken, or the address is open to all without a key.
    """

    def bind(port: int, option: str) -> tuple[str, int]:
        holder = stack.enter_context(socket.socket(_family(settings.host)))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        try:
            holder.bind((settings.host, port))
        except OSError as error:
            raise InvalidOptionError(
                f"Cannot listen on {settings.host} port {port}: {error.strerror}. "
                f"Try another --host or {option}."
            ) from error
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, False)
        if shared:  # only now, or the bind would have joined another server's port
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, True)
        return holder.getsockname()[:2]  # type: ignore[no-any-return]

    host, http = bind(settings.port, "--port")
    # Judged by the address that was bound, since a name may mean anything.
    if not (has_keys or settings.no_auth or ipaddress.ip_address(host).is_loopback):
        raise InvalidOptionError(
            f"Listening on {settings.host} would let anyone in. "
            "Set EARSCAPE_API_KEYS, or pass --no-auth."
        )
    _, grpc = bind(settings.grpc_port, "--grpc-port")
    metrics = None
    if settings.metrics_port is not None:
        _, metrics = bind(settings.metrics_port, "--metrics-port")
    return Ports(host, http, grpc, metrics, shared)


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET
