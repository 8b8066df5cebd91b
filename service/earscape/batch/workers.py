"""Sharing work out among processes or a Dask cluster, and taking the answers in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from earscape.batch.plan import Plan
from earscape.errors import UnreachableError, needs_extra

_I = TypeVar("_I")
_T = TypeVar("_T")

_CALLS_AHEAD = 8  # for each worker: enough to keep it busy behind one long file
_CONNECT_S = 10


def in_order(
    function: Callable[[Plan, _I], _T],
    plan: Plan,
    items: Sequence[_I],
    workers: int,
    cluster: str | None = None,
) -> Generator[_T]:
    """Yield `function(plan, item)` for each item, from this process if one worker is enough.

    Raises:
        UnreachableError: The workers were lost, or the cluster does not answer.
    """
    workers = min(workers, len(items))
    if not cluster and workers <= 1:
        yield from (function(plan, item) for item in items)
        return
    with _on_cluster(cluster) if cluster else _on_cores(workers) as (pool, count):
        waiting: deque[Future[_T]] = deque()
        try:
            for item in items:
                waiting.append(pool.submit(function, plan, item))
                if len(waiting) >= _CALLS_AHEAD * count:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        except (BrokenExecutor, CancelledError) as error:
            raise UnreachableError("The workers were lost; run the command again.") from error


@contextmanager
def _on_cores(count: int) -> Iterator[tuple[Executor, int]]:
    pool = ProcessPoolExecutor(count, initializer=_end_with_parent)
    try:
        yield pool, count
    except BaseException:
        for child in multiprocessing.active_children():  # or Ctrl-C would wait for long files
            child.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """Leave Ctrl-C to the command, and do not outlive it if it is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _on_cluster(address: str) -> Iterator[tuple[Executor, int]]:
    with needs_extra("cluster", "--cluster"):
        from distributed import Client, KilledWorker  # noqa: PLC0415
    try:
        client = Client(address, timeout=_CONNECT_S)
        client.wait_for_workers(1, timeout=6 * _CONNECT_S)
    except (OSError, ValueError) as error:
        raise UnreachableError(f"No Dask scheduler with a worker answers at {address}.") from error
    with client:
        try:  # Dask itself gives the files of a worker that is lost to another.
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker as error:
            raise UnreachableError("Worker after worker died on the same files.") from error
