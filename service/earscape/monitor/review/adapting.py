"""The page's part in adapting: the button, and handing the result to the watcher."""

from collections.abc import Callable
from contextlib import suppress
from threading import Lock

from pydantic import BaseModel
from sqlalchemy import func, select

from earscape.errors import EarscapeError, InvalidOptionError, OverloadedError
from earscape.models.adaptation import Adaptation
from earscape.models.manifest import ChainsawManifest
from earscape.models.registry import Registry
from earscape.monitor.store import Store
from earscape.monitor.store.models import set_model
from earscape.monitor.store.schema import events, models
from earscape.tasks.results import UNKNOWN

Adapt = Callable[[str, str], Adaptation]
"""Takes a model and a new name, learns the store's verdicts, and returns the comparison."""

_SUFFIX = "-adapted"


class TaskModels(BaseModel):
    """One task of a store.

    Attributes:
        task: That of its models.
        base: The model that was given on the command line, which adapting starts from.
        in_use: What the watcher last ran.
        chosen: What it has been asked to run in place of `base`.
        verdicts: How many there are for each true label.
        labels: What a wrong event may be marked as: the model's labels, then the reviewer's own.
    """

    task: str
    base: str
    in_use: str | None
    chosen: str | None
    verdicts: dict[str, int]
    labels: list[str]


class Adapting:
    """Adapts one model at a time.

    It always starts from the base model, with all the verdicts so far, so that a verdict which was
    taken back leaves no trace.
    """

    def __init__(self, store: Store, registry: Registry, adapt: Adapt) -> None:
        self._store = store
        self._registry = registry
        self._adapt = adapt
        self._busy = Lock()

    def tasks(self) -> list[TaskModels]:
        """Return each task that has added to the store."""
        counted = (
            select(events.c.task, events.c.true_label, func.count())
            .where(events.c.reviewed_at.is_not(None), events.c.true_label.is_not(None))
            .group_by(events.c.task, events.c.true_label)
            .order_by(func.min(events.c.reviewed_at))  # so that a label keeps its key
        )
        with self._store.reading() as connection:
            rows = connection.execute(select(models).order_by(models.c.task)).all()
            counts = connection.execute(counted).all()
        found = []
        for row in rows:
            base = row.given or row.task
            verdicts = {label: count for task, label, count in counts if task == row.task}
            labels = self._labels(base, list(verdicts))
            found.append(TaskModels(**row._asdict(), base=base, verdicts=verdicts, labels=labels))
        return found

    def adapt(self, task: str) -> Adaptation:
        """Adapt a task's model, and return the comparison.

        Raises:
            EarscapeError: There is too little to learn from, or another run is going on.
        """
        base = self._task(task).base
        if not self._busy.acquire(blocking=False):
            raise OverloadedError("The model is being adapted already; wait for that to end.")
        try:
            return self._adapt(base, base.partition(":")[0].removesuffix(_SUFFIX) + _SUFFIX)
        finally:
            self._busy.release()

    def choose(self, task: str, reference: str | None) -> None:
        """Ask the watcher to use a model, or with None the one on its command line.

        Raises:
            EarscapeError: There is no such model for the task.
        """
        self._task(task)
        self._registry.refresh()
        chosen = self._registry.get(task, reference).reference if reference else None
        with self._store.writing() as connection:
            set_model(connection, task, chosen=chosen)

    def _task(self, task: str) -> TaskModels:
        found = next((each for each in self.tasks() if each.task == task), None)
        if found is None:
            raise InvalidOptionError("The store has nothing of that task.")
        return found

    def _labels(self, model: str, used: list[str]) -> list[str]:
        with suppress(EarscapeError):  # the store may come from a machine with other models
            manifest = self._registry.find(model).manifest
            if isinstance(manifest, ChainsawManifest):  # its first two are "right" and "wrong"
                every = dict.fromkeys([*manifest.label_names, *used])
                return list(every)[2:]
            return list(dict.fromkeys([*manifest.label_names, UNKNOWN, *used]))
        return used
