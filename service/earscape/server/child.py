"""The program that the supervisor runs for each serving process."""

import os
import shutil
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from earscape.errors import EarscapeError
from earscape.observability import logs
from earscape.server.process import ServingProcess
from earscape.server.scoreboard import Scoreboard
from earscape.server.supervisor import Assignment


def main() -> None:
    """Serve as the supervisor assigns, and tell it once that has begun or why it cannot."""
    pipe: Connection[str | None, Assignment] = Connection(os.dup(sys.stdin.fileno()))
    task = pipe.recv()
    logs.configure(task.settings.log_format)
    board = Scoreboard(task.processes + 1, task.row, task.board_descriptor)

    def stop_with_supervisor() -> None:
        with suppress(EOFError, ConnectionError):
            pipe.recv()
        shutil.rmtree(os.environ["PROMETHEUS_MULTIPROC_DIR"], ignore_errors=True)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_with_supervisor, daemon=True).start()
    try:
        process = ServingProcess(
            task.settings, task.ports, board, task.processes, logs_models=task.row == 1
        )
        process.run(lambda: pipe.send(None))
    except (EarscapeError, OSError) as error:
        pipe.send(str(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
