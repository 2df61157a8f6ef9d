"""A feature in the form that the compiled pipeline calls."""

from typing import Any, Protocol

import numpy as np
from numba.extending import overload

from brfkit.kernels.jit import PIECE_OPTIONS
from brfkit.support.arrays import Array, Bytes


class FeatureKernel(Protocol):
    """A NamedTuple of numbers, whose methods are in numba's subset of Python and do not allocate.

    A feature with gains also has `gains(image, cell, height, width, gains, scratch)`. It fills the
    top left of float32 `gains` with a value for each window of height x width pixels.
    """

    def scratch_bytes(self, channels: int, height: int, width: int, cell: int) -> int:
        """The memory that the other methods need for an image of this shape."""

    def planes(self, image: Bytes, cell: int, planes: Array, scratch: Bytes) -> None:
        """Fill `planes` with exactly what `Feature.planes` gives."""


def scratch_for(kernel: FeatureKernel, image: Bytes, cell: int) -> Bytes:
    """New memory with which Python can call a kernel's methods."""
    channels, height, width = image.shape
    return np.empty(kernel.scratch_bytes(channels, height, width, cell), np.uint8)


def feature_scratch_bytes(self: Any, channels: int, height: int, width: int, cell: int) -> Any:
    return self.scratch_bytes(channels, height, width, cell)


def fill_planes(self: Any, image: Bytes, cell: int, planes: Array, scratch: Bytes) -> None:
    self.planes(image, cell, planes, scratch)


def fill_gains(
    self: Any, image: Bytes, cell: int, height: int, width: int, gains: Array, scratch: Bytes
) -> None:
    self.gains(image, cell, height, width, gains, scratch)


def _call_method(function: Any, name: str, missing: Any = None) -> None:
    """Teach numba that `function` calls its first argument's method `name`, or else `missing`.

    Numba cannot call the methods of a NamedTuple itself.
    """

    def method_of(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, missing)

    overload(function, {"_nrt": False} | PIECE_OPTIONS, strict=False)(method_of)


_call_method(feature_scratch_bytes, "scratch_bytes")
_call_method(fill_planes, "planes")
_call_method(fill_gains, "gains", lambda self, image, cell, height, width, gains, scratch: None)
