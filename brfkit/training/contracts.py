"""The contracts of learners, boosters and bootstraps."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from brfkit.model.cascade import Cascade, Split
from brfkit.parts.part import Part
from brfkit.support.arrays import Array

if TYPE_CHECKING:
    from brfkit.training.boosting.boosting import Boosting, Task
    from brfkit.training.trainer import Trainer


class Learner(Part, ABC):
    """Chooses the tests of each weak learner."""

    kind = "learner"

    @abstractmethod
    def splits(self, boosting: Boosting) -> Iterator[Split]:
        """Yield splits without end, each good under `boosting.weights` as they then stand."""

    def leaves(self, tests: int) -> Array:
        """(2 ** tests,): the leaf that each code falls in. Codes of one leaf share a score."""
        return np.arange(2**tests)


class Booster(Part, ABC):
    """Judges splits, fills their tables, and decides when a window is rejected."""

    kind = "booster"

    @abstractmethod
    def loss(self, positive: Array, negative: Array) -> Array:
        """The cost of leaves that hold these weights, element by element.

        A split costs the sum over its leaves, and lower is better.
        """

    @abstractmethod
    def scores(self, positive: Array, negative: Array) -> Array:
        """The score of each leaf of one split. Weights then change by exp(-label * score)."""

    @abstractmethod
    def floor(self, boosting: Boosting, detection_rate: float, ends_stage: bool) -> float:
        """The floor after the weak learner that was added last.

        At least `detection_rate` of the positives' sums must reach it. -inf rejects nothing.
        """

    @abstractmethod
    def fit(self, task: Task, effort: float) -> Cascade:
        """A new cascade. An `effort` below 1 asks for a draft of about that share of the size."""

    @abstractmethod
    def extend(self, task: Task, cascade: Cascade) -> Cascade:
        """The cascade with stages added that reject the task's negatives, which all survive it."""


class Bootstrap(Part, ABC):
    """Improves a cascade with the windows that it gets wrong."""

    kind = "bootstrap"
    needs_original_data: ClassVar[bool] = True
    """Whether refining needs all that the model was trained on, or just examples of the object."""
    ends_with_fit: ClassVar[bool] = False
    """Whether `train` returns `trainer.fit()`. Validation then repeats only that for each fold."""

    def train(self, trainer: Trainer) -> Cascade:
        """Train from nothing."""
        return self.improve(trainer, trainer.fit())

    @abstractmethod
    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        """A better cascade than the finished one given."""
