"""The verifier's kernels beside the most multiplications that the processor can do."""

import numpy as np

import brfkit
from benchmarks.measuring import heading, row, timed
from brfkit.kernels.jit import inlined, kernel
from brfkit.kernels.products import TERMS_A_WORD, WORD_LANES, dot_add, multiply_add
from brfkit.kernels.simd import BYTE_LANES, load, store
from brfkit.runtime.layers import BATCH, run_layers
from brfkit.testing import generated_scenes
from brfkit.training.networks.backpropagation import Pass, Weights
from brfkit.training.networks.descent import SHARD
from brfkit.training.networks.quantising import dequantised

_TURNS, _SUMS = 20_000, 16
"""The limit is timed on this many sums that stay in registers, and so wait for nothing."""


def run() -> None:
    heading("Kernel", "Microseconds a patch", "At the processor's limit", "Ratio")
    spec = ["verifier.examples=1000", "verifier.large_from=0", "validation.keep_verifier=always"]
    detector = brfkit.train(generated_scenes(), brfkit.load_spec(overrides=spec))
    packed = detector.runner.arguments(None, None).verifier.networks
    ones = np.ones(_SUMS * BYTE_LANES, np.uint8)
    whole = _best(_whole_products, ones.astype(np.int32), ones.astype(np.int8), ones)
    real = _best(_real_products, ones.astype(np.float32))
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


@inlined
def _dots(sums, weights, inputs):
    return (
        dot_add(sums[0], weights, inputs, 0),
        dot_add(sums[1], weights, inputs, 0),
        dot_add(sums[2], weights, inputs, 0),
        dot_add(sums[3], weights, inputs, 0),
    )


@inlined
def _multiples(sums, vector, factor):
    return (
        multiply_add(sums[0], vector, factor),
        multiply_add(sums[1], vector, factor),
        multiply_add(sums[2], vector, factor),
        multiply_add(sums[3], vector, factor),
    )


@kernel
def _whole_products(values, weights, inputs) -> None:
    one, two, three, four = _four(values, 0), _four(values, 4), _four(values, 8), _four(values, 12)
    vector = load(weights, 0, BYTE_LANES)
    for _ in range(_TURNS):
        one, two = _dots(one, vector, inputs), _dots(two, vector, inputs)
        three, four = _dots(three, vector, inputs), _dots(four, vector, inputs)
    _keep(values, (one, two, three, four))


@kernel
def _real_products(values) -> None:
    one, two, three, four = _four(values, 0), _four(values, 4), _four(values, 8), _four(values, 12)
    vector, factor = load(values, _SUMS * WORD_LANES, WORD_LANES), values[-1]
    for _ in range(_TURNS):
        one, two = _multiples(one, vector, factor), _multiples(two, vector, factor)
        three, four = _multiples(three, vector, factor), _multiples(four, vector, factor)
    _keep(values, (one, two, three, four))
