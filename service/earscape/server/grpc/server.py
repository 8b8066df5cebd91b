"""The gRPC server: its transport, health checks and reflection."""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from earscape.errors import InvalidOptionError
from earscape.server.dataplane import DataPlane
from earscape.server.grpc.service import handlers
from earscape.v1.wire import SERVICE

_TRANSPORT = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    # Notice a phone that has vanished, and let phones ping often to keep their carrier's NAT open.
    "grpc.keepalive_time_ms": 60_000,
    "grpc.keepalive_timeout_ms": 30_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 500,
    "grpc.http2.max_pings_without_data": 0,
}


class RpcServer:
    """Holds its port from the start."""

    def __init__(self, plane: DataPlane, host: str) -> None:
        self._plane, settings = plane, plane.settings
        # Twice our own limit, so that a recording somewhat past it gets advice with its refusal.
        largest = max(2 * settings.max_message_bytes, 16 << 20)
        options = _TRANSPORT | {"grpc.max_receive_message_length": largest}
        self._server = server = grpc.aio.server(options=list(options.items()))
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers(plane))]
        )
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = (SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, server)
        address = f"{host}:{settings.grpc_port}"
        try:
            if settings.tls_cert and settings.tls_key:
                pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
                self.port = server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
            else:
                self.port = server.add_insecure_port(address)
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
        for name in ("", SERVICE.full_name):
            await self._health.set(
                name, states.SERVING if self._plane.ready else states.NOT_SERVING
            )

    async def stop(self, grace_s: float) -> None:
        """Stop serving."""
        await self._server.stop(grace_s)
