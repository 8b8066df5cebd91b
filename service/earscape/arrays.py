"""The array type that flows through every stage."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
