"""Real AdaBoost. Equation numbers are those of Villamizar et al."""

import attrs
import numpy as np

from brfkit.plugin import Array, SoftBooster, option


@attrs.frozen
class RealAdaboost(SoftBooster):
    """Confidence-rated boosting, with a running sum that can reject a window after any step."""

    name = "real-adaboost"

    shrinkage: float = option(0.4, "A factor on every table. The paper has 1.", 0.01, 1)
    smoothing: float = option(
        2e-3, "Weight added to both classes in a leaf: the paper's epsilon.", 1e-12, 1
    )

    def loss(self, positive: Array, negative: Array) -> Array:
        """sqrt(W+ W-), the Bhattacharyya coefficient of equation 5 without its factor of 2."""
        return np.asarray(np.sqrt(positive * negative))

    def scores(self, positive: Array, negative: Array) -> Array:
        """Half the log ratio of the classes' weights, as in equation 2, times the shrinkage."""
        ratio = (positive + self.smoothing) / (negative + self.smoothing)
        return np.asarray(self.shrinkage / 2 * np.log(ratio))
