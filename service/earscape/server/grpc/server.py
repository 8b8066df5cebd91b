"""The gRPC server: its transport, health checks and reflection."""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from earscape.errors import InvalidOptionError
from earscape.server.dataplane import DataPlane
from earscape.server.grpc.service import handlers
from earscape.server.open_inference import grpc as open_inference
from earscape.server.ports import Ports
from earscape.server.streams import PING_S
from earscape.settings import Settings
from earscape.v1.wire import SERVICE

_SLACK_BYTES = 16 << 20  # so that a recording a little too large gets our advice with its refusal
_WINDOW_BYTES = 1 << 19


class RpcServer:
    """Holds its port from the start.

    Raises:
        InvalidOptionError: The port is taken.
    """

    def __init__(self, plane: DataPlane, ports: Ports) -> None:
        self._plane = plane
        settings = plane.settings
        options = _transport(settings) | {"grpc.so_reuseport": int(ports.shared)}
        self._server = server = grpc.aio.server(options=list(options.items()))
        services = {
            SERVICE.full_name: handlers(plane),
            open_inference.SERVICE.full_name: open_inference.handlers(plane),
        }
        self._services = list(services)
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(*service) for service in services.items()]
        )
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = (*services, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, server)
        address = ports.address(ports.grpc)
        try:
            if settings.tls_cert and settings.tls_key:
                pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
                server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
            else:
                server.add_insecure_port(address)
        except RuntimeError as error:
            raise InvalidOptionError(
                f"Cannot listen on {address}, which is in use or not allowed. "
                "Choose another --grpc-port."
            ) from error

    async def start(self) -> None:
        """Begin to serve."""
        await self.report_health()
        await self._server.start()

    async def report_health(self) -> None:
        """Bring the health checks up to date."""
        states = health_pb2.HealthCheckResponse
        state = states.NOT_SERVING if self._plane.why_not_ready() else states.SERVING
        for name in ("", *self._services):
            await self._health.set(name, state)

    async def stop(self, grace_s: float) -> None:
        """Close the port, send clients elsewhere, and wait for the calls in progress."""
        await self._server.stop(grace_s)


def _transport(settings: Settings) -> dict[str, int]:
    idle_ms = min(round(1000 * settings.idle_timeout_s), 1 << 28)
    return {
        "grpc.max_receive_message_length": settings.max_message_bytes + _SLACK_BYTES,
        # A fixed window bounds what a client can send ahead of our reading. gRPC's own would grow.
        "grpc.http2.bdp_probe": 0,
        "grpc.http2.lookahead_bytes": _WINDOW_BYTES,
        "grpc.server_handshake_timeout_ms": idle_ms,
        "grpc.max_connection_idle_ms": 5 * idle_ms,
        # Notice a phone that has vanished. gRPC times its pings by `ping_timeout_ms`.
        "grpc.keepalive_time_ms": 1000 * PING_S,
        "grpc.keepalive_timeout_ms": 1000 * PING_S,
        "grpc.http2.ping_timeout_ms": 1000 * PING_S,
        "grpc.http2.max_pings_without_data": 0,
        # Let phones ping often, to keep their carrier's NAT open.
        "grpc.keepalive_permit_without_calls": 1,
        "grpc.http2.min_ping_interval_without_data_ms": 500,
    }
