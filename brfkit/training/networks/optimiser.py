"""Moving a network's parameters against their gradients."""

import numpy as np

from brfkit.kernels.jit import bare_kernel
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

    def step(self, index: int, gradients: Array, rate: float, steps_done: int) -> None:
        """Change one of the parameters. Different ones can be changed at the same time.

        gradients: (shards, *shape), whose sum is the gradient. It is overwritten.
        """
        parameter, mean = self._parameters[index], self._means[index].reshape(-1)
        parts, is_weights = gradients.reshape(len(gradients), -1), parameter.ndim == 4
        _add_up(parts, mean)
        if is_weights and index + 2 < len(self._parameters):
            _look_ahead(parts[0], mean)
            change = _orthogonalised(parts[0].reshape(-1, parameter.shape[3]), rate)
        else:
            rate, change, steps = rate * _ADAM_SHARE, parts[0], steps_done + 1
            unbiased = (1 - _SQUARES_MOMENTUM**steps) ** 0.5 / (1 - _MOMENTUM**steps)
            _adam_change(change, mean, self._squares[index].reshape(-1), rate * unbiased)
        _move(parameter.reshape(-1), 1 - rate * _DECAY * is_weights, change.reshape(-1))


@bare_kernel
def _add_up(parts: Array, mean: Array) -> None:
    """Sum the parts into the first, and move the running mean towards that sum."""
    gradient, share = parts[0], np.float32(1 - _MOMENTUM)
    for shard in range(1, len(parts)):
        part = parts[shard]
        for place in range(len(mean)):
            gradient[place] += part[place]
    for place in range(len(mean)):
        mean[place] += share * (gradient[place] - mean[place])


@bare_kernel
def _look_ahead(gradient: Array, mean: Array) -> None:
    """Replace the gradient by Nesterov's: where the mean would be after seeing it again."""
    for place in range(len(mean)):
        gradient[place] += np.float32(_MOMENTUM) * (mean[place] - gradient[place])


@bare_kernel
def _adam_change(gradient: Array, mean: Array, squares: Array, rate: float) -> None:
    """Update the mean squares, and replace the gradient by Adam's step."""
    for place in range(len(mean)):
        square = gradient[place] * gradient[place] + np.float32(1e-20)
        squares[place] += np.float32(1 - _SQUARES_MOMENTUM) * (square - squares[place])
        gradient[place] = np.float32(rate) * mean[place] / np.sqrt(squares[place])


@bare_kernel
def _move(parameter: Array, kept: float, change: Array) -> None:
    for place in range(len(parameter)):
        parameter[place] = np.float32(kept) * parameter[place] - change[place]


def _orthogonalised(matrix: Array, factor: float) -> Array:
    """About `factor` times the nearest matrix whose singular values are all 1.

    The steps are taken on its Gram matrix, which is small, and applied to it once.
    """
    gram = matrix.T @ matrix
    norm = float(np.trace(gram)) + 1e-30
    gram /= norm
    product, (constant, linear, square) = None, _NEWTON_SCHULZ
    for remaining in reversed(range(5)):
        step = gram @ gram
        _polynomial(step, gram, constant, linear, square)
        product = step * (factor / norm**0.5) if product is None else product @ step
        if remaining:
            gram = step @ gram @ step
    return np.asarray(matrix @ product)


@bare_kernel
def _polynomial(squared: Array, gram: Array, constant: float, linear: float, square: float) -> None:
    """Replace the squared matrix by constant * I + linear * gram + square * squared."""
    for row in range(len(gram)):
        line, own = squared[row], gram[row]
        for column in range(len(line)):
            line[column] = np.float32(square) * line[column] + np.float32(linear) * own[column]
        line[row] += np.float32(constant)
