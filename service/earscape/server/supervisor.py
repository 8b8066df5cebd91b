"""The parent of several serving processes, which replaces any that ends or hangs. Linux only."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe

from earscape.errors import InvalidOptionError
from earscape.server.ports import Ports
from earscape.server.scoreboard import Count, Scoreboard
from earscape.settings import Settings

_POLL_S = 0.1
_HUNG_POLLS = 600  # counted in polls, so that pausing the whole container kills nothing
_MIN_LIFE_S = 2  # between two starts in one row, in case each start fails
_EXIT_S = 10  # beyond the drain

_log = logging.getLogger("earscape")


@dataclass(frozen=True)
class Assignment:
    """What a child needs in order to serve."""

    settings: Settings
    ports: Ports
    processes: int
    row: int
    board_descriptor: int


class _Child:
    """A serving process. Its standard input is a two-way pipe to the supervisor."""

    def __init__(self, assignment: Assignment, environment: dict[str, str]) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "earscape.server.child"],
                stdin=theirs.fileno(),
                pass_fds=[assignment.board_descriptor],
                env=environment,
            )
        self.pipe.send(assignment)
        self.started_s = time.monotonic()
        self._ticks = 0.0
        self._still_polls = 0

    def wait_until_ready(self) -> None:
        try:
            fault = self.pipe.recv()
        except (EOFError, ConnectionError):
            fault = f"A serving process ended as it started, with status {self.process.wait()}."
        if fault:
            raise InvalidOptionError(fault)

    def last_words(self) -> str:
        """Return why it could not start, if it said so, with a space before."""
        with suppress(EOFError, ConnectionError):
            if self.pipe.poll() and (fault := self.pipe.recv()):
                return f" {fault}"
        return ""

    def kill_if_hung(self, ticks: float) -> None:
        self._still_polls = self._still_polls + 1 if ticks == self._ticks else 0
        self._ticks = ticks
        if self._still_polls == _HUNG_POLLS:
            self.process.kill()


class Supervisor:
    """Keeps a number of children running. It serves nothing itself."""

    def __init__(self, settings: Settings, ports: Ports, processes: int) -> None:
        self._settings = settings
        self._ports = ports
        self._processes = processes
        self._descriptor = os.memfd_create("earscape-scoreboard")
        os.ftruncate(self._descriptor, Scoreboard.size(processes + 1))
        self._board = Scoreboard(processes + 1, 0, self._descriptor)
        self._board[Count.PID] = os.getpid()
        # prometheus-client keeps each child's counters in a file, so they outlive the child.
        # In memory, because writing to a mapped file on a full disk is fatal.
        memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None  # noqa: S108
        self._counters = tempfile.TemporaryDirectory(prefix="earscape-metrics-", dir=memory)
        self._children: dict[int, _Child] = {}
        self._stopping = False

    def run(self, on_ready: Callable[[Scoreboard], None]) -> None:
        """Start the children, call `on_ready` once all of them serve, and go on until a signal.

        Raises:
            InvalidOptionError: A child could not start.
        """
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)
        with self._counters:
            try:
                for row in range(1, self._processes + 1):
                    self._start(row)
                for child in self._children.values():
                    child.wait_until_ready()
                on_ready(self._board)
                while not self._stopping:
                    self._replace_dead()
                    time.sleep(_POLL_S)
            finally:
                self._end_all()

    def _stop(self, *_: object) -> None:
        self._stopping = True

    def _start(self, row: int) -> None:
        assignment = Assignment(self._settings, self._ports, self._processes, row, self._descriptor)
        environment = os.environ | {
            "PROMETHEUS_MULTIPROC_DIR": self._counters.name,
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        self._children[row] = _Child(assignment, environment)

    def _replace_dead(self) -> None:
        ticks = self._board.column(Count.TICKS)
        for row, child in self._children.items():
            if (status := child.process.poll()) is None:
                child.kill_if_hung(ticks[row])
                continue
            self._board.clear(row)
            if time.monotonic() - child.started_s > _MIN_LIFE_S and not self._stopping:
                fault = child.last_words()
                _log.error(
                    "A serving process ended with status %d; starting another.%s", status, fault
                )
                child.pipe.close()
                self._start(row)

    def _end_all(self) -> None:
        for child in self._children.values():
            child.process.terminate()
        deadline_s = time.monotonic() + self._settings.drain_timeout_s + _EXIT_S
        for child in self._children.values():
            try:
                child.process.wait(max(0, deadline_s - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.process.kill()
