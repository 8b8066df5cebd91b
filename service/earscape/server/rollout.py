"""Which version of a model answers a call, and which one shadows it."""

import random
from collections.abc import Mapping
from contextlib import suppress

from earscape.errors import EarscapeError
from earscape.models.model import Model
from earscape.models.registry import Registry
from earscape.settings import Settings
from earscape.streaming.config import ListenConfig
from earscape.tasks import TASKS, AnyTask
from earscape.tasks.results import Result

_COMPARED_MOMENTS = 200


class Rollout:
    """Applies `canary` and `shadow` to the calls that name no version."""

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self._registry = registry
        self._settings = settings

    def choose(self, task: AnyTask, asked: str | None) -> Model:
        """Return the model that answers.

        Raises:
            EarscapeError: The model is missing, damaged or for another task.
        """
        model = self._registry.get(task.model_task, asked)
        return self._draw(self._settings.canary, model, asked) or model

    def choose_shadow(self, model: Model, asked: str | None) -> Model | None:
        """Return a model to compare with the one that answers, if this call is drawn for that."""
        return self._draw(self._settings.shadow, model, asked)

    def choose_for_stream(self, config: ListenConfig) -> Model:
        """Like `choose`, but a stream that resumes gets a version that has its last label."""
        task = TASKS[config.task]
        if config.last_label is None:
            return self.choose(task, config.model)
        model = self._registry.get(task.model_task, config.model)
        versions = [entry.loaded for entry in self._registry.matching(config.model or model.name)]
        valid = [version for version in (model, *versions) if isinstance(version, Model)]
        return next((m for m in valid if config.last_label in m.manifest.label_names), model)

    def is_candidate(self, model: Model) -> bool:
        """Return whether a model is a canary or a shadow."""
        return model.reference in self._settings.canary or model.reference in self._settings.shadow

    def faults(self) -> list[str]:
        """Say which canaries and shadows cannot be used."""
        faults = []
        for candidate in (*self._settings.canary, *self._settings.shadow):
            try:
                self._registry.find(candidate)
            except EarscapeError as error:
                faults.append(f"The candidate {candidate} gets no traffic. {error}")
        return faults

    def _draw(self, shares: Mapping[str, float], model: Model, asked: str | None) -> Model | None:
        if asked and ":" in asked:
            return None
        for candidate, share in shares.items():
            is_rival = candidate.startswith(f"{model.name}:") and candidate != model.reference
            if is_rival and random.random() < share:  # noqa: S311
                with suppress(EarscapeError):  # it is logged, and must fail no call
                    return self._registry.get(model.manifest.task, candidate)
        return None


def agreement(task: AnyTask, one: Result, other: Result) -> float:
    """Return the share of a recording that two results label alike.

    Events are rare, so for them it is 1 or 0: whether both found one, or neither did.
    """
    if task.finds_events:
        return float(bool(one.stretches()) == bool(other.stretches()))
    pairs = zip(_labels_over_time(one), _labels_over_time(other), strict=True)
    return sum(ours == theirs for ours, theirs in pairs) / _COMPARED_MOMENTS


def _labels_over_time(result: Result) -> list[str | None]:
    stretches = result.stretches()
    labels: list[str | None] = [None] * _COMPARED_MOMENTS
    if stretches:
        start_s = stretches[0].start_s
        step_s = (stretches[-1].end_s - start_s) / _COMPARED_MOMENTS or 1
        for stretch in stretches:
            first = round((stretch.start_s - start_s) / step_s)
            for moment in range(first, round((stretch.end_s - start_s) / step_s)):
                labels[min(moment, _COMPARED_MOMENTS - 1)] = stretch.label
    return labels
