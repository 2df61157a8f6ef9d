"""The weighted samples that a learner and a booster work on together."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Self

import attrs
import numpy as np

from brfkit.errors import PluginError
from brfkit.kernels.jit import kernel
from brfkit.model.cascade import TABLE_UNIT, Cascade, Split, quantise
from brfkit.model.frame import Frame
from brfkit.model.window import Window
from brfkit.support.arrays import Array, Bytes, Floats, Rng
from brfkit.support.progress import Progress
from brfkit.training.contracts import Booster, Learner
from brfkit.training.sampling.samples import Samples


@attrs.frozen(eq=False)
class Task:
    """What a booster is asked to fit.

    objects: how many different ones the positives are copies of.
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


@attrs.frozen(eq=False)
class Responses:
    """Some probes' responses on some samples, as bytes.

    bins: uint8 (samples, probes). Bin b of probe p holds responses above `threshold(p, b - 1)`.
    rows: the samples' indices. chances: how likely each was to be drawn.
    """

    probes: Array
    bins: Bytes
    lowest: Array
    steps: Array
    rows: Array
    chances: Floats

    def split(self, chosen: Array | list[int], edges: Array | list[int]) -> Split:
        """The tests `bins[:, chosen] > edges`, in the probes' own units."""
        thresholds = self.lowest[chosen] + (np.asarray(edges) + 0.5) * self.steps[chosen]
        return Split(self.probes[chosen], thresholds)


class Boosting:
    """One run of boosting. Learners read it; boosters drive it, in a `with` block.

    samples: positives, then negatives. is_positive: (n,). weights: (n,), which sum to 1.
    sums: each sample's total over the tables added so far, which number `steps`.
    log_loss: the logarithm of the mean of exp(-label * score), which bounds the training error.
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
        drawn, chances = _draw_by_weight(self.weights, rows, self.rng.random())
        return Responses(probes, *self.samples.binned(probes, drawn), drawn, chances)

    def weights_of(self, responses: Responses) -> Array:
        """float32 weights with which the drawn samples stand for all. They sum to 1."""
        weights = self.weights[responses.rows] / responses.chances
        return (weights / weights.sum()).astype(np.float32)  # type: ignore[no-any-return]

    def loss(self, positive: Array, negative: Array) -> Array:
        """The booster's cost of leaves with these weights."""
        return self.task.booster.loss(positive, negative)

    def histograms(self, codes: Bytes, size: int) -> Floats:
        """(2, size): the weight of the positives, then the negatives, that have each code."""
        return _histograms(codes, self.weights, self.positive_count)[:, :size]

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
        by_code = self.histograms(codes, len(leaves))
        table = quantise(self.task.booster.scores(*self.by_leaf(by_code)))[leaves]
        factors = np.exp(np.outer((-TABLE_UNIT, TABLE_UNIT), table))
        normaliser = (factors * by_code).sum()
        self.steps, self.log_loss = self.steps + 1, self.log_loss + math.log(normaliser)
        factors /= normaliser
        _update(codes, table, factors, self.positive_count, self.weights, self.sums)
        return table


def sum_reached_by(sums: Array, share: float) -> float:
    """The highest sum that at least `share` of these reach."""
    lost = min(int(len(sums) * (1 - share) + 1e-6), len(sums) - 1)
    return float(np.partition(sums, lost)[lost])


@kernel
def _draw_by_weight(weights: Floats, count: int, phase: float) -> tuple[Array, Floats]:
    """Systematic sampling without repeats: a sample's chance is min(1, rate * weight)."""
    if count >= len(weights):
        return np.arange(len(weights)), np.ones(len(weights))
    rows, chances = np.empty(count + 1, np.int64), np.empty(count + 1)
    drawn, credit = 0, phase
    for row, weight in enumerate(weights):
        chance = min(weight * count, 1.0)
        credit += chance
        rows[drawn], chances[drawn] = row, chance
        taken = credit >= 1 and drawn < count
        credit -= taken
        drawn += taken
    return rows[:drawn], chances[:drawn]


@kernel
def _histograms(codes: Bytes, weights: Floats, positive_count: int) -> Floats:
    # Four histograms in turn, so that a run of equal codes does not wait on one address.
    partial = np.zeros((4, 2, 256))
    for sample in range(len(codes)):
        partial[sample & 3, np.uint8(sample >= positive_count), codes[sample]] += weights[sample]
    return partial[0] + partial[1] + partial[2] + partial[3]  # type: ignore[no-any-return]


@kernel
def _update(
    codes: Bytes, table: Array, factors: Floats, positive_count: int, weights: Floats, sums: Array
) -> None:
    for sample in range(len(codes)):
        # The floor keeps weights clear of denormal numbers, which are slow.
        factor = factors[np.uint8(sample >= positive_count), codes[sample]]
        weights[sample] = max(weights[sample] * factor, 1e-25)
        sums[sample] += table[codes[sample]]
