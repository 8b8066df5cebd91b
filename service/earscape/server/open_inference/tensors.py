"""The protocol's tensors, as audio going in and as a result coming out."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earscape.audio.source import Audio
from earscape.errors import InvalidOptionError
from earscape.tasks.results import UNKNOWN, Result

BYTES = "BYTES"
FP32 = "FP32"
INPUTS = {"audio": BYTES, "waveform": FP32}
OUTPUTS = {"scores": FP32, "label": BYTES, "result": BYTES}

_LENGTH_BYTES = 4  # before each element of a raw BYTES tensor


class Output(NamedTuple):
    """An output tensor of one dimension."""

    name: str
    values: Sequence[float] | Sequence[str]

    @property
    def description(self) -> dict[str, object]:
        """The fields that describe it, which are the same over REST and gRPC."""
        return {"name": self.name, "datatype": OUTPUTS[self.name], "shape": [len(self.values)]}

    def raw(self) -> bytes:
        """Return it in the binary form."""
        if OUTPUTS[self.name] == FP32:
            return np.array(self.values, "<f4").tobytes()
        texts = (str(value).encode() for value in self.values)
        return b"".join(len(text).to_bytes(_LENGTH_BYTES, "little") + text for text in texts)


def check_input(name: str, datatype: str) -> None:
    """Refuse a tensor that is not one of `INPUTS`."""
    if INPUTS.get(name) != datatype:
        raise InvalidOptionError(
            "The input must be `audio` (BYTES, a file) or `waveform` (FP32), "
            f"not {name[:60]!r} ({datatype[:20]})."
        )


def file_in(raw: bytes) -> bytes:
    """Return the one element of a raw BYTES tensor."""
    if int.from_bytes(raw[:_LENGTH_BYTES], "little") != len(raw) - _LENGTH_BYTES:
        raise one_file_only()
    return raw[_LENGTH_BYTES:]


def one_file_only() -> InvalidOptionError:
    """Return the refusal for a batch, or for a malformed `audio`."""
    return InvalidOptionError(
        "`audio` must hold one file: in binary after its length in 4 bytes, or in JSON as base64."
    )


def waveform_in(values: object, shape: Sequence[int]) -> Audio:
    """Return samples from raw bytes or from numbers.

    Args:
        values: Little-endian floats, or a sequence of numbers that may be nested.
        shape: (samples), (1, samples) or (samples, channels).
    """
    try:
        if isinstance(values, bytes):
            samples = np.frombuffer(values, "<f4")
        else:
            with np.errstate(over="ignore"):  # infinity is refused further on, by name
                samples = np.array(values, "f4")
        if samples.size != math.prod(shape):
            raise ValueError(shape)
        samples = samples.reshape(shape)
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidOptionError(
            "`waveform` must hold as many floats as its shape says."
        ) from error
    is_batch_of_one = samples.ndim > 1 and len(samples) == 1
    return samples[0] if is_batch_of_one else samples


def outputs_of(result: Result, labels: Sequence[str], names: Sequence[str]) -> list[Output]:
    """Return the named outputs of a result, given its model's labels."""
    label, scores = _one_answer(result, labels)
    small = {"scores": Output("scores", scores), "label": Output("label", [label])}
    return [small.get(name) or Output(name, [result.model_dump_json()]) for name in names]


def _one_answer(result: Result, labels: Sequence[str]) -> tuple[str, list[float]]:
    """Return the task's answer for a clip, or else each label's share of the time."""
    seconds: dict[str, float] = defaultdict(float)
    for stretch in result.stretches():
        if stretch.label:
            seconds[stretch.label] += stretch.end_s - stretch.start_s
    heard_s = sum(seconds.values())
    try:
        answer, scores = result.clip_score(labels, (-math.inf, math.inf))
        label = labels[answer]
    except NotImplementedError:
        scores = [seconds[label] / (heard_s or 1) for label in labels]
        label = max(labels, key=seconds.__getitem__) if heard_s else UNKNOWN
    return UNKNOWN if seconds[UNKNOWN] > heard_s / 2 else label, list(scores)
