"""What the chainsaw detectors are asked to learn."""

from keras import KerasTensor, ops

# A saw's recording has stretches with no saw to hear, and distance hides some more.
_UNHEARD = 0.04


def saw_loss(indices: KerasTensor, logits: KerasTensor) -> KerasTensor:
    """Return a cross-entropy that lets a few examples labelled as saws sound like none."""
    saw, other = ops.unstack(ops.log_softmax(logits), 2, axis=-1)
    return -ops.where(indices == 0, ops.log(ops.exp(saw) + _UNHEARD * ops.exp(other)), other)
