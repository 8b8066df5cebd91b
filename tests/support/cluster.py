"""A real Dask cluster on loopback."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

from distributed import Client

from tests.support.server import free_port, running

_DASK = (sys.executable, "-m", "dask")
_LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask_cluster(folder):
    """Give the scheduler's address, its two workers' processes, and a client."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    quiet = {"stderr": subprocess.DEVNULL, "cwd": folder}
    with ExitStack() as stack:
        stack.enter_context(running(*_DASK, "scheduler", *_LOCAL, "--port", port, **quiet))
        worker = (*_DASK, "worker", address, *_LOCAL, "--nthreads", 1, "--no-nanny")
        workers = [stack.enter_context(running(*worker, **quiet)) for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield address, workers, client
