"""The server from start to SIGTERM, as one process or as several under a supervisor."""

import logging
from contextlib import ExitStack

from earscape.observability import logs
from earscape.observability.cores import usable_cores
from earscape.observability.energy import EnergyMeter
from earscape.observability.sampler import Sampler
from earscape.observability.tuning import tune_process
from earscape.server.keys import Keys
from earscape.server.ports import Ports, reserve
from earscape.server.scoreboard import Count, Scoreboard
from earscape.server.sizing import process_count, usable_memory
from earscape.server.supervisor import Supervisor
from earscape.settings import Settings

_log = logging.getLogger("earscape")


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C.

    Raises:
        EarscapeError: A setting is wrong, or a port is taken.
    """
    tune_process()
    logs.configure(settings.log_format)
    meter = EnergyMeter(settings)
    processes = process_count(settings, usable_cores(), usable_memory())
    with ExitStack() as stack:
        ports = reserve(settings, stack, has_keys=Keys(settings).required, shared=processes > 1)

        def on_ready(board: Scoreboard) -> None:
            _announce(settings, ports, processes)
            _start_sampler(meter, board)

        if processes > 1:
            Supervisor(settings, ports, processes).run(on_ready)
            return
        stack.close()
        from earscape.server.process import ServingProcess  # noqa: PLC0415 (a supervisor spares it)

        board = Scoreboard()
        ServingProcess(settings, ports, board).run(lambda: on_ready(board))


def _announce(settings: Settings, ports: Ports, processes: int) -> None:
    scheme = "https" if settings.tls_cert else "http"
    url = f"{scheme}://{ports.address(ports.http)}"
    if processes > 1:
        _log.info("%d processes are serving.", processes)
    if ports.metrics is not None:
        _log.info("Metrics are at %s://%s/metrics", scheme, ports.address(ports.metrics))
    grpc = ports.address(ports.grpc)
    _log.info("Earscape is at %s, its API at %s/docs, and gRPC at %s", url, url, grpc)


def _start_sampler(meter: EnergyMeter, board: Scoreboard) -> None:
    def report(cpu_joules: float, ram_joules: float) -> None:
        board[Count.CPU_JOULES] += cpu_joules
        board[Count.RAM_JOULES] += ram_joules
        board[Count.MEASURED_WATTS] = meter.measured_watts or 0

    Sampler(meter, report).start()
