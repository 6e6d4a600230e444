"""Names for the arrays that pass between the parts. Indices are always item ids."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]


def resized(values: NDArray[Any], length: int, fill: float) -> NDArray[Any]:
    """A copy of a by-item array, cut or filled out to `length` items."""
    result = np.full(length, fill, values.dtype)
    result[: len(values)] = values[:length]
    return result
