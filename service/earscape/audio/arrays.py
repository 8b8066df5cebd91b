"""The array type that samples, features and scores travel in."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_T = TypeVar("_T", bound=np.generic)


def windows_of(values: NDArray[_T], size: int, hop: int) -> NDArray[_T]:
    """Return a view of each whole window of a vector.

    `sliding_window_view` does the same, but its checks take longer than a live window's FFT.
    """
    values = np.ascontiguousarray(values)
    step = values.itemsize
    count = max(0, (len(values) - size) // hop + 1)
    return np.ndarray((count, size), values.dtype, values, strides=(hop * step, step))
