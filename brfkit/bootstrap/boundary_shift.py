"""Chin and Suter's bootstrap. Step numbers are those of their Table 2."""

import math
from itertools import chain
from typing import Literal

import attrs
import numpy as np

from brfkit.plugin import (
    Array,
    Boosting,
    Bootstrap,
    Cascade,
    Samples,
    Split,
    Task,
    Trainer,
    WeakLearner,
    option,
)

_DRAFT_SHARES = (1 / 16, 1 / 4)
_ROWS = 4000


@attrs.frozen
class BoundaryShift(Bootstrap):
    """Keep every probe, and move thresholds and weights to account for the false positives.

    The table is applied to each stage in turn. A fern's tests are shifted one after another.
    Unlike the paper, it spares the first stages, which every window pays for, and gives the false
    positives more weight than the other negatives.
    """

    name = "boundary-shift"

    rounds: int = option(1, "The most times to mine and shift.", 1, 100)
    spared: float = option(
        0.6, "The share of the stages, from the first, left alone. The paper has 0.", 0, 0.99
    )
    emphasis: float = option(20.0, "A false positive's first weight. The paper has 1.", 1, 1000)
    acceptance: Literal["same-set", "printed"] = option(
        "same-set", "Compare old and new error on the same samples, or as steps 5d to 5g print it."
    )
    extra_learners: int = option(10, "The most that step 6 may add to a stage.", 0, 5000)

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        first = int(self.spared * len(cascade.stages()))
        fixed = list(chain(*cascade.stages()[:first]))
        positives = trainer.positives.select(trainer.positives.survive(fixed))
        known: list[Samples] = []
        for _ in range(self.rounds):
            mistakes = trainer.mistakes(cascade).negatives
            if not len(mistakes):
                break
            known = known or _negatives_of(trainer, cascade, len(fixed))
            task = trainer.task(positives, Samples.join(known))
            shifted = [self.shift_stage(task, own, mistakes) for own in cascade.stages()[first:]]
            cascade = Cascade.of(chain(fixed, *shifted))
            known.append(mistakes)
        return cascade

    def shift_stage(
        self, task: Task, stage: list[WeakLearner], mistakes: Samples
    ) -> list[WeakLearner]:
        """Steps 4 to 6, with the task's samples as S and `mistakes` as B."""
        booster, count = task.booster, len(task.positives) + len(task.negatives)
        negatives = Samples.join([task.negatives, mistakes])
        detection_rate = float(task.positives.survive(stage).mean())
        false_positives = negatives.survive(stage).sum()
        in_b = np.arange(count + len(mistakes)) >= count

        shifted: list[WeakLearner] = []
        with Boosting(attrs.evolve(task, negatives=negatives)) as boosting:
            boosting.weigh(np.where(in_b, self.emphasis, 1))
            passing = np.ones(len(negatives), bool)
            for index in range(len(stage) + self.extra_learners):
                old = stage[index] if index < len(stage) else None
                split = self._shifted(boosting, old, in_b) if old else boosting.next_split()
                table = boosting.add(split)
                floor = booster.floor(boosting, detection_rate, False)
                last_floor = booster.floor(boosting, detection_rate, True)
                shifted.append(WeakLearner(split, table, floor, restart=not shifted))
                # Step 6. The floors keep the detection rate, so only false positives can be worse.
                wrong = passing & (boosting.negative_sums >= last_floor)
                if index + 1 >= len(stage) and wrong.sum() <= false_positives:
                    break
                passing &= boosting.negative_sums >= floor
        return [*shifted[:-1], attrs.evolve(shifted[-1], floor=last_floor)]

    def _shifted(self, boosting: Boosting, old: WeakLearner, in_b: Array) -> Split:
        """Steps 5b to 5g."""
        new = _best_thresholds(boosting, old.split)
        old_codes = boosting.samples.codes(old.split)
        judged = np.ones(len(in_b), bool)
        if self.acceptance == "printed":
            judged = ~in_b | (old.table[old_codes] < 0)
        old_error = _error(boosting, old_codes, len(old.table), judged)
        new_error = _error(boosting, boosting.samples.codes(new), len(old.table), judged | True)
        return new if new_error < old_error else old.split


def _negatives_of(trainer: Trainer, cascade: Cascade, spared: int) -> list[Samples]:
    """The negatives of S: those that the weak learners after the `spared` were there to stop."""
    if spared:
        return [trainer.mine(cascade.prefix(spared), breadth=0.1, share=0.5).negatives]
    drafts = [cascade.prefix(math.ceil(share * len(cascade))) for share in _DRAFT_SHARES]
    return [trainer.negatives, *(trainer.mine(draft).negatives for draft in drafts)]


def _error(boosting: Boosting, codes: Array, size: int, judged: Array) -> float:
    """The booster's loss on some of the samples, as a share of their weight."""
    groups, weights = codes + size * ~boosting.is_positive, boosting.weights * judged
    by_code = np.bincount(groups, weights, 2 * size).reshape(2, size)
    return float(boosting.loss(*boosting.by_leaf(by_code)).sum() / weights.sum())


def _best_thresholds(boosting: Boosting, split: Split) -> Split:
    """Step 5e: the same probes, each in turn with its best threshold given the others."""
    responses = boosting.responses(split.probes, _ROWS)
    weights, size = boosting.weights_of(responses), 2 ** len(split.probes)
    codes = boosting.samples.codes(split)[responses.rows].astype(np.intp)
    class_offsets = size * ~boosting.is_positive[responses.rows]
    edges = []
    for test, bins in enumerate(responses.bins.T):
        bit = 1 << test
        codes &= ~bit
        histogram = np.bincount((class_offsets + codes) * 256 + bins, weights, 2 * size * 256)
        by_code = histogram.reshape(2, size, 256).cumsum(axis=2)
        failing = np.flatnonzero(np.arange(size) & bit == 0)
        by_code[:, failing + bit] = by_code[:, failing, -1:] - by_code[:, failing]
        edges.append(int(boosting.loss(*boosting.by_leaf(by_code)).sum(axis=0).argmin()))
        codes |= bit * (bins > edges[-1])
    return responses.split(list(range(len(edges))), edges)
