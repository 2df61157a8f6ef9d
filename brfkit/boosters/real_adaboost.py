"""Real AdaBoost. Equation numbers are those of Villamizar et al."""

import attrs
import numpy as np

from brfkit.plugin import Array, SoftBooster, option


@attrs.frozen
class RealAdaboost(SoftBooster):
    """Confidence-rated boosting, with a running sum that can reject a window after any step."""

    name = "real-adaboost"

    shrinkage: float = option(0.4, "A factor on every table. The paper has 1.", 0.01, 1)
    smoothing: float = option(2e-3, "The epsilon of equation 2.", 1e-12, 1)

    def loss(self, positive: Array, negative: Array) -> Array:
        """Equation 5, without its factor of 2."""
        return np.asarray(np.sqrt(positive * negative))

    def scores(self, positive: Array, negative: Array) -> Array:
        """Equation 2."""
        ratio = (positive + self.smoothing) / (negative + self.smoothing)
        return np.asarray(self.shrinkage / 2 * np.log(ratio))
