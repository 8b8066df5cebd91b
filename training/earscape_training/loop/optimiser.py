"""The optimisers, each on one cycle of its rate."""

from typing import Any

import keras
from keras import ops


def one_cycle(steps: int, peak: float, *, muon: bool) -> keras.Optimizer:
    """Return Muon or AdamW, with a rate that rises to `peak` and falls along a cosine."""
    rise = max(1, steps // 20)
    rate = keras.optimizers.schedules.CosineDecay(
        peak / 25, max(1, steps - rise), 0.003, warmup_target=peak, warmup_steps=rise
    )
    shared = {"weight_decay": 0.05, "global_clipnorm": 2.0}
    if muon:
        optimizer = KernelMuon(rate, adam_beta_2=0.99, momentum=0.9, ns_steps=4, **shared)
    else:
        optimizer = keras.optimizers.AdamW(rate, beta_2=0.99, **shared)
    optimizer.exclude_from_weight_decay(var_names=["bias", "beta", "gamma"])
    return optimizer


class KernelMuon(keras.optimizers.Muon):  # type: ignore[misc]
    """Muon for convolutions too, which Keras leaves to AdamW: each is a matrix to its outputs."""

    def _should_use_adamw(self, variable: Any) -> bool:
        return len(variable.shape) < 2 or variable.shape[-1] < 16

    def zeropower_via_newtonschulz5(self, x: Any, steps: int) -> Any:
        """Return the nearest orthogonal update."""
        matrix = super().zeropower_via_newtonschulz5(ops.reshape(x, (-1, x.shape[-1])), steps)
        return ops.reshape(super().lr_adjust(matrix), x.shape)

    def lr_adjust(self, x: Any) -> Any:
        """Return the update as it is: it was scaled while it was a matrix."""
        return x
