"""Array type names, and the read-only copies that keep shared objects immutable."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

type Array = NDArray[Any]
type Bytes = NDArray[np.uint8]
type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]
Rng = np.random.Generator


def frozen_copy(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def record_type(**fields: str) -> np.dtype[Any]:
    """A dtype whose fields read as attributes, in Python as in kernels.

    Each keyword is a NumPy type code, and its value the names of such fields: f8="x y".
    """
    named = [(name, code) for code, names in fields.items() for name in names.split()]
    return np.dtype((np.record, np.dtype(named, align=True)))
