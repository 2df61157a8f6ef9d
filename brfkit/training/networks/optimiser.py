"""Moving a network's parameters against their gradients."""

import numpy as np

from brfkit.support.arrays import Array
from brfkit.training.networks.float_network import FloatNetwork

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99
"""The usual values for averaging the gradients, and their squares."""
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
"""Keller Jordan's coefficients, with which five steps bring singular values near 1."""
_ADAM_SHARE = 0.25
"""Adam moves every weight by about its learning rate, so that is this share of Muon's."""
_DECAY = 0.07
"""More weight decay fits boxes a little better, but makes short tunings forget hard negatives."""


class Optimiser:
    """Muon for the hidden layers' weights, and Adam for the biases and the last layer.

    Muon steps equally far along every direction of a weight matrix's gradient. Networks this small
    then need no batch normalisation, and learn as much from far fewer samples.
    """

    def __init__(self, network: FloatNetwork) -> None:
        self._parameters = network.parameters
        self._means = [np.zeros_like(array) for array in self._parameters]
        self._squares = [np.zeros_like(array) for array in self._parameters]

    def step(self, index: int, gradient: Array, rate: float, steps_done: int) -> None:
        """Change one of the parameters. Different ones can be changed at the same time."""
        parameter, mean = self._parameters[index], self._means[index]
        mean += (1 - _MOMENTUM) * (gradient - mean)
        if parameter.ndim == 4 and index + 2 < len(self._parameters):
            ahead = (_MOMENTUM * mean + (1 - _MOMENTUM) * gradient).reshape(-1, mean.shape[3])
            parameter *= 1 - rate * _DECAY
            parameter -= _orthogonalised(ahead, rate).reshape(parameter.shape)
        else:
            squares = self._squares[index]
            squares += (1 - _SQUARES_MOMENTUM) * (gradient * gradient + 1e-20 - squares)
            unbiased = (1 - _SQUARES_MOMENTUM ** (steps_done + 1)) ** 0.5 / (
                1 - _MOMENTUM ** (steps_done + 1)
            )
            if parameter.ndim == 4:
                parameter *= 1 - rate * _DECAY * _ADAM_SHARE
            parameter -= rate * _ADAM_SHARE * unbiased * mean / np.sqrt(squares)


def _orthogonalised(matrix: Array, factor: float) -> Array:
    """About `factor` times the nearest matrix whose singular values are all 1.

    The steps are taken on its Gram matrix, which is small, and applied to it once.
    """
    gram = matrix.T @ matrix
    norm = float(np.trace(gram)) + 1e-30
    gram /= norm
    identity = np.eye(len(gram), dtype=matrix.dtype)
    product, (constant, linear, square) = identity * (factor / norm**0.5), _NEWTON_SCHULZ
    for remaining in reversed(range(5)):
        step = constant * identity + linear * gram + square * (gram @ gram)
        product = product @ step
        if remaining:
            gram = step @ gram @ step
    return np.asarray(matrix @ product)
