"""Running a float network forwards and backwards on a fixed number of samples."""

from typing import NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined
from brfkit.kernels.products import WORD_LANES
from brfkit.kernels.simd import load, maximum, splat, store, where
from brfkit.kernels.workspace import aligned_copy
from brfkit.support.arrays import Array, Bytes
from brfkit.training.networks.float_network import CODE_CENTRE, CODE_UNIT, FloatLayer, FloatNetwork
from brfkit.training.networks.products import Factor, Matrix, add_product, refreshed


class Weights:
    """A network's weights as the factors of its products, which all its passes share."""

    def __init__(self, network: FloatNetwork) -> None:
        self.network = network
        self._matrices = [_as_matrix(layer.weights) for layer in network.layers]
        self._transposed = [aligned_copy(matrix.T) for matrix in self._matrices]
        self.forwards, self.backwards = (
            [Factor.of(Matrix.of(matrix).transposed(), matrix.shape[1]) for matrix in matrices]
            for matrices in (self._matrices, self._transposed)
        )
        for depth in range(len(network.layers)):
            self.refresh(depth)

    def refresh(self, depth: int) -> None:
        """Call this when a layer's weights have changed."""
        self._transposed[depth][...] = self._matrices[depth].T
        refreshed(self.forwards[depth])
        refreshed(self.backwards[depth])


class _Operands(NamedTuple):
    """The matrices of one layer, over its input and output maps and their gradients.

    squares: a row for each output place, with the input under it. incoming: the outputs' gradients.
    """

    outputs: Matrix
    incoming: Matrix
    square_gradients: Matrix
    squares_by_channel: Factor
    incoming_by_channel: Factor
    squares_by_sample: Factor
    incoming_by_sample: Factor

    @classmethod
    def of(cls, layer: FloatLayer, maps: list[Array], gradients: list[Array]) -> _Operands:
        side = layer.side_after(maps[0].shape[1] - 2 * layer.padding)
        squares, incoming = _squares(maps[0], layer), _inside(gradients[1], side)
        return cls(
            _inside(maps[1], side),
            incoming,
            _squares(gradients[0], layer),
            Factor.of(squares, 1),
            Factor.of(incoming, 1),
            Factor.of(squares.transposed(), maps[0].size // 2),
            Factor.of(incoming.transposed(), maps[1].size // 2),
        )


class Pass:
    """The maps and gradients of `count` samples, a multiple of 4. Each thread has its own.

    maps: the input and each layer's output, (count, side, side, channels) with the zeros that the
        next layer needs around them.
    """

    def __init__(self, weights: Weights, count: int) -> None:
        self._weights, self._network = weights, (network := weights.network)
        layers, dtype = network.layers, network.centre.dtype
        paddings = [*(layer.padding for layer in layers), 0]
        channels = [len(network.centre), *(layer.bias.shape[1] for layer in layers)]
        self.maps = [
            aligned_copy(np.zeros((count, side + 2 * padding, side + 2 * padding, depth), dtype))
            for side, padding, depth in zip(network.sides, paddings, channels, strict=True)
        ]
        # The integer layers pad with the byte 0.
        self.maps[0][...] = -network.centre / network.spread
        self._map_gradients = list(map(aligned_copy, self.maps))
        self._operands = [
            _Operands.of(layer, self.maps[depth:], self._map_gradients[depth:])
            for depth, layer in enumerate(layers)
        ]
        self._codes = np.ones((count, 3), dtype)

    def forward(self, inputs: Bytes, codes: Array) -> Array:
        """(count, outputs), from (count, side, side, channels) bytes and (count, 2) size codes."""
        network = self._network
        self._codes[:, 1:] = (codes - CODE_CENTRE) / CODE_UNIT
        centre, factor = (
            np.tile(row, network.side) for row in (network.centre, 1 / network.spread)
        )
        lines = self.maps[0].reshape(*self.maps[0].shape[:2], -1)
        _normalise(inputs.reshape(len(inputs), network.side, -1), centre, factor, lines)
        for depth, (layer, own) in enumerate(zip(network.layers, self._operands, strict=True)):
            is_dense = len(own.outputs.rows) == len(inputs)
            biases = self._codes @ layer.bias if is_dense else layer.bias[:1]
            is_hidden = depth + 1 < len(network.layers)
            weights = self._weights.forwards[depth]
            _forward(own.squares_by_channel, weights, biases, is_hidden, own.outputs)
        return self.maps[-1][:, 0, 0, : network.outputs]

    def backward(self, output_gradients: Array, gradients: list[Array], frozen: int = 0) -> None:
        """After `forward`, fill the gradients of `network.parameters`, summed over the samples.

        frozen: how many of the first layers to leave out.
        """
        self._map_gradients[-1][...] = 0
        self._map_gradients[-1][:, 0, 0, : self._network.outputs] = output_gradients
        for depth in reversed(range(frozen, len(self._network.layers))):
            weights, bias = gradients[2 * depth : 2 * depth + 2]
            own, backwards = self._operands[depth], self._weights.backwards[depth]
            is_hidden, by_weight = depth + 1 < len(self._operands), Matrix.of(_as_matrix(weights))
            bias[...] = 0
            _backward(own, backwards, depth > frozen, is_hidden, by_weight, bias[0])
            if len(own.outputs.rows) == len(self._codes):
                bias[...] = self._codes.T @ self._map_gradients[depth + 1][:, 0, 0]


def _as_matrix(weights: Array) -> Array:
    return weights.reshape(-1, weights.shape[3])


def _squares(maps: Array, layer: FloatLayer) -> Matrix:
    """A row for each of the layer's outputs, which holds the square of input under it."""
    places = np.arange(maps.size).reshape(maps.shape)
    last = maps.shape[1] - layer.kernel + 1
    corners = places[:, : last : layer.stride, : last : layer.stride, 0]
    return Matrix(
        maps.reshape(-1), corners.flatten(), places[0, : layer.kernel, : layer.kernel].flatten()
    )


def _inside(maps: Array, side: int) -> Matrix:
    """A row for each of the side x side places within the padding."""
    inner = slice((maps.shape[1] - side) // 2, (maps.shape[1] + side) // 2)
    places = np.arange(maps.size).reshape(maps.shape)[:, inner, inner, 0]
    return Matrix(maps.reshape(-1), places.flatten(), np.arange(maps.shape[3]))


@bare_kernel
def _normalise(inputs: Bytes, centre: Array, factor: Array, lines: Array) -> None:
    top, left = (lines.shape[1] - inputs.shape[1]) // 2, (lines.shape[2] - inputs.shape[2]) // 2
    for sample in range(len(inputs)):
        for row in range(inputs.shape[1]):
            source, target = inputs[sample, row], lines[sample, top + row, left:]
            for place in range(len(source)):
                target[place] = (source[place] - centre[place]) * factor[place]


@bare_kernel
def _forward(
    squares: Factor, weights: Factor, biases: Array, is_hidden: bool, outputs: Matrix
) -> None:
    """One layer, in one call so that other threads have the GIL meanwhile.

    biases: a row for all the outputs' rows, or one for each.
    """
    values = outputs.values
    for index, row in enumerate(outputs.rows):
        bias = biases[min(index, len(biases) - 1)]
        for channel in range(0, len(bias), WORD_LANES):
            store(values, row + channel, load(bias, channel, WORD_LANES))
    add_product(refreshed(squares), weights, outputs)
    for row in outputs.rows[: is_hidden * len(outputs.rows)]:
        for place in range(row, row + len(outputs.columns), WORD_LANES):
            store(values, place, maximum(load(values, place, WORD_LANES), 0))


@bare_kernel
def _backward(
    own: _Operands,
    weights: Factor,
    passes_on: bool,
    is_hidden: bool,
    weight_gradients: Matrix,
    bias_gradients: Array,
) -> None:
    """One layer's gradients: of its parameters and, if it `passes_on`, of its input."""
    if is_hidden:
        _through_relu(own.incoming.values, own.outputs.values, own.outputs.rows, bias_gradients)
    _clear(weight_gradients.values)
    squares, incoming = refreshed(own.squares_by_sample), refreshed(own.incoming_by_sample)
    add_product(squares, incoming, weight_gradients)
    if passes_on:
        _clear(own.square_gradients.values)
        add_product(refreshed(own.incoming_by_channel), weights, own.square_gradients)


@inlined
def _clear(values: Array) -> None:
    for place in range(len(values)):
        values[place] = 0


@bare_kernel
def _through_relu(gradients: Array, outputs: Array, rows: Array, sums: Array) -> None:
    """Zero the gradients of outputs that the ReLU cut off, and sum each channel's."""
    zero = splat(sums.dtype.type(0), WORD_LANES)
    for row in rows:
        for channel in range(0, len(sums), WORD_LANES):
            passed = load(outputs, row + channel, WORD_LANES) > 0
            kept = where(passed, load(gradients, row + channel, WORD_LANES), zero)
            store(gradients, row + channel, kept)
            store(sums, channel, load(sums, channel, WORD_LANES) + kept)
