"""Sharing files out among processes or a Dask cluster, and taking the outcomes in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager

from earscape.batch.jobs import STANDARD_INPUT, Job
from earscape.batch.work import Outcome, Plan, analyse
from earscape.errors import UnreachableError, needs_extra

# Handing work over costs as much as a short file, so short files travel together.
_CHUNK_FILES, _CHUNK_BYTES = 32, 8 << 20
_CHUNKS_AHEAD = 8  # for each worker: enough to keep it busy behind one long file
_CONNECT_S = 10


def outcomes(
    plan: Plan, jobs: Sequence[Job], workers: int, cluster: str | None
) -> Iterator[Outcome]:
    """Yield each job's outcome, in the order of the jobs."""
    chunks = list(_chunks(jobs, most=min(_CHUNK_FILES, 1 + len(jobs) // (4 * workers))))
    # Only this process can read its standard input, or a pipe that the shell made for it.
    has_pipe = any(
        job.name == STANDARD_INPUT or (not job.size and job.path.is_fifo()) for job in jobs
    )
    if not cluster and (min(workers, len(chunks)) <= 1 or has_pipe):
        yield from (outcome for job in jobs for outcome in analyse(plan, [job]))
        return
    with _on_cluster(cluster) if cluster else _on_cores(min(workers, len(chunks))) as (pool, count):
        waiting: deque[Future[list[Outcome]]] = deque()
        try:
            for chunk in chunks:
                waiting.append(pool.submit(analyse, plan, chunk))
                if len(waiting) >= _CHUNKS_AHEAD * count:
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        except (BrokenExecutor, CancelledError) as error:
            raise UnreachableError("The workers were lost; run the command again.") from error


def _chunks(jobs: Sequence[Job], most: int) -> Iterator[list[Job]]:
    chunk: list[Job] = []
    for job in jobs:
        chunk.append(job)
        if len(chunk) >= most or sum(each.size for each in chunk) >= _CHUNK_BYTES:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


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
