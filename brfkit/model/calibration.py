"""From raw scores to the chance that a detection is right."""

import attrs
import numpy as np

from brfkit.parts.options import option
from brfkit.support.arrays import Array, Floats


@attrs.frozen
class Calibration:
    """Score = 1 / (1 + exp(-(slope * raw score + offset))). Reported from `threshold` upwards."""

    slope: float = option(1.0, low=1e-9, high=1e3)
    offset: float = option(0.0, low=-1e6, high=1e6)
    threshold: float = option(0.5, low=0, high=1)

    @property
    def raw_threshold(self) -> float:
        """The raw score whose score is the threshold."""
        score = np.clip(self.threshold, 1e-12, 1 - 1e-12)
        return float((np.log(score / (1 - score)) - self.offset) / self.slope)

    def scores(self, raw_scores: Array) -> Floats:
        logits = np.clip(self.slope * raw_scores + self.offset, -700, 700)
        return np.asarray(1 / (1 + np.exp(-logits)))
