"""What every worker is told about a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from earscape.batch.jobs import Job
from earscape.batch.sources import Source
from earscape.batch.zones import Clock
from earscape.engine import Engine
from earscape.errors import EarscapeError, ModelDamagedError
from earscape.models.model import Model
from earscape.settings import Settings
from earscape.tasks import AnyTask
from earscape.tasks.options import Options

_ENGINES: list[Engine] = []


@dataclass(frozen=True)
class Plan:
    """What to do with every file.

    Attributes:
        task: The task.
        options: The task's, with a model that has a version.
        model_sha256: What that model must be on every worker.
        settings: For the workers' engines.
        clock: What the flags say about all recorders' clocks.
        means: Each source's mean features, for a model that subtracts them.
        columns: Those that only some runs have, such as `start_time` and `group`.
        as_json: Whether to give each result as a line of JSON, rather than as rows.
        keeps_results: Whether to hand back each whole result too.
        clips: The folder for each event's sound.
    """

    task: AnyTask
    options: Options
    model_sha256: str
    settings: Settings
    clock: Clock = field(default_factory=Clock)
    means: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    columns: frozenset[str] = frozenset()
    as_json: bool = False
    keeps_results: bool = False
    clips: Path | None = None

    @classmethod
    def of(cls, task: AnyTask, options: Options, settings: Settings, clock: Clock) -> "Plan":
        """Fix the model's version, so that all files get the same one.

        Raises:
            EarscapeError: There is no such model for the task.
        """
        # They may go to a cluster, which has another working folder, and no use for the keys.
        models = settings.models and settings.models.absolute()
        settings = settings.model_copy(update={"models": models, "api_keys": ()})
        model = _engine_for(settings).registry.get(task.model_task, options.model)
        options = options.model_copy(update={"model": model.reference})
        return cls(task, options, model.manifest.sha256, settings, clock)

    @property
    def engine(self) -> Engine:
        """This process's engine."""
        return _engine_for(self.settings)

    def model(self) -> Model:
        """Return this process's copy of the model.

        Raises:
            ModelDamagedError: It has none.
        """
        if model := self._same_model():
            return model
        self.engine.registry.refresh()  # a cluster's worker outlives many runs
        if model := self._same_model():
            return model
        raise ModelDamagedError(f"A worker lacks the {self.options.model} of this command.")

    def options_for(self, job: Job) -> Options:
        """Return the options with a file's own start, and its source's mean if there is one."""
        update: dict[str, object] = {"start_time": job.start}
        if job.source.name in self.means:
            update["participant_mean"] = self.means[job.source.name]
        return self.options.model_copy(update=update)

    def clock_of(self, source: Source) -> Clock:
        """Return what is known about one source's clock."""
        return Clock(source.zone or self.clock.set_to, self.clock.shown_in, source.clock_error_s)

    def _same_model(self) -> Model | None:
        try:
            model = self.engine.registry.find(self.options.model or "")
        except EarscapeError:
            return None
        return model if model.manifest.sha256 == self.model_sha256 else None


def _engine_for(settings: Settings) -> Engine:
    """Return one engine for each settings, which cannot be hashed. A process seldom has two."""
    engine = next((e for e in _ENGINES if e.settings is settings or e.settings == settings), None)
    if engine is None:
        engine = Engine(settings)
        _ENGINES.append(engine)
    return engine
