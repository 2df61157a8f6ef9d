"""Box regression: moving each edge of a surviving window's box towards the object's edge."""

from typing import Any

import attrs
import numpy as np

from brfkit.errors import ModelError
from brfkit.support.arrays import Array, frozen_copy

MOST_SHIFT = 0.3
"""The furthest that an edge moves, in sides of the box. Opposite edges can then never cross."""


@attrs.frozen(eq=False)
class BoxRegression:
    """Shifts of x1, y1, x2 and y2, in sides of the window's box, that are linear in some probes.

    probes: int16 (count, terms, 4), as in `Split`.
    coefficients: float32 (count + 1, 4). The last row is the constant.
    """

    probes: Array = attrs.field(converter=frozen_copy)
    coefficients: Array = attrs.field(converter=frozen_copy)

    def __attrs_post_init__(self) -> None:
        probes, coefficients = self.probes, self.coefficients
        if not (
            probes.dtype == np.int16
            and probes.shape[2:] == (4,)
            and probes.size
            and coefficients.dtype == np.float32
            and coefficients.shape == (len(probes) + 1, 4)
            and np.isfinite(coefficients).all()
        ):
            raise ModelError("a box regression's arrays do not fit together")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.probes, self.coefficients)
