"""What a bootstrap strategy works with."""

from typing import Any

import numpy as np

from brfkit.arrays import Rng
from brfkit.cascade import Cascade
from brfkit.errors import DataError
from brfkit.training.boosting import Task
from brfkit.training.mining import Mined, Miner
from brfkit.training.samples import Samples


class Trainer:
    """One label's samples and scenes, and the steps that strategies are made of.

    positives, negatives: the stored samples. Negatives start as random windows.
    minings: a record of each mining, for the training summary.
    """

    def __init__(self, positives: Samples, miner: Miner, capacity: int, rng: Rng) -> None:
        """`capacity` is the most samples of one class to store."""
        self._miner, self._capacity = miner, capacity
        self.spec, self.rng = miner.spec, rng
        self.minings: list[dict[str, Any]] = []
        self.positives = positives
        self.negatives = self._mine(None, self.spec.samples.negatives).negatives
        if not len(self.negatives):
            raise DataError(
                "There is no background to learn from: no image has room for a window clear of "
                "its objects. Add images without the object, with --negatives DIR."
            )

    def mine(self, cascade: Cascade, positives: bool = False) -> Mined:
        """Scan for false positives and, if asked, for detections that overlap an object."""
        return self._mine(cascade, self.spec.samples.negatives, positives)

    def keep(self, mined: Mined) -> None:
        """Add to the stored samples. Beyond the capacity, the oldest make way."""
        self.negatives = self._newest(self.negatives, mined.negatives)
        self.positives = self._newest(self.positives, mined.positives)

    def task(self, positives: Samples | None = None, negatives: Samples | None = None) -> Task:
        """The stored samples, or these instead, ready for the booster."""
        return Task(
            self.positives if positives is None else positives,
            self.negatives if negatives is None else negatives,
            lambda cascade, count: self._mine(cascade, count).negatives,
            self._miner.geometry.frame,
            self.spec.learner,
            self.spec.booster,
            self.rng,
            self._miner.progress,
        )

    def fit(self, effort: float = 1.0) -> Cascade:
        """A new cascade on the stored samples; a draft if `effort` is below 1."""
        return self.spec.booster.fit(self.task(), effort)

    def _mine(self, cascade: Cascade | None, count: int, positives: bool = False) -> Mined:
        mined = self._miner.mine(cascade, min(count, self._capacity), self.rng, positives)
        self.minings.append(
            {
                "weak_learners": 0 if cascade is None else len(cascade),
                "images": mined.images,
                "negatives": len(mined.negatives),
                "positives": len(mined.positives),
                "stopped": mined.stopped,
            }
        )
        return mined

    def _newest(self, stored: Samples, new: Samples) -> Samples:
        if not len(new):
            return stored
        surplus = len(stored) + len(new) - self._capacity
        if surplus > 0:
            stored = stored.select(np.arange(surplus, len(stored)))
        return Samples.join([stored, new])
