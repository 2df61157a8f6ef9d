"""Gentle AdaBoost: each weak learner is a weighted least-squares fit to the labels +1 and -1."""

import attrs
import numpy as np

from brfkit.plugin import Array, SoftBooster, option

_EMPTY = 1e-30
"""Keeps a leaf with no weight from dividing by zero."""


@attrs.frozen
class GentleAdaboost(SoftBooster):
    """A leaf scores the weighted mean of its labels, so no step is larger than 1."""

    name = "gentle-adaboost"

    shrinkage: float = option(0.5, "A factor on every table.", 0.05, 1)
    smoothing: float = option(2e-3, "Weight of no class that is added to each leaf.", 1e-12, 1)

    def loss(self, positive: Array, negative: Array) -> Array:
        """The weighted squared error about the leaf's mean."""
        return np.asarray(4 * positive * negative / np.maximum(positive + negative, _EMPTY))

    def scores(self, positive: Array, negative: Array) -> Array:
        means = (positive - negative) / (positive + negative + self.smoothing)
        return np.asarray(self.shrinkage * means)
