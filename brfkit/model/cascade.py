"""A cascade as plain arrays, whichever learner and booster made it."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from brfkit.errors import ModelError
from brfkit.support.arrays import Array, frozen_copy

MAX_TESTS = 8
"""Tests in one weak learner: its code fits a byte."""

TABLE_UNIT = 1 / 32
"""The score that one step of a trained, fixed-point table stands for."""

PLANE, ROW, COLUMN, WEIGHT = range(4)
"""The last axis of a probe array."""


def _as_probes(values: ArrayLike) -> Array:
    return np.asarray(values, np.int16)


def _as_thresholds(values: ArrayLike) -> Array:
    return np.asarray(values, np.float32)


@attrs.frozen(eq=False)
class Split:
    """Up to eight tests `probe > threshold`, whose results make a code, the first in bit 0.

    probes: int16 (tests, terms, 4). A probe is the sum over its terms of
        weight * planes[plane, row, column], counted from the window's top left cell, times the
        window's gain if the feature has one. Terms of weight 0 are padding.
    thresholds: float32 (tests,), in the probes' own units.
    """

    probes: Array = attrs.field(converter=_as_probes)
    thresholds: Array = attrs.field(converter=_as_thresholds)


@attrs.frozen(eq=False)
class WeakLearner:
    """A split, with the table of scores and the rejection threshold that a booster gave it.

    table: (2 ** tests,), what each code adds to the stage sum and the raw score.
        Trained tables are int8.
    floor: the rejection threshold. A window is rejected if, after this look-up, the sum of its
        scores in the present stage is below it.
    restart: whether the stage sum starts again from zero here.
    """

    split: Split
    table: Array
    floor: float = -np.inf
    restart: bool = False


def quantise(scores: Array) -> Array:
    """Real scores as a fixed-point table, which holds -3.97..3.97."""
    return np.clip(np.rint(scores / TABLE_UNIT), -127, 127).astype(np.int8)


@attrs.frozen(eq=False)
class Cascade:
    """Weak learners in order, their arrays joined end to end. See `WeakLearner` and `Split`.

    A window survives if its stage sum reaches the rejection threshold, in `floors`, after every
    weak learner. Its raw score is the sum of all its look-ups, in all stages. Tables are int8, or
    float64 for cascades trained elsewhere.
    """

    probes: Array = attrs.field(converter=frozen_copy)
    thresholds: Array = attrs.field(converter=frozen_copy)
    test_counts: Array = attrs.field(converter=frozen_copy)
    tables: Array = attrs.field(converter=frozen_copy)
    floors: Array = attrs.field(converter=frozen_copy)
    restarts: Array = attrs.field(converter=frozen_copy)

    def __attrs_post_init__(self) -> None:
        counts = self.test_counts
        _expect("test_counts", counts, (counts.size,), np.uint8)
        if not counts.size or counts.min() < 1 or counts.max() > MAX_TESTS:
            raise ModelError(f"a cascade needs weak learners of 1 to {MAX_TESTS} tests each")
        tests, entries = int(counts.sum()), int((1 << counts.astype(np.int64)).sum())
        terms = max(1, self.probes.size // (4 * tests))
        _expect("probes", self.probes, (tests, terms, 4), np.int16)
        _expect("thresholds", self.thresholds, (tests,), np.float32)
        _expect("tables", self.tables, (entries,), np.int8, np.float64)
        _expect("floors", self.floors, counts.shape, np.float64)
        _expect("restarts", self.restarts, counts.shape, np.bool_)
        finite = np.isfinite(self.thresholds).all() and np.isfinite(self.tables).all()
        if not finite or np.isnan(self.floors).any():
            raise ModelError("a threshold or a table entry is not a finite number")

    @classmethod
    def of(cls, learners: Iterable[WeakLearner]) -> Cascade:
        learners = list(learners)
        probes = [learner.split.probes for learner in learners]
        counts = [len(block) for block in probes]
        joined = np.zeros((sum(counts), max(block.shape[1] for block in probes), 4), np.int16)
        for end, block in zip(np.cumsum(counts), probes, strict=True):
            joined[end - len(block) : end, : block.shape[1]] = block
        return cls(
            joined,
            np.concatenate([learner.split.thresholds for learner in learners]),
            np.array(counts, np.uint8),
            np.concatenate([learner.table for learner in learners]),
            np.array([learner.floor for learner in learners], np.float64),
            np.array([learner.restart for learner in learners], np.bool_),
        )

    def __len__(self) -> int:
        return len(self.test_counts)

    def __iter__(self) -> Iterator[WeakLearner]:
        test = entry = 0
        for index, count in enumerate(self.test_counts.tolist()):
            split = Split(self.probes[test : test + count], self.thresholds[test : test + count])
            table = self.tables[entry : entry + 2**count]
            yield WeakLearner(split, table, float(self.floors[index]), bool(self.restarts[index]))
            test, entry = test + count, entry + 2**count

    def __reduce__(self) -> tuple[Any, ...]:
        # Through the constructor, so that a copy is checked and read-only too.
        return type(self), attrs.astuple(self, recurse=False)

    def prefix(self, count: int) -> Cascade:
        """The first `count` weak learners, which let more windows through."""
        return Cascade.of(islice(self, count))

    def stages(self) -> list[list[WeakLearner]]:
        """The weak learners, grouped by the stage sum that they add to."""
        stages: list[list[WeakLearner]] = []
        for learner in self:
            if learner.restart or not stages:
                stages.append([])
            stages[-1].append(learner)
        return stages


def probes_fit(probes: Array, footprint: tuple[int, ...]) -> bool:
    """Whether every term lies within a window's (planes, rows, columns)."""
    places = probes[..., :WEIGHT]
    return bool(((places >= 0) & (places < footprint)).all())


def _expect(name: str, array: Array, shape: tuple[int, ...], *dtypes: type) -> None:
    if array.shape != shape or array.dtype not in dtypes:
        raise ModelError(
            f"{name} should be {np.dtype(dtypes[0])} {shape}, not {array.dtype} {array.shape}"
        )
