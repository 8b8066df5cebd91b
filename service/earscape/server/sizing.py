"""How many processes and threads a machine can use."""

import math
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from earscape.errors import InvalidOptionError
from earscape.observability.cores import usable_cores
from earscape.settings import Settings

# The libraries, the models and 500 streams, and the copies that gRPC makes of one large message.
_BYTES_PER_PROCESS = 800 << 20
_STREAMS_PER_PROCESS = 500
_SPARE_THREADS = 2  # so that a short request need not wait for long ones to end


def usable_memory(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the bytes of memory that this process may use, within its container's limit."""
    total: int = psutil.virtual_memory().total
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # v2, then v1
        with suppress(OSError, ValueError):  # there is no such file, or the limit is "max"
            return min(total, int((cgroup / name).read_text()))
    return total


def process_count(settings: Settings, cores: int, memory_bytes: int) -> int:
    """Return the chosen number of processes, or as many as the cores and the memory allow.

    Raises:
        InvalidOptionError: Several are asked for on a system that cannot share a port among them.
    """
    if sys.platform != "linux":
        if (settings.processes or 1) > 1:
            raise InvalidOptionError("Only Linux can share a port among processes; run replicas.")
        return 1
    affordable = (memory_bytes - settings.max_bytes_in_flight) // _BYTES_PER_PROCESS
    return settings.processes or max(1, min(cores, affordable, settings.workers or cores))


def worker_count(settings: Settings) -> int:
    """Return how many requests the whole server admits before its queue begins."""
    return settings.workers or usable_cores() + _SPARE_THREADS


def threads_per_process(settings: Settings, processes: int) -> int:
    """Return the size of one process's pool.

    By default each can fill the machine, since all calls of one connection go to one process.
    """
    return math.ceil(settings.workers / processes) if settings.workers else worker_count(settings)


def stream_count(settings: Settings, processes: int) -> int:
    """Return how many live streams the whole server admits at most."""
    if settings.max_streams is None:
        return _STREAMS_PER_PROCESS * processes
    return settings.max_streams
