"""Running a network's integer layers on a few candidates at once.

`maps` holds each candidate's maps as (side, side, channels), `pitch` bytes after the one before.
"""

from typing import Any

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined
from brfkit.kernels.products import WORD_LANES, dot_add
from brfkit.kernels.simd import (
    BYTE_LANES,
    convert,
    load,
    load_clipped,
    maximum,
    minimum,
    splat,
    store,
    store_clipped,
)
from brfkit.kernels.workspace import flat, take
from brfkit.model.layers import MAX_ACTIVATION
from brfkit.runtime.packed_networks import CONVOLUTION, MAX_POOLING, OUTPUT_GROUP, Networks
from brfkit.support.arrays import Array, Bytes

BATCH = 4
"""Candidates that share each load of weights. With two registers of outputs each, that is as many
sums as keep the processor's multipliers busy."""


@bare_kernel
def set_input(planes: Bytes, channels: int, maps: Bytes) -> None:
    """Lay (planes, side, side) at the start of `maps`, halved, and padded to `channels`."""
    count, side, _ = planes.shape
    source, area = flat(planes), side * side
    words, _ = take(maps, area * channels // 4, np.uint32)
    for first in range(0, channels, 4):
        # Planes past the last repeat it, and have no weight.
        one, two = source[first * area :], source[min(first + 1, count - 1) * area :]
        three, four = (
            source[min(first + 2, count - 1) * area :],
            source[min(first + 3, count - 1) * area :],
        )
        target, step = words[first // 4 :], np.uint64(channels // 4)
        for place in range(area):
            word = np.uint32(one[place] | two[place] << 8 | three[place] << 16 | four[place] << 24)
            target[np.uint64(place) * step] = word >> 1 & 0x7F7F7F7F


@inlined
def _reach(place: int, layer: Any) -> tuple[int, int, int]:
    """Along one axis: where an output's square starts, and the part of it that is in the input."""
    start = place * layer.stride - layer.padding
    return start, max(-start, 0), min(layer.kernel, layer.source_side - start)


@inlined
def _first_sums(biases: Array, channel: int, codes: Array) -> Any:
    sums = load(biases[0], channel, WORD_LANES) + load(biases[1], channel, WORD_LANES) * codes[0]
    return sums + load(biases[2], channel, WORD_LANES) * codes[1]


@inlined
def _activate(
    sums: Any, scales: Any, layer: Any, maps: Bytes, place: int, reals: Array, at: int
) -> None:
    values = convert(sums, np.float32) * scales
    if len(reals):
        store(reals, at, values)
        return
    if layer.addend >= 0:
        addends = convert(load(maps, layer.addend + place, WORD_LANES), np.int32)
        values += convert(addends, np.float32) * layer.addend_scale
    clipped = convert(minimum(maximum(values, 0), MAX_ACTIVATION), np.int32)
    store(maps, layer.target + place, convert(clipped, np.uint8))


@inlined
def _convolve(
    layer: Any, networks: Networks, codes: Array, maps: Bytes, pitch: int, reals: Array
) -> None:
    inputs, outputs, kernel = layer.source_channels, layer.channels, layer.kernel
    weights, biases = networks.weights, networks.biases
    for output in range(0, outputs, 2 * WORD_LANES):
        low, high = layer.first_channel + output, layer.first_channel + output + WORD_LANES
        group = (
            layer.first_weight + output // OUTPUT_GROUP * OUTPUT_GROUP * kernel * kernel * inputs
        )
        group += output % OUTPUT_GROUP * 4
        low_scales = load(networks.scales, low, WORD_LANES)
        high_scales = load(networks.scales, high, WORD_LANES)
        starts = (
            (_first_sums(biases, low, codes[0]), _first_sums(biases, high, codes[0])),
            (_first_sums(biases, low, codes[1]), _first_sums(biases, high, codes[1])),
            (_first_sums(biases, low, codes[2]), _first_sums(biases, high, codes[2])),
            (_first_sums(biases, low, codes[3]), _first_sums(biases, high, codes[3])),
        )
        for row in range(layer.side):
            top, first_y, last_y = _reach(row, layer)
            for column in range(layer.side):
                left, first_x, last_x = _reach(column, layer)
                (low0, high0), (low1, high1), (low2, high2), (low3, high3) = starts
                for y in range(first_y, last_y):
                    # One row of the square is one run of bytes, in the input and in the weights.
                    at = layer.source + ((top + y) * layer.source_side + left + first_x) * inputs
                    weight = group + (y * kernel + first_x) * inputs * OUTPUT_GROUP
                    for _ in range((last_x - first_x) * inputs // 4):
                        lows = load(weights, weight, BYTE_LANES)
                        highs = load(weights, weight + BYTE_LANES, BYTE_LANES)
                        low0, high0 = dot_add(low0, lows, maps, at), dot_add(high0, highs, maps, at)
                        on = at + pitch
                        low1, high1 = dot_add(low1, lows, maps, on), dot_add(high1, highs, maps, on)
                        on += pitch
                        low2, high2 = dot_add(low2, lows, maps, on), dot_add(high2, highs, maps, on)
                        on += pitch
                        low3, high3 = dot_add(low3, lows, maps, on), dot_add(high3, highs, maps, on)
                        at, weight = at + 4, weight + 4 * OUTPUT_GROUP
                place, real = (row * layer.side + column) * outputs + output, output
                for low_sums, high_sums in (
                    (low0, high0),
                    (low1, high1),
                    (low2, high2),
                    (low3, high3),
                ):
                    _activate(low_sums, low_scales, layer, maps, place, reals, real)
                    _activate(
                        high_sums,
                        high_scales,
                        layer,
                        maps,
                        place + WORD_LANES,
                        reals,
                        real + WORD_LANES,
                    )
                    place, real = place + pitch, real + outputs


@inlined
def _pool(layer: Any, maps: Bytes) -> None:
    channels, area = layer.channels, layer.kernel**2
    for row in range(layer.side):
        top, first_y, last_y = _reach(row, layer)
        for column in range(layer.side):
            left, first_x, last_x = _reach(column, layer)
            target = layer.target + (row * layer.side + column) * channels
            for channel in range(0, channels, WORD_LANES):
                greatest = total = splat(np.int32(0), WORD_LANES)
                for y in range(top + first_y, top + last_y):
                    for x in range(left + first_x, left + last_x):
                        at = layer.source + (y * layer.source_side + x) * channels + channel
                        values = convert(load_clipped(maps, at, WORD_LANES), np.int32)
                        greatest, total = maximum(greatest, values), total + values
                if layer.kind != MAX_POOLING:
                    greatest = convert(convert(total + area // 2, np.float32) / area, np.int32)
                store_clipped(
                    maps, target + channel, convert(greatest, np.uint8), target + channels
                )


@bare_kernel
def run_layers(network: Any, networks: Networks, codes: Array, maps: Bytes, outputs: Array) -> None:
    """Run a NETWORK record on BATCH candidates, whose inputs are set.

    codes: int32 (BATCH, 2) size codes. outputs: float32 (BATCH, network.outputs) for the last
    layer's real values. If it is empty, that layer writes a map like the others.
    """
    for depth in range(network.layer_count):
        layer = networks.layers[network.first_layer + depth]
        if layer.kind == CONVOLUTION:
            reals = flat(outputs)[: outputs.size * (depth + 1 == network.layer_count)]
            _convolve(layer, networks, codes, maps, network.map_bytes, reals)
        else:
            for candidate in range(BATCH):
                _pool(layer, maps[candidate * network.map_bytes :])
