"""The verifier's kernels beside the most multiplications that the processor can do."""

import numpy as np
from numba import types

import brfkit
from benchmarks.measuring import heading, row, timed
from brfkit.kernels.jit import inlined, kernel
from brfkit.kernels.primitives import primitive
from brfkit.kernels.products import OPERAND, TERMS_A_WORD, WORD_LANES, dot_add, multiply_add
from brfkit.kernels.simd import BYTE_LANES, load, store
from brfkit.kernels.vector import Vector
from brfkit.runtime.layers import BATCH, run_layers
from brfkit.testing import generated_scenes
from brfkit.training.networks.backpropagation import Pass, Weights
from brfkit.training.networks.descent import SHARD
from brfkit.training.networks.quantising import dequantised

_TURNS, _SUMS = 20_000, 12
"""The limit is timed on this many sums that stay in registers, and so wait for nothing. Each is
also its own operand, or the compiler would multiply once, outside the loop."""


def run() -> None:
    heading("Kernel", "Microseconds a patch", "At the processor's limit", "Ratio")
    spec = ["verifier.examples=1000", "verifier.large_from=0", "validation.keep_verifier=always"]
    detector = brfkit.train(generated_scenes(), brfkit.load_spec(overrides=spec))
    packed = detector.runner.arguments(None, None).verifier.networks
    sums = np.zeros((_SUMS + 1) * WORD_LANES, np.int32)
    whole = _best(_whole_products, sums, np.ones(4, np.uint8))
    real = _best(_real_products, sums.astype(np.int32 if OPERAND == "int16" else np.float32))
    a_whole_product = whole / (_TURNS * _SUMS * BYTE_LANES)
    a_real_product = real / (_TURNS * _SUMS * WORD_LANES * TERMS_A_WORD)

    for network, record in zip(detector.verification.networks, packed.networks, strict=True):
        sides = [side for side, _ in network.shapes]
        products = [
            own.weights.size * side**2 for own, side in zip(network.layers, sides[1:], strict=True)
        ]
        maps, codes = np.zeros(BATCH * record["map_bytes"], np.uint8), np.ones((SHARD, 2), np.int32)
        outputs = np.empty((BATCH, record["outputs"]), np.float32)
        seconds = _best(_run_often, packed, record, codes, maps, outputs) / 100 / BATCH
        _row(
            f"Running the {network.patch.size} px network", seconds, sum(products) * a_whole_product
        )

        shape = SHARD, sides[0], sides[0], record["input_channels"]
        inputs = np.random.default_rng(0).integers(128, size=shape, dtype=np.uint8)
        floats = dequantised(network.layers, inputs)
        gradients = [own.copy() for own in floats.parameters]
        seconds = _best(_both_ways, Pass(Weights(floats), SHARD), inputs, codes, gradients) / SHARD
        # The input needs no gradient.
        limit = (3 * sum(products) - products[0]) * a_real_product
        _row("The same, forwards and backwards in training", seconds, limit)


def _best(work, *arguments) -> float:
    return min(timed(work, *arguments)[1] for _ in range(50))


def _row(name: str, seconds: float, limit: float) -> None:
    row(name, f"{seconds * 1e6:.1f}", f"{limit * 1e6:.1f}", f"{seconds / limit:.1f}x")


def _both_ways(run: Pass, inputs, codes, gradients) -> None:
    run.backward(run.forward(inputs, codes), gradients)


@kernel
def _run_often(networks, network, codes, maps, outputs) -> None:
    for _ in range(100):
        run_layers(network, networks, codes, maps, outputs)


@inlined
def _four(values, first):
    return (
        load(values, first * WORD_LANES, WORD_LANES),
        load(values, (first + 1) * WORD_LANES, WORD_LANES),
        load(values, (first + 2) * WORD_LANES, WORD_LANES),
        load(values, (first + 3) * WORD_LANES, WORD_LANES),
    )


@inlined
def _keep(values, groups) -> None:
    for sums in groups:
        store(values, 0, load(values, 0, WORD_LANES) + sums[0] + sums[1] + sums[2] + sums[3])


@primitive
def _as_weights(_, sums):
    weights = Vector(types.int8, BYTE_LANES)
    return weights(sums), lambda context, builder, _, values: builder.bitcast(
        values[0], context.get_value_type(weights)
    )


@inlined
def _dots(sums, inputs):
    return (
        dot_add(sums[0], _as_weights(sums[0]), inputs, 0),
        dot_add(sums[1], _as_weights(sums[1]), inputs, 0),
        dot_add(sums[2], _as_weights(sums[2]), inputs, 0),
        dot_add(sums[3], _as_weights(sums[3]), inputs, 0),
    )


@inlined
def _multiples(sums, factor):
    return (
        multiply_add(sums[0], sums[0], factor),
        multiply_add(sums[1], sums[1], factor),
        multiply_add(sums[2], sums[2], factor),
        multiply_add(sums[3], sums[3], factor),
    )


@kernel
def _whole_products(values, inputs) -> None:
    one, two, three = _four(values, 0), _four(values, 4), _four(values, 8)
    for _ in range(_TURNS):
        one, two, three = _dots(one, inputs), _dots(two, inputs), _dots(three, inputs)
    _keep(values, (one, two, three))


@kernel
def _real_products(values) -> None:
    one, two, three, factor = _four(values, 0), _four(values, 4), _four(values, 8), values[-1]
    for _ in range(_TURNS):
        one, two = _multiples(one, factor), _multiples(two, factor)
        three = _multiples(three, factor)
    _keep(values, (one, two, three))
