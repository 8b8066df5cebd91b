"""The tasks: scored windows in, typed results out.

Each is a package, and one line in `TASKS`. REST, gRPC, live streams, the client, the command line,
batches, evaluation and metrics all work from that table.
"""

from typing import Any

from earscape.errors import InvalidOptionError
from earscape.tasks.base import Live, Task
from earscape.tasks.chainsaw import CHAINSAW
from earscape.tasks.egocentric import EGOCENTRIC
from earscape.tasks.scene import SCENE
from earscape.tasks.timeline import TIMELINE

AnyTask = Task[Any, Any, Any]

TASKS: dict[str, AnyTask] = {
    SCENE.name: SCENE,
    TIMELINE.name: TIMELINE,
    CHAINSAW.name: CHAINSAW,
    EGOCENTRIC.name: EGOCENTRIC,
}


def task_named(name: str) -> AnyTask:
    """Return a task of `TASKS`.

    Raises:
        InvalidOptionError: There is no such task.
    """
    if name not in TASKS:
        raise InvalidOptionError(f"There is no task {name!r}; there are {', '.join(TASKS)}.")
    return TASKS[name]


def live_tasks() -> dict[str, Live[Any, Any]]:
    """Return how each task follows a live stream, for those that can."""
    return {name: task.live for name, task in TASKS.items() if task.live}
