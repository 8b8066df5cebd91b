"""Where a network's weights start: in a trained model, or at random."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

import keras

from earscape.errors import InvalidOptionError
from earscape.features.kinds import Features
from earscape.io.console import say
from earscape.models.model import KERAS_FILE, Model
from earscape.models.registry import Registry
from earscape_training.loop.fitting import Schedule
from earscape_training.loop.run import Run
from earscape_training.nn.heads import load_network, with_heads

RANDOM = "random"

_TUNING_RATE = 3e-3
_TUNING_STEPS_A_MINUTE, _FEWEST_TUNING_STEPS, _MOST_TUNING_STEPS = 10, 150, 4000


@dataclass(frozen=True)
class Initialisation:
    """A run's starting point. The parent is None for random weights."""

    parent: Model | None

    @classmethod
    def of(cls, run: Run, task: str, fitting: Collection[Features]) -> "Initialisation":
        """Choose the bundled model unless told otherwise. It must take one of `fitting`."""
        if run.init == RANDOM or (run.init is None and not fitting):
            return cls(None)
        parent = Registry(run.models if run.init else None).get(task, run.init)
        if parent.manifest.features not in fitting or not (parent.folder / KERAS_FILE).is_file():
            raise InvalidOptionError(
                f"Training cannot start from {parent.name}:{parent.version}, which has another "
                f"network or no {KERAS_FILE}; leave out --init, or give --init {RANDOM}."
            )
        say(f"Starting from {parent.name}:{parent.version}.")
        return cls(parent)

    @property
    def identity(self) -> str:
        """What tells this start from others."""
        return self.parent.manifest.sha256 if self.parent else RANDOM

    def schedule(self, run: Run, from_random: Schedule, audio_s: float) -> Schedule:
        """Return the trainer's own schedule, or a gentler one that grows with the audio."""
        if self.parent is None:
            return replace(from_random, steps=run.steps or from_random.steps)
        steps = max(_FEWEST_TUNING_STEPS, round(audio_s / 60 * _TUNING_STEPS_A_MINUTE))
        return Schedule(run.steps or min(steps, _MOST_TUNING_STEPS), _TUNING_RATE)

    def network(
        self, build: Callable[[], keras.Model], labels: Sequence[str], seed: int, *, unknown: bool
    ) -> keras.Model:
        """Return a network for the labels, which keeps what the parent knew about any of them."""
        keras.utils.set_random_seed(seed)
        if self.parent is None:
            return with_heads(build(), len(labels), unknown=unknown)
        old = load_network(self.parent.folder / KERAS_FILE)
        _keep_statistics(old)
        network = with_heads(old, len(labels), unknown=unknown)
        kernel, bias = network.get_layer("logits").get_weights()
        old_kernel, old_bias = old.get_layer("logits").get_weights()
        for column, name in enumerate(self.parent.manifest.label_names):
            if name in labels:
                kernel[:, labels.index(name)] = old_kernel[:, column]
                bias[labels.index(name)] = old_bias[column]
        network.get_layer("logits").set_weights([kernel, bias])
        if unknown and "unknown" in old.output:
            network.get_layer("unknown").set_weights(old.get_layer("unknown").get_weights())
        return network


def _keep_statistics(layer: keras.Layer) -> None:
    """Freeze batch normalisation, which would forget other sounds within a few batches."""
    if isinstance(layer, keras.layers.BatchNormalization):
        layer.trainable = False
    for inner in getattr(layer, "layers", ()):
        _keep_statistics(inner)
