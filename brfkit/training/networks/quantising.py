"""From real weights to integer layers, and back."""

from collections.abc import Sequence

import numpy as np

from brfkit.kernels.workspace import aligned_copy
from brfkit.model.layers import MAX_ACTIVATION, Convolution
from brfkit.support.arrays import Array, Bytes
from brfkit.training.networks.backpropagation import Pass, Weights
from brfkit.training.networks.descent import SHARD
from brfkit.training.networks.float_network import (
    CODE_CENTRE,
    CODE_UNIT,
    FloatLayer,
    FloatNetwork,
    input_statistics,
)
from brfkit.training.networks.products import COLUMN_GROUP

_CLIPPED_SHARE = 1e-4
"""Of a channel's values. Making room for those too would coarsen its steps for all the others."""
_NARROWEST = 0.1
"""A channel that the examples hardly reach gets this share of the range of its layer's widest."""
_LARGEST_BIAS = 2**22
"""With the size codes' weights times 127, the sums still fit 32 bits."""


def integer_convolution(
    weights: Array,
    bias: Array,
    input_units: Array | float,
    output_units: Array | float | None,
    size_weights: Array | None = None,
    **options: float,
) -> Convolution:
    """The layer nearest to real weights (kernel, kernel, inputs, outputs) and bias (outputs,).

    input_units, output_units: the real value of one step, for all channels or for each. A last
    layer has no output units. size_weights: (2, outputs) for each step of the size codes.
    options: `stride`, `padding` and the others of `Convolution`.
    """
    weights = weights * np.reshape(input_units, (-1, 1)).astype(float)
    rounding = 0 if output_units is None else np.divide(output_units, 2)
    biases = np.vstack(
        [bias + rounding, np.zeros((2, len(bias))) if size_weights is None else size_weights]
    )
    steps = np.abs(weights).max(axis=(0, 1, 2)) / MAX_ACTIVATION
    steps = np.maximum(steps, np.abs(biases).max(axis=0) / _LARGEST_BIAS) + 1e-30
    whole_biases = np.rint(biases / steps).astype(np.int32)
    scales = (steps / (1 if output_units is None else output_units)).astype(np.float32)
    whole = np.rint(weights / steps).astype(np.int8)
    return Convolution(whole, whole_biases[0], scales, whole_biases[1:], **options)  # type: ignore[arg-type]


def activation_units(values: Array) -> Array:
    """For each channel of (..., channels) values after a ReLU: a step with which nearly all fit."""
    tops = np.quantile(values.reshape(-1, values.shape[-1]), 1 - _CLIPPED_SHARE, axis=0)
    return np.asarray(np.maximum(tops, _NARROWEST * tops.max() + 1e-6) / MAX_ACTIVATION)


def quantised(network: FloatNetwork, inputs: Bytes, codes: Array) -> list[Convolution]:
    """The integer layers, with ranges that suit these examples."""
    run, seen = Pass(Weights(network), SHARD), []
    for start in range(0, len(inputs) - SHARD + 1, SHARD):
        run.forward(inputs[start : start + SHARD], codes[start : start + SHARD])
        seen.append([maps.max(axis=(1, 2)) for maps in run.maps[1:-1]])
    # The greatest of each sample's map stands for it, so some room is to spare.
    units = [
        1 / network.spread,
        *(activation_units(np.vstack(own)) for own in zip(*seen, strict=True)),
    ]

    layers = []
    for depth, layer in enumerate(network.layers):
        is_last = depth + 1 == len(network.layers)
        used = slice(network.outputs if is_last else None)
        weights, bias = layer.weights[..., used] * units[depth][:, None], layer.bias[:, used]
        constant = bias[0] - bias[1:].sum(axis=0) * CODE_CENTRE / CODE_UNIT
        if not depth:
            constant -= np.einsum("yxio,i->o", weights, network.centre)
            weights = weights[:, :, np.isfinite(network.spread)]
        options = {"stride": layer.stride, "padding": layer.padding}
        following = None if is_last else units[depth + 1]
        layers.append(
            integer_convolution(weights, constant, 1, following, bias[1:] / CODE_UNIT, **options)
        )
    return layers


def dequantised(layers: Sequence[Convolution], inputs: Bytes) -> FloatNetwork:
    """A float network that computes about what these layers do in turn, ready for more training.

    inputs: examples (n, side, side, channels). Each hidden channel is scaled so that its weights
    have the norm that they would start with.
    """
    centre, spread = input_statistics(inputs, layers[0].weights.shape[2])
    units, floats = 1 / spread, []
    for depth, layer in enumerate(layers):
        used = layer.weights.shape[2]
        weights = layer.weights * layer.scales.astype(float) / units[:used, None]
        weights = np.pad(weights, ((0, 0), (0, 0), (0, len(units) - used), (0, 0)))
        size_weights = layer.size_weights * layer.scales.astype(float)
        constant = layer.bias * layer.scales + size_weights.sum(axis=0) * CODE_CENTRE
        if not depth:
            constant += np.einsum("yxio,i->o", weights, centre / spread)
        units = np.ones(len(constant))
        if depth + 1 < len(layers):
            units, constant = (
                np.sqrt(2 / (np.square(weights).sum(axis=(0, 1, 2)) + 1e-12)),
                constant - 0.5,
            )
        spare = 0, -len(constant) % COLUMN_GROUP
        bias = np.pad(np.vstack([constant, size_weights * CODE_UNIT]) * units, ((0, 0), spare))
        weights = np.pad(weights * units, ((0, 0), (0, 0), (0, 0), spare))
        floats.append(
            FloatLayer(
                aligned_copy(weights.astype(np.float32)),
                bias.astype(np.float32),
                layer.stride,
                layer.padding,
            )
        )
        units = np.pad(units, spare, constant_values=1)
    return FloatNetwork(inputs.shape[1], centre, spread, tuple(floats), len(layers[-1].bias))
