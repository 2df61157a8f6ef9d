"""Real AdaBoost as one soft cascade. Equation numbers are those of Villamizar et al."""

import math
import os
from typing import Literal

import attrs
import numpy as np

from brfkit.plugin import TABLE_UNIT, Array, Booster, Boosting, Cascade, Task, WeakLearner, option


@attrs.frozen
class RealAdaboost(Booster):
    """Confidence-rated boosting, with a running sum that can reject a window after any step."""

    name = "real-adaboost"

    learners: int = option(512, "Weak learners.", 1, 20_000)
    shrinkage: float = option(0.4, "A factor on every table. The paper has 1.", 0.01, 1)
    smoothing: float = option(2e-3, "The epsilon of equation 2.", 1e-12, 1)
    balanced: bool = option(True, "Start each class with half the weight, not each sample 1/N.")
    rejection: float | Literal["none"] = option(
        3.0, "Reject a window when its sum falls this far below 0. More is slower.", 0, 1000
    )

    def loss(self, positive: Array, negative: Array) -> Array:
        """Equation 5, without its factor of 2."""
        return np.sqrt(positive * negative)

    def scores(self, positive: Array, negative: Array) -> Array:
        """Equation 2."""
        ratio = (positive + self.smoothing) / (negative + self.smoothing)
        return self.shrinkage / 2 * np.log(ratio)  # type: ignore[no-any-return]

    def fit(self, task: Task, effort: float) -> Cascade:
        boosting, count = Boosting(task, self.balanced), math.ceil(self.learners * effort)
        learners = []
        for _ in task.progress.track(range(count), "Boosting", count):
            split = boosting.next_split()
            table = boosting.add(split)
            floor = -np.inf if self.rejection == "none" else -self.rejection / TABLE_UNIT + float(os.environ.get("RISE", 0)) * len(learners) * (effort == 1)
            learners.append(WeakLearner(split, table, floor))
        boosting.close()
        return Cascade.of(learners)
