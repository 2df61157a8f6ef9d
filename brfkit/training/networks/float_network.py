"""A network while it is trained: convolutions in floats, with a ReLU after all but the last."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from brfkit.errors import PluginError
from brfkit.kernels.workspace import aligned_copy
from brfkit.model.layers import MAX_ACTIVATION
from brfkit.support.arrays import Array, Bytes, Rng
from brfkit.training.networks.products import COLUMN_GROUP, ROW_GROUP

CODE_CENTRE, CODE_UNIT = MAX_ACTIVATION / 2, 24.0
"""A network sees a size code c as (c - CODE_CENTRE) / CODE_UNIT."""

_LEAST_SPREAD = 4.0
"""An input channel that hardly varies in training is not magnified beyond this."""


class Block(NamedTuple):
    """A convolution to train, and its ReLU. With no `kernel` it is a dense layer.

    channels: a multiple of 32.
    """

    channels: int
    kernel: int | None = None
    stride: int = 1
    padding: int = 0


@attrs.frozen(eq=False)
class FloatLayer:
    """weights: (kernel, kernel, inputs, outputs). bias: (3, outputs), with two rows that weigh the
    box's size codes. Only layers whose output is a single place use those."""

    weights: Array
    bias: Array
    stride: int = 1
    padding: int = 0

    @property
    def kernel(self) -> int:
        return len(self.weights)

    def side_after(self, side: int) -> int:
        return (side + 2 * self.padding - self.kernel) // self.stride + 1


@attrs.frozen(eq=False)
class FloatNetwork:
    """Its input is (side, side, channels) bytes, each less its channel's `centre`, over `spread`.

    outputs: how many of the last layer's are used. The rest fill up its group of columns.
    """

    side: int
    centre: Array
    spread: Array
    layers: tuple[FloatLayer, ...]
    outputs: int

    @classmethod
    def random(
        cls, inputs: Bytes, used: int, blocks: Sequence[Block], outputs: int, rng: Rng
    ) -> FloatNetwork:
        """He's initialisation, for inputs like these. See `input_statistics`."""
        _, side, _, channels = inputs.shape
        layers = []
        for block in [*blocks, Block(outputs + -outputs % COLUMN_GROUP)]:
            kernel = block.kernel or side
            if (
                block.channels % COLUMN_GROUP
                or channels % ROW_GROUP
                or kernel > side + 2 * block.padding
            ):
                raise PluginError(
                    f"{block} does not suit its input of {side} x {side}. Its kernel must fit, and "
                    f"its channels must be a multiple of {COLUMN_GROUP}."
                )
            weights = rng.standard_normal((kernel, kernel, channels, block.channels), np.float32)
            weights *= np.float32(np.sqrt(2 / (kernel * kernel * channels)))
            bias = np.zeros((3, block.channels), np.float32)
            layers.append(FloatLayer(aligned_copy(weights), bias, block.stride, block.padding))
            side, channels = layers[-1].side_after(side), block.channels
        layers[-1].weights[...] *= 0.1
        return cls(inputs.shape[1], *input_statistics(inputs, used), tuple(layers), outputs)

    @property
    def parameters(self) -> list[Array]:
        return [array for layer in self.layers for array in (layer.weights, layer.bias)]

    @property
    def sides(self) -> list[int]:
        """Of the input, and of each layer's output."""
        sides = [self.side]
        for layer in self.layers:
            sides.append(layer.side_after(sides[-1]))
        return sides


def input_statistics(inputs: Bytes, used: int) -> tuple[Array, Array]:
    """The centre and spread of each channel of (n, side, side, channels) bytes.

    Channels after the first `used` are padding. An infinite spread hides them from the network.
    """
    values = inputs.reshape(-1, inputs.shape[3])
    spread = np.maximum(values.std(axis=0), _LEAST_SPREAD).astype(np.float32)
    spread[used:] = np.inf
    return values.mean(axis=0).astype(np.float32), spread
