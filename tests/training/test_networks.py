"""Float networks against NumPy and finite differences, and their integer forms against them."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from brfkit.kernels.products import TERMS_A_WORD
from brfkit.training.networks.backpropagation import Pass, Weights
from brfkit.training.networks.float_network import CODE_CENTRE, CODE_UNIT, Block, FloatNetwork
from brfkit.training.networks.products import Factor, Matrix, add_product, refreshed
from brfkit.training.networks.quantising import dequantised, quantised
from tests.runtime.reference_verifier import run_layers

BLOCKS = Block(32, 3, 2, 1), Block(64, 3, 1, 1), Block(32, 2), Block(32)
USED, OUTPUTS = 6, 7


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    inputs, codes = (
        rng.integers(128, size=(64, 7, 7, 8), dtype=np.uint8),
        rng.integers(128, size=(64, 2)),
    )
    network = FloatNetwork.random(inputs, USED, BLOCKS, OUTPUTS, rng)
    for layer, side in zip(network.layers, network.sides[1:], strict=True):
        layer.bias[: 3 if side == 1 else 1] = rng.normal(0, 0.1, layer.bias.shape[1])
    return network, inputs, codes


def plain_forward(network, parameters, inputs, codes):
    """In float64, so that small differences can be seen."""
    maps, sizes = (
        inputs.astype(float),
        np.column_stack([np.ones(len(codes)), (codes - CODE_CENTRE) / CODE_UNIT]),
    )
    for depth, layer in enumerate(network.layers):
        weights, bias = parameters[2 * depth : 2 * depth + 2]
        maps = np.pad(maps.clip(0), [(0, 0), *[(layer.padding,) * 2] * 2, (0, 0)])
        maps = maps if depth else (maps - network.centre) / network.spread
        squares = sliding_window_view(maps, (layer.kernel,) * 2, axis=(1, 2))
        maps = np.einsum(
            "nhwiyx,yxio->nhwo",
            squares[:, :: layer.stride, :: layer.stride],
            weights,
            optimize=True,
        )
        maps += (sizes @ bias)[:, None, None] if maps.shape[1] == 1 else bias[0]
    return maps[:, 0, 0, :OUTPUTS]


def test_gradients_equal_finite_differences(case):
    network, inputs, codes = case
    rng, run = np.random.default_rng(1), Pass(Weights(network), 64)
    parameters = [own.astype(float) for own in network.parameters]
    factors = rng.normal(size=(64, OUTPUTS))
    gradients = [np.empty_like(own) for own in network.parameters]
    # The second time round, nothing may be left of the first.
    for _ in range(2):
        outputs = run.forward(inputs, codes).copy()
        run.backward(factors, gradients)
    expected = plain_forward(network, parameters, inputs, codes)
    np.testing.assert_allclose(outputs, expected, atol=1e-5 if TERMS_A_WORD == 1 else 3e-3)

    def loss(index, change):
        moved = [own + change if at == index else own for at, own in enumerate(parameters)]
        return (plain_forward(network, moved, inputs, codes) * factors).sum()

    for index, gradient in enumerate(gradients):
        for direction in rng.normal(size=gradient.shape), gradient / gradient.std():
            slope = (loss(index, 1e-8 * direction) - loss(index, -1e-8 * direction)) / 2e-8
            # Rounding switches a few ReLUs, and each of those changes a gradient a little.
            share = 1e-3 if TERMS_A_WORD == 1 else 0.05
            error = 5 * share * float(np.linalg.norm(gradient))
            assert (gradient * direction).sum() == pytest.approx(slope, rel=share, abs=error)


def test_frozen_layers_leave_the_gradients_of_the_others_as_they_are(case):
    network, inputs, codes = case
    run = Pass(Weights(network), 64)
    whole, partial = ([np.zeros_like(own) for own in network.parameters] for _ in range(2))
    for gradients, frozen in (partial, 2), (whole, 0):
        run.backward(run.forward(inputs, codes).copy(), gradients, frozen)
    np.testing.assert_equal(partial[4:], whole[4:])
    assert not any(own.any() for own in partial[:4])


@pytest.mark.parametrize("rows", [4, 12, 16, 1032])
def test_a_product_is_numpys(rows):
    rng = np.random.default_rng(rows)
    # Small whole numbers, which 16 bits hold exactly.
    left, right, result = (
        rng.integers(-9, 10, shape).astype(np.float32)
        for shape in [(rows, 300), (300, 64), (rows, 64)]
    )
    expected = result + left @ right
    factors = Factor.of(Matrix.of(left), 1), Factor.of(Matrix.of(right).transposed(), 64)
    add_product(*map(refreshed, factors), Matrix.of(result))
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("value", [0, 1e-12, -1, 2896 / 2048, 2895 / 2048, 1e9])
def test_a_product_of_equal_values_does_not_overflow(value):
    left, right = (np.full(shape, value, np.float32) for shape in [(4, 1000), (1000, 32)])
    result = np.zeros((4, 32), np.float32)
    factors = Factor.of(Matrix.of(left), 1), Factor.of(Matrix.of(right).transposed(), 32)
    add_product(*map(refreshed, factors), Matrix.of(result))
    np.testing.assert_allclose(result, left @ right, rtol=0.01)


def test_integer_layers_and_their_float_form_give_about_the_same(case):
    network, inputs, codes = case
    expected = Pass(Weights(network), 64).forward(inputs, codes)
    layers = quantised(network, inputs, codes)
    whole = [
        run_layers(layers, own[..., :USED].astype(int), code)[-1]
        for own, code in zip(inputs, codes, strict=True)
    ]
    again = Pass(Weights(dequantised(layers, inputs)), 64).forward(inputs, codes)
    for outputs in whole, again:
        assert np.abs(outputs - expected).mean() < 0.04 * expected.std()
