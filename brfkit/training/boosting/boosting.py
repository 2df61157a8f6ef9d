"""Learners, boosters, and the weighted samples that they work on together."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache
from typing import Self

import attrs
import numpy as np

from brfkit.errors import PluginError
from brfkit.model.cascade import TABLE_UNIT, Cascade, Split, quantise
from brfkit.model.frame import Frame
from brfkit.model.window import Window
from brfkit.parts.part import Part
from brfkit.support.arrays import Array, Bytes, Floats, Rng
from brfkit.support.progress import Progress
from brfkit.training.boosting.binned_responses import Responses
from brfkit.training.boosting.samples import Samples
from brfkit.training.boosting.weights import LEAST_WEIGHT, add_table, draw_by_weight, weight_by_code


class Learner(Part, ABC):
    """Chooses the tests of each weak learner."""

    kind = "learner"

    @abstractmethod
    def splits(self, boosting: Boosting) -> Iterator[Split]:
        """Yield splits for ever, each chosen under the latest `boosting.weights`."""

    def leaves(self, tests: int) -> Array:
        """(2 ** tests,): the leaf that each code falls in. Codes of one leaf share a score."""
        return np.arange(2**tests)


class Booster(Part, ABC):
    """Gives splits a loss, fills their tables, and decides when a window is rejected."""

    kind = "booster"

    @abstractmethod
    def loss(self, positive: Array, negative: Array) -> Array:
        """The cost of leaves that hold these weights, element by element.

        A split costs the sum over its leaves, and lower is better.
        """

    @abstractmethod
    def scores(self, positive: Array, negative: Array) -> Array:
        """The score of each leaf of one split, from the weight of each class in it."""

    def leaf_scores(self, boosting: Boosting, by_leaf: Callable[[Floats], Floats]) -> Array:
        """As `scores`, for a booster that needs more than the weights.

        by_leaf(values) sums a value of each sample into (2, leaves), the positives first.
        """
        return self.scores(*by_leaf(boosting.weights))

    def next_weights(self, boosting: Boosting) -> Floats:
        """The samples' weights, in any scale, now that `boosting.sums` has a new weak learner.

        By default they are AdaBoost's: the former ones times exp(-label * score).
        """
        return boosting.weights

    @abstractmethod
    def floor(self, boosting: Boosting, detection_rate: float, ends_stage: bool) -> float:
        """The rejection threshold after the weak learner that was added last.

        At least `detection_rate` of `boosting.positive_sums` must reach it. -inf rejects nothing.
        """

    @abstractmethod
    def fit(self, task: Task, effort: float) -> Cascade:
        """A new cascade. An `effort` below 1 asks for about that share of the full size."""

    @abstractmethod
    def extend(self, task: Task, cascade: Cascade) -> Cascade:
        """The cascade with stages added that reject the task's negatives, which all survive it."""


@attrs.frozen(eq=False)
class Task:
    """What a booster is asked to fit.

    objects: how many different objects the positives are copies of.
    draw(cascade, count): up to `count` further negatives that survive `cascade`.
    """

    positives: Samples
    negatives: Samples
    objects: int
    draw: Callable[[Cascade, int], Samples]
    frame: Frame
    learner: Learner
    booster: Booster
    rng: Rng
    progress: Progress

    def leaves(self, tests: int) -> Array:
        """The learner's leaves for a split of this many tests, checked."""
        leaves = np.asarray(self.learner.leaves(tests))
        if leaves.shape != (2**tests,) or not 0 <= leaves.min() <= leaves.max() < 2**tests:
            raise PluginError(
                f"The learner {self.learner.name!r} has no leaves for a split of {tests} tests. "
                "If another learner made part of this model, set learner.name to that one."
            )
        return leaves


class Boosting:
    """One run of boosting. Learners read it; boosters drive it, in a `with` block.

    samples: positives, then negatives. is_positive: (n,). weights: (n,), which sum to 1.
    initial_weights: the weights before the first weak learner.
    sums: each sample's raw score from the tables added so far, which number `steps`.
    log_loss: the sum of the logarithms of each step's weighted mean of exp(-label * score). Under
        AdaBoost's weights, its exponential bounds the training error.
    """

    def __init__(self, task: Task, balanced: bool = True) -> None:
        """`balanced` starts each class with half the weight; otherwise all samples are equal."""
        self.task, self.rng, self.window = task, task.rng, task.frame.window
        self.samples = Samples.join([task.positives, task.negatives])
        self.positive_count, count = len(task.positives), len(self.samples)
        self.is_positive = np.arange(count) < self.positive_count
        self.weights = np.full(count, 1 / count)
        if balanced:
            self.weigh(np.ones(count))
        self.initial_weights = self.weights.copy()
        self.sums = np.zeros(count, np.int32)
        self.steps, self.log_loss = 0, 0.0
        self._splits: Iterator[Split] | None = None
        self._leaves = cache(task.leaves)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # The learner and this object refer to each other, which would keep the samples alive.
        self._splits = None

    @property
    def positive_sums(self) -> Array:
        return self.sums[: self.positive_count]

    @property
    def negative_sums(self) -> Array:
        return self.sums[self.positive_count :]

    def probes(self, count: int, window: Window | None = None) -> Array:
        """Random probes from the feature, within the window or a smaller one at its corner."""
        return self.task.frame.feature.probes(window or self.window, count, self.rng)

    def responses(self, probes: Array, rows: int) -> Responses:
        """Binned responses on at most `rows` samples, drawn by weight."""
        drawn, chances = draw_by_weight(self.weights, rows, self.rng.random())
        return Responses(probes, *self.samples.binned(probes, drawn), drawn, chances)

    def weights_of(self, responses: Responses) -> Array:
        """The drawn samples' float32 weights, each over its chance of being drawn. They sum to 1.

        Sums of these estimate the same sums over all the samples.
        """
        weights = self.weights[responses.rows] / responses.chances
        return (weights / weights.sum()).astype(np.float32)  # type: ignore[no-any-return]

    def loss(self, positive: Array, negative: Array) -> Array:
        """The booster's cost of leaves with these weights."""
        return self.task.booster.loss(positive, negative)

    def histograms(self, codes: Bytes, size: int) -> Floats:
        """(2, size): the weight of the positives, then the negatives, that have each code."""
        return weight_by_code(codes, self.weights, self.positive_count)[:, :size]

    def by_leaf(self, by_code: Array) -> Array:
        """Weights (2, codes, ...) summed into the learner's leaves: (2, leaves, ...)."""
        codes = by_code.shape[1]
        leaves = self._leaves(codes.bit_length() - 1)
        if (leaves == np.arange(codes)).all():
            return by_code
        summed = np.zeros((2, leaves.max() + 1, *by_code.shape[2:]))
        np.add.at(summed.swapaxes(0, 1), leaves, by_code.swapaxes(0, 1))
        return summed

    def next_split(self) -> Split:
        """The learner's choice under the present weights."""
        if self._splits is None:
            self._splits = self.task.learner.splits(self)
        return next(self._splits)

    def weigh(self, weights: Floats) -> None:
        """Replace the weights by these, scaled so that each class has half."""
        positive, negative = np.split(weights, [self.positive_count])
        self.weights = np.concatenate([positive / positive.sum(), negative / negative.sum()]) / 2

    def add(self, split: Split) -> Array:
        """Fill a split's table, move the weights and sums by it, and return it as int8."""
        codes = self.samples.codes(split)
        leaves = self._leaves(len(split.probes))
        booster, by_code = self.task.booster, self.histograms(codes, len(leaves))

        def by_leaf(values: Floats) -> Floats:
            if values is self.weights:
                return self.by_leaf(by_code)
            return self.by_leaf(
                weight_by_code(codes, values, self.positive_count)[:, : len(leaves)]
            )

        table = quantise(booster.leaf_scores(self, by_leaf))[leaves]
        factors = np.exp(np.outer((-TABLE_UNIT, TABLE_UNIT), table))
        normaliser = (factors * by_code).sum()
        self.steps, self.log_loss = self.steps + 1, self.log_loss + math.log(normaliser)
        factors /= normaliser
        add_table(codes, table, factors, self.positive_count, self.weights, self.sums)
        if (weights := booster.next_weights(self)) is not self.weights:
            self.weights = np.maximum(weights / weights.sum(), LEAST_WEIGHT, dtype=np.float64)
        return table


def sum_reached_by(sums: Array, share: float) -> float:
    """The highest threshold that at least `share` of these sums reach."""
    lost = min(int(len(sums) * (1 - share) + 1e-6), len(sums) - 1)
    return float(np.partition(sums, lost)[lost])
