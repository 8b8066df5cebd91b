"""The task and model that a watcher runs, which the review page can change while it does."""

import logging

from earscape.errors import EarscapeError, InvalidOptionError
from earscape.models.manifest import ChainsawManifest
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.models.scored import PipelineConfig
from earscape.monitor.finders import EventFinder, Finder, SceneFinder
from earscape.monitor.history import AudioHistory
from earscape.monitor.store import Store
from earscape.monitor.store.models import chosen_model, note_given_model, set_model
from earscape.tasks import AnyTask
from earscape.tasks.base import Resumption
from earscape.tasks.chainsaw import ChainsawOptions
from earscape.tasks.options import Options

_log = logging.getLogger(__name__)


class ActiveModel:
    """Holds the model in use. Threads read `scoring`, and one calls `refresh`.

    Args:
        task: What to listen for. It must have a live form.
        options: The task's live options.
        registry: Where models are.
        store: Where the review page leaves its choice.

    Raises:
        EarscapeError: The model is missing, damaged or unfit for live audio.
    """

    def __init__(self, task: AnyTask, options: Options, registry: Registry, store: Store) -> None:
        self.task = task
        self.options = options
        self._registry = registry
        self._store = store
        self._chosen: str | None = None
        self._use(options.model)
        with store.writing() as connection:
            note_given_model(connection, task.model_task, options.model)
        self.refresh()

    def refresh(self) -> None:
        """Change to the model that was chosen on the review page, if that is new and valid."""
        with self._store.reading() as connection:
            chosen = chosen_model(connection, self.task.model_task)
        if chosen == self._chosen:
            return
        self._chosen = chosen
        self._registry.refresh()
        try:
            self._use(chosen or self.options.model)
        except EarscapeError as error:
            _log.error("%s Going on with %s.", error, self.scoring.model.reference)

    def finder(self, model: Model) -> Finder:
        """Return the finder of one stream."""
        if isinstance(self.options, ChainsawOptions):
            return EventFinder(model.manifest_as(ChainsawManifest), self.options.threshold)
        if self.task.live is None:
            raise InvalidOptionError(f"The {self.task.name} task cannot follow a source.")
        return SceneFinder(self.task.live.decider(model.manifest, self.options, Resumption()))

    def _use(self, reference: str | None) -> None:
        model = self._registry.get(self.task.model_task, reference)
        AudioHistory(model, self.options)  # which refuses a model that takes no audio
        self.scoring: PipelineConfig = self.task.pipeline(model, self.options, self._registry)
        with self._store.writing() as connection:
            set_model(connection, self.task.model_task, in_use=model.reference)
        _log.info("Listening with %s.", model.reference)
