"""The integer layers in which every verifier's networks are stored and run.

Layers read and write square maps of (side, side, channels) whole numbers from 0 to 127. Map 0 is
the network's input, and layer n writes map n + 1. Seven bits let every processor's dot-product
instruction give the same sums, so that all runtimes make the same decisions.
"""

from typing import Any, Literal

import attrs
import numpy as np

from brfkit.errors import ModelError
from brfkit.parts.options import option
from brfkit.support.arrays import Array, frozen_copy

MAX_ACTIVATION = 127
MAX_CHANNELS = 4096
MAX_SIDE = 256

SIZE_STEPS = frozen_copy(2 ** (1 + np.arange(MAX_ACTIVATION) / 12))
"""A network is told a box's width and height as size codes. A length's code is the number of these
steps that it reaches: 12 for each doubling, from 2 px."""


@attrs.frozen(eq=False)
class Convolution:
    """Gives floor(clip(sum * scale + addend * addend_scale, 0, 127)), computed in float32.

    sum is bias + weights * inputs + size_weights * the size codes of the box's width and height.
    A dense layer is a convolution whose kernel covers its whole input. A network's last layer gives
    sum * scale as it is.

    weights: int8 (kernel, kernel, inputs, outputs). bias: int32 (outputs,).
    scales: float32 (outputs,). size_weights: int32 (2, outputs).
    """

    weights: Array = attrs.field(converter=frozen_copy)
    bias: Array = attrs.field(converter=frozen_copy)
    scales: Array = attrs.field(converter=frozen_copy)
    size_weights: Array = attrs.field(converter=frozen_copy)
    stride: int = option(1, "Places from one output to the next.", 1, MAX_SIDE)
    padding: int = option(0, "Zeros beyond each edge of the input.", 0, MAX_SIDE)
    source: int = option(-1, "The map to read. -1 is the latest.", -1, 1000)
    addend: int = option(-1, "A map to add, as in a residual block. -1 is none.", -1, 1000)
    addend_scale: float = option(0.0, "The factor on that map.", -1e6, 1e6)

    @size_weights.default
    def _no_size_weights(self) -> Array:
        return np.zeros((2, len(self.bias)), np.int32)

    def __attrs_post_init__(self) -> None:
        weights, outputs = self.weights, self.bias.size
        found: list[Any] = [(a.dtype, a.shape) for a in (self.bias, self.scales, self.size_weights)]
        if not (
            weights.dtype == np.int8
            and weights.ndim == 4
            and weights.size
            and weights.shape[0] == weights.shape[1]
            and weights.shape[3] == outputs <= MAX_CHANNELS
            and found
            == [(np.int32, (outputs,)), (np.float32, (outputs,)), (np.int32, (2, outputs))]
            and (np.abs(self.scales) < 1e6).all()
        ):
            raise ModelError("a convolution's arrays do not fit together")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), attrs.astuple(self, recurse=False)

    @property
    def kernel(self) -> int:
        return len(self.weights)


@attrs.frozen
class Pooling:
    """The greatest value of each square, or its mean rounded to the nearest whole number."""

    mode: Literal["max", "mean"] = option()
    kernel: int = option(2, "The side of the square.", 1, MAX_SIDE)
    stride: int = option(2, "Places from one output to the next.", 1, MAX_SIDE)
    padding: int = option(0, "Zeros beyond each edge of the input.", 0, MAX_SIDE)
    source: int = option(-1, "The map to read. -1 is the latest.", -1, 1000)


type Layer = Convolution | Pooling


def map_shapes(side: int, channels: int, layers: tuple[Layer, ...]) -> list[tuple[int, int]]:
    """The side and channels of each map, from the input's. Raises if the layers do not fit."""
    shapes = [(side, channels)]
    for layer in layers:
        side, channels = shapes[layer.source] if layer.source < len(shapes) else (0, 0)
        fits = side > 0 and layer.padding < layer.kernel <= side + 2 * layer.padding
        side = (side + 2 * layer.padding - layer.kernel) // layer.stride + 1
        if isinstance(layer, Convolution):
            fits &= layer.weights.shape[2] == channels
            channels = len(layer.bias)
            fits &= layer.addend < 0 or shapes[layer.addend :][:1] == [(side, channels)]
        if not fits or side > MAX_SIDE:
            raise ModelError(f"layer {len(shapes) - 1} of a network does not fit the map it reads")
        shapes.append((side, channels))
    return shapes
