"""A network's integer layers as a graph, on maps of uint8 (n, side, side, channels).

A convolution is one integer matrix product. Its sums are then exact in every runtime, which those
of the Conv operator, in floats and by an algorithm of the runtime's choice, need not be.
"""

import numpy as np

from brfkit.plugin import Convolution, Network, Pooling, Tensor, conventions


def run_layers(network: Network, inputs: Tensor, size_codes: Tensor) -> Tensor:
    """float32 (n, outputs). `size_codes`: int32 (n, 2), of each box's width and height."""
    maps, shapes = [inputs], network.shapes
    for depth, layer in enumerate(network.layers):
        source, (side, channels) = layer.source % len(maps), shapes[depth + 1]
        squares = _squares(maps[source], *shapes[source], layer, side)
        if isinstance(layer, Pooling):
            values = _pool(layer, squares)
        else:
            values = _convolve(layer, squares, side, size_codes)
            if depth + 1 == len(network.layers):
                break
            if layer.addend >= 0:
                addend = maps[layer.addend].reshape(-1, side * side, channels)
                values += addend.cast(np.float32) * layer.addend_scale
            values = values.clip(0, conventions.MAX_ACTIVATION).floor()
        maps.append(values.cast(np.uint8).reshape(-1, side, side, channels))
    return values.reshape(-1, shapes[-1][1])


def _squares(
    source: Tensor, side: int, channels: int, layer: Convolution | Pooling, output_side: int
) -> Tensor:
    """(n, output_side ** 2, kernel ** 2, channels): what each output reads."""
    if layer.padding:
        source = source.op("Pad", [0, layer.padding, layer.padding, 0] * 2)
    side += 2 * layer.padding
    if layer.kernel == side or layer.kernel == layer.stride == 1:
        return source.reshape(-1, output_side**2, layer.kernel**2, channels)
    starts, within = np.arange(output_side) * layer.stride, np.arange(layer.kernel)
    corners, offsets = ((steps[:, None] * side + steps).ravel() for steps in (starts, within))
    places = source.graph.constant(corners[:, None], np.int32) + offsets
    return source.reshape(-1, side * side, channels).take(places, axis=1)


def _convolve(layer: Convolution, squares: Tensor, side: int, size_codes: Tensor) -> Tensor:
    """float32 (n, side ** 2, outputs): the sums times the scales."""
    weights = layer.weights.reshape(-1, len(layer.bias))
    rows = squares.reshape(-1, side * side, len(weights))
    sums = rows.op("MatMulInteger", weights, dtype=np.int32)
    bias = sums.like(layer.bias)
    if layer.size_weights.any():
        bias += size_codes.op("MatMul", layer.size_weights).op("Unsqueeze", [1])
    return (sums + bias).cast(np.float32) * layer.scales


def _pool(layer: Pooling, squares: Tensor) -> Tensor:
    values, area = squares.cast(np.float32), layer.kernel**2
    if layer.mode == "max":
        return values.op("ReduceMax", [2], keepdims=0)
    return ((values.op("ReduceSum", [2], keepdims=0) + area // 2) / area).floor()
