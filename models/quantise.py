"""int8 storage for large matrices. What is stored is the model: nothing more exact is kept."""

import numpy as np
from numpy.typing import NDArray

from elek.models.labels import Floats


def quantise(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Integers, and for each row the scale that turns them back into the matrix."""
    scales = np.abs(matrix).max(axis=1).clip(min=1e-12) / 127
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales.astype(np.float32)
