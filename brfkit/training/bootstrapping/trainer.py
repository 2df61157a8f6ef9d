"""What a bootstrap strategy works with."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from brfkit.errors import DataError
from brfkit.model.cascade import Cascade
from brfkit.support.arrays import Rng
from brfkit.training.boosting.boosting import Task
from brfkit.training.boosting.samples import Samples
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.mining import Mined, Wanted, mine, mine_worst
from brfkit.training.sampling.positives import cut_augmented, cut_positives
from brfkit.training.sampling.scenes import Scene, count_objects


class Trainer:
    """One view's samples and scenes, and the steps that strategies are made of.

    positives, negatives: the stored samples. At first the negatives are random windows.
    cut: when refining, the detector's threshold as a raw score. Otherwise None.
    minings: a record of each mining, for the training summary.
    """

    cut: float | None = None

    def __init__(self, job: Job, scenes: Sequence[Scene], positives: Samples, rng: Rng) -> None:
        self._job, self._scenes = job, scenes
        self.spec, self.rng = job.spec, rng
        self.minings: list[dict[str, Any]] = []
        self.positives, self.negatives = positives, positives.select(np.arange(0))

    def draw_negatives(self) -> None:
        """Replace the stored negatives by random windows that are clear of the objects."""
        wanted = Wanted(None, self.spec.samples.negatives)
        self.negatives = self._mine(self._scenes, wanted).negatives

    def mine(
        self, cascade: Cascade, positives: bool = False, breadth: float = 0.5, share: float = 1.0
    ) -> Mined:
        """Scan the images for false positives and, if asked, for detections on an object.

        breadth: the least share of the images to scan. More finds harder mistakes, and less is
        quicker. share: of `samples.negatives`, how many to find.
        """
        count = math.ceil(share * self.spec.samples.negatives)
        return self._mine(self._scenes, Wanted(cascade, count, True, positives, breadth))

    def mistakes(self, cascade: Cascade, positives: bool = False) -> Mined:
        """As `mine`, but when refining it scans only the new images."""
        wanted = Wanted(cascade, self.spec.samples.negatives, True, positives)
        return self._mine(self._scenes_to_correct(), wanted)

    def worst_mistakes(self, cascade: Cascade) -> Samples:
        """The highest false positives in all the images of `mistakes`, exactly as scanned."""
        return mine_worst(self._scenes_to_correct(), cascade, self._job, self.rng)

    def warped_positives(self, strain: float = 1.0) -> Samples:
        """New augmented copies of this trainer's objects, about as many as `samples.positives`.

        Each is shifted and scaled afresh, and turned and stretched `strain` times as much as
        in ordinary training. Objects that are held out for validation are not among them.
        """
        return cut_positives(self._scenes, self._job, self.rng, strength=strain).samples

    def untidy_positives(self) -> Samples:
        """Up to 2,000 strongly augmented copies of the objects, which stand in for unseen ones.

        All are degraded in quality, and turned and stretched twice as much as usual.
        """
        return cut_augmented(self._scenes, self._job, self.rng)

    def keep(self, mined: Mined) -> None:
        """Add to the stored samples. Beyond `samples.megabytes`, the oldest are dropped."""
        self.negatives = self._newest(self.negatives, mined.negatives)
        self.positives = self._newest(self.positives, mined.positives)

    def task(self, positives: Samples | None = None, negatives: Samples | None = None) -> Task:
        """The stored samples, or these instead, ready for the booster."""
        if negatives is None and not len(self.negatives):
            raise DataError(
                "There is no background to learn from: no image has room for a window clear of "
                "its objects. Add images without the object, with --negatives DIR."
            )
        return Task(
            self.positives if positives is None else positives,
            self.negatives if negatives is None else negatives,
            count_objects(self._scenes),
            lambda cascade, count: self._mine(self._scenes, Wanted(cascade, count)).negatives,
            self._job.frame,
            self.spec.learner,
            self.spec.booster,
            self.rng,
            self._job.workers,
        )

    def fit(self, effort: float = 1.0) -> Cascade:
        """A new cascade on the stored samples, of about `effort` times the full size."""
        return self.spec.booster.fit(self.task(), effort * self._job.effort)

    def without(self, fold: int, rng: Rng) -> Trainer:
        """A copy that has none of one fold's scenes, nor the samples cut from them."""
        rest = copy.copy(self)
        rest._scenes = [scene for scene in self._scenes if scene.fold != fold]
        rest.positives, rest.negatives = (
            samples.select(samples.folds != fold) for samples in (self.positives, self.negatives)
        )
        rest.minings, rest.rng = [], rng
        return rest

    def _scenes_to_correct(self) -> Sequence[Scene]:
        """Where `mistakes` and `worst_mistakes` look."""
        return self._scenes

    def _mine(self, scenes: Sequence[Scene], wanted: Wanted) -> Mined:
        mined = mine(scenes, wanted, self._job, self.rng)
        self.minings.append(
            {
                "weak_learners": len(wanted.cascade or ()),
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
        surplus = len(stored) + len(new) - self._job.capacity
        if surplus > 0:
            stored = stored.select(np.arange(surplus, len(stored)))
        return Samples.join([stored, new])
