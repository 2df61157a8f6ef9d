"""Float networks against NumPy and finite differences, and their integer forms against them."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from brfkit.training.networks.backpropagation import Pass, transposed
from brfkit.training.networks.float_network import CODE_CENTRE, CODE_UNIT, Block, FloatNetwork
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
    rng, run = np.random.default_rng(1), Pass(network, 64)
    parameters, factors = (
        [own.astype(float) for own in network.parameters],
        rng.normal(size=(64, OUTPUTS)),
    )
    # The second time round, nothing may be left of the first.
    for _ in range(2):
        outputs = run.forward(inputs, codes).copy()
        run.backward(factors, transposed(network))
    np.testing.assert_allclose(
        outputs, plain_forward(network, parameters, inputs, codes), atol=1e-5
    )
    for index, gradient in enumerate(run.gradients):
        direction = rng.normal(size=gradient.shape)
        ahead, behind = (
            plain_forward(
                network,
                [p + step * direction if i == index else p for i, p in enumerate(parameters)],
                inputs,
                codes,
            )
            for step in (1e-8, -1e-8)
        )
        assert (gradient * direction).sum() == pytest.approx(
            ((ahead - behind) * factors).sum() / 2e-8, rel=1e-3
        )


def test_integer_layers_and_their_float_form_give_about_the_same(case):
    network, inputs, codes = case
    expected = Pass(network, 64).forward(inputs, codes)
    layers = quantised(network, inputs, codes)
    whole = [
        run_layers(layers, own[..., :USED].astype(int), code)[-1]
        for own, code in zip(inputs, codes, strict=True)
    ]
    again = Pass(dequantised(layers, inputs), 64).forward(inputs, codes)
    for outputs in whole, again:
        assert np.abs(outputs - expected).mean() < 0.04 * expected.std()
