"""LogitBoost: Newton steps on the loss log(1 + exp(-2 y F)), for labels y = +-1 and raw scores F.

With e = 1 / (1 + exp(2 y F)), the chance that a sample is misjudged, the loss has a slope of
-2 y e and a curvature of 4 e (1 - e). Samples weigh e here, so learners choose their tests by the
slope alone, and the curvature enters in the leaves' scores.
"""

from collections.abc import Callable

import attrs
import numpy as np

from brfkit.plugin import TABLE_UNIT, Array, Boosting, Floats, SoftBooster, option

_EMPTY = 1e-30
"""Keeps a leaf with no weight from dividing by zero."""


@attrs.frozen
class LogitBoost(SoftBooster):
    """Boosting on the logistic loss, under which no sample's weight grows without bound."""

    name = "logit-boost"

    shrinkage: float = option(0.5, "A factor on every table.", 0.05, 1)
    smoothing: float = option(2e-3, "Curvature that is added to each leaf.", 1e-12, 1)

    def next_weights(self, boosting: Boosting) -> Floats:
        return boosting.initial_weights * _errors(boosting)

    def leaf_scores(self, boosting: Boosting, by_leaf: Callable[[Floats], Floats]) -> Array:
        positive, negative = by_leaf(boosting.weights)
        curvature = by_leaf(boosting.weights * (1 - _errors(boosting))).sum(axis=0)
        return self._newton_step(positive - negative, curvature)

    def scores(self, positive: Array, negative: Array) -> Array:
        """The first step, at which every e is 1/2."""
        return self._newton_step(positive - negative, (positive + negative) / 2)

    def loss(self, positive: Array, negative: Array) -> Array:
        """The weighted squared error of the labels about the leaf's mean."""
        return np.asarray(4 * positive * negative / np.maximum(positive + negative, _EMPTY))

    def _newton_step(self, slope: Array, curvature: Array) -> Array:
        return np.asarray(self.shrinkage * slope / (2 * (curvature + self.smoothing)))


def _errors(boosting: Boosting) -> Floats:
    margins = np.where(boosting.is_positive, TABLE_UNIT, -TABLE_UNIT) * boosting.sums
    return np.asarray(1 / (1 + np.exp(np.minimum(2 * margins, 500))))
