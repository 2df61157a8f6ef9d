"""A verifier laid out for the pipeline: flat arrays, and tables of records that index them."""

from typing import NamedTuple

import numpy as np

from brfkit.kernels.workspace import aligned_copy
from brfkit.model.layers import SIZE_STEPS, Convolution, Layer
from brfkit.model.patch import Patch
from brfkit.model.verification import ANGLE_OUTPUTS, Verification
from brfkit.support.arrays import Array, record_type

CONVOLUTION, MAX_POOLING, MEAN_POOLING = range(3)

LAYER = record_type(
    i8="kind kernel stride padding source source_side source_channels target side channels "
    "addend first_weight first_channel",
    f4="addend_scale",
)
"""`source`, `target` and `addend` are where those maps start in one candidate's memory."""

NETWORK = record_type(
    i8="patch_size margin channels cell plane_count input_side input_channels "
    "first_layer layer_count map_bytes outputs",
    f8="context",
)
"""A `Patch`, with a cell of 0 if it has no feature; its layers; and the memory of all its maps."""

LOOK = record_type(i8="network is_mirrored", f8="overlap least_score carry")

OUTPUT_GROUP = 32
"""Each layer's outputs are padded to a multiple of this: two of the widest registers of sums."""


class Networks(NamedTuple):
    """weights: int8. For each group of outputs: (kernel, kernel, inputs / 4, OUTPUT_GROUP, 4).

    biases: int32 (3, channels): the bias, and the weights of the two size codes.
    """

    networks: Array
    layers: Array
    weights: Array
    biases: Array
    scales: Array
    size_steps: Array


class PackedVerifier(NamedTuple):
    looks: Array
    networks: Networks
    angle_outputs: int
    least_score: float
    overlap_penalty: float


def pack_verifier(verification: Verification) -> PackedVerifier:
    networks = verification.networks
    looks = [
        (networks.index(look.network), look.is_mirrored, look.overlap, look.least_score, look.carry)
        for look in verification.looks
    ]
    return PackedVerifier(
        np.array(looks, LOOK),
        pack_networks([(own.patch, own.layers, own.shapes) for own in networks]),
        ANGLE_OUTPUTS[verification.orientation],
        float(verification.least_score),
        float(verification.overlap_penalty),
    )


def pack_networks(
    networks: list[tuple[Patch, tuple[Layer, ...], list[tuple[int, int]]]],
) -> Networks:
    """From each network's patch, its layers, and the side and channels of its maps."""
    records, layer_records = [], list[tuple[float, ...]]()
    weights, biases, scales = (
        [np.empty(0, np.int8)],
        [np.empty((3, 0), np.int32)],
        [np.empty(0, "f4")],
    )
    for patch, layers, shapes in networks:
        channels, starts = [_padded(shapes[0][1], 4)], [0]
        for depth, layer in enumerate(layers):
            source = layer.source % (depth + 1)
            starts.append(starts[-1] + _padded(shapes[depth][0] ** 2 * channels[-1], 64))
            firsts = sum(map(len, weights)), sum(map(len, scales))
            if isinstance(layer, Convolution):
                kind, addend_scale = CONVOLUTION, layer.addend_scale
                addend = starts[layer.addend] if layer.addend >= 0 else -1
                channels.append(_padded(len(layer.bias), OUTPUT_GROUP))
                spare = 0, channels[-1] - len(layer.bias)
                weights.append(_interleaved(layer.weights, channels[source], channels[-1]))
                biases.append(np.pad(np.vstack([layer.bias, layer.size_weights]), ((0, 0), spare)))
                scales.append(np.pad(layer.scales, spare))
            else:
                kind = MAX_POOLING if layer.mode == "max" else MEAN_POOLING
                addend, addend_scale = -1, 0.0
                channels.append(channels[source])
            reading = starts[source], shapes[source][0], channels[source]
            writing = starts[-1], shapes[depth + 1][0], channels[-1]
            square = kind, layer.kernel, layer.stride, layer.padding
            layer_records.append((*square, *reading, *writing, addend, *firsts, addend_scale))
        cell, map_bytes = (
            patch.cell if patch.feature else 0,
            starts[-1] + shapes[-1][0] ** 2 * channels[-1],
        )
        seen = (
            patch.size,
            patch.margin,
            patch.channels,
            cell,
            shapes[0][1],
            shapes[0][0],
            channels[0],
        )
        run = len(layer_records) - len(layers), len(layers), _padded(map_bytes, 64), channels[-1]
        records.append((*seen, *run, patch.context))
    return Networks(
        np.array(records, NETWORK),
        np.array(layer_records, LAYER),
        aligned_copy(np.concatenate(weights)),
        np.hstack(biases),
        np.concatenate(scales),
        SIZE_STEPS.copy(),
    )


def _padded(count: int, multiple: int) -> int:
    return count + -count % multiple


def _interleaved(weights: Array, inputs: int, outputs: int) -> Array:
    kernel, _, given_inputs, given_outputs = weights.shape
    padded = np.pad(
        weights, ((0, 0), (0, 0), (0, inputs - given_inputs), (0, outputs - given_outputs))
    )
    return (
        padded.reshape(kernel**2 * inputs // 4, 4, -1, OUTPUT_GROUP).transpose(2, 0, 3, 1).ravel()
    )
