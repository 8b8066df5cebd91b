"""Where a network's weights start: in a trained model, or at random."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import keras

from earscape.errors import InvalidOptionError
from earscape.io.console import say
from earscape.models.manifest import Manifest
from earscape.models.model import KERAS_FILE, Model
from earscape.models.registry import Registry
from earscape_training.loop.fitting import Schedule
from earscape_training.loop.run import Run
from earscape_training.nn.heads import OPTIONAL_HEADS, load_network, with_heads
from earscape_training.nn.trunk import EachBlock

RANDOM = "random"

_TUNING_RATE = 3e-3
_TUNING_STEPS_A_MINUTE = 10
_FEWEST_TUNING_STEPS = 150
_MOST_TUNING_STEPS = 4000


@dataclass(frozen=True)
class Initialisation:
    """A run's starting point. The parent is None for random weights."""

    parent: Model | None
    fine_tunes: bool = False

    @classmethod
    def of(
        cls, run: Run, task: str, fits: Callable[[Manifest], bool], *, bundled_fits: bool = True
    ) -> "Initialisation":
        """Find the model that a run starts from.

        Args:
            run: Its `init` names the model. The default is the task's bundled one or, for a run on
                open licences, the bundled one that allows commercial use.
            task: The task of the new model.
            fits: Tells whether a model has the network that the run trains.
            bundled_fits: If False, the default is random weights.

        Raises:
            InvalidOptionError: The model has another network, no Keras file, or a licence that a
                run on open licences cannot take on.
        """
        if run.init == RANDOM or (run.init is None and not bundled_fits):
            return cls(None)
        registry = Registry(run.models if run.init else None)
        reference = run.init
        if run.open_licences and reference is None:
            reference = f"{task}-open"
            if all(entry.name != reference for entry in registry.entries):
                return cls(None)
        parent = registry.get(task, reference)
        title = f"{parent.name}:{parent.version}"
        advice = f"leave out --init, or give --init {RANDOM}"
        if not (fits(parent.manifest) and (parent.folder / KERAS_FILE).is_file()):
            raise InvalidOptionError(
                f"Training cannot start from {title}, which has another network or no "
                f"{KERAS_FILE}; {advice}."
            )
        if run.open_licences and not parent.manifest.licence.commercial_use:
            raise InvalidOptionError(
                f"--open-licences cannot start from {title}, which is not known to allow "
                f"commercial use; {advice}."
            )
        say(f"Starting from {title}.")
        return cls(parent, fine_tunes=not run.warm_start)

    @property
    def identity(self) -> str:
        """What tells this start from others."""
        return self.parent.manifest.sha256 if self.parent else RANDOM

    def schedule(self, run: Run, full: Schedule, audio_s: float) -> Schedule:
        """Return the architecture's `full` schedule or, to fine-tune, a shorter and slower one."""
        if not self.fine_tunes:
            return replace(full, steps=run.steps or full.steps)
        steps = max(_FEWEST_TUNING_STEPS, round(audio_s / 60 * _TUNING_STEPS_A_MINUTE))
        steps = run.steps or min(steps, _MOST_TUNING_STEPS)
        # The parent's logits are calibrated already, and a short run leaves their scale alone.
        return replace(full, steps=steps, peak_rate=_TUNING_RATE, temperature=1)

    def network(
        self,
        build: Callable[[], keras.Model],
        labels: Sequence[str],
        seed: int,
        *,
        unknown: bool = False,
        snr: bool = False,
    ) -> keras.Model:
        """Return a network for the labels, which keeps the parent's weights for those it had.

        Args:
            build: Makes the trunk, if there is no parent.
            labels: The new model's labels.
            seed: Seeds any new weights.
            unknown: Whether it gets the head `unknown`.
            snr: Whether it gets the head `snr_db`.
        """
        keras.utils.set_random_seed(seed)
        if self.parent is None:
            return with_heads(build(), len(labels), unknown=unknown, snr=snr)
        old = load_network(self.parent.folder / KERAS_FILE)
        _set_normalisation(old, trainable=not self.fine_tunes)
        network = with_heads(old, len(labels), unknown=unknown, snr=snr)
        kernel, bias = network.get_layer("logits").get_weights()
        old_kernel, old_bias = old.get_layer("logits").get_weights()
        # An adapted model's newest labels are in its correction, and not in its network.
        for column, name in enumerate(self.parent.manifest.label_names[: len(old_bias)]):
            if name in labels:
                kernel[:, labels.index(name)] = old_kernel[:, column]
                bias[labels.index(name)] = old_bias[column]
        network.get_layer("logits").set_weights([kernel, bias])
        for head in OPTIONAL_HEADS:
            if head in old.output and head in network.output:
                network.get_layer(head).set_weights(old.get_layer(head).get_weights())
        return network


def _set_normalisation(layer: keras.Layer, *, trainable: bool) -> None:
    """Freeze or free batch normalisation, which forgets other sounds within a few batches."""
    if isinstance(layer, keras.layers.BatchNormalization):
        layer.trainable = trainable
    elif isinstance(layer, keras.Model | EachBlock):
        for inner in layer.layers:
            _set_normalisation(inner, trainable=trainable)
