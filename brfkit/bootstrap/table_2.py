"""Table 2 of Chin and Suter, whose step numbers these are: each stage is boosted afresh.

S is the paper's name for the samples that the cascade was trained on, and B for its mistakes.
"""

import math
from itertools import chain

import attrs
import numpy as np

from brfkit.plugin import Array, Boosting, Cascade, Samples, Split, Task, Trainer, WeakLearner

_ROWS = 4000
"""Samples, drawn by weight, on which a threshold is chosen."""
_PREFIX_SHARES = (1 / 16, 1 / 4)
"""The mistakes of these first parts of a cascade stand in for the negatives that trained it."""


def shift_by_table_2(
    trainer: Trainer, cascade: Cascade, rounds: int, as_printed: bool, extra: int
) -> Cascade:
    """Mine the mistakes and shift every stage, until there are none or `rounds` are over."""
    known: list[Samples] = []
    for _ in range(rounds):
        mistakes = trainer.mistakes(cascade).negatives
        if not len(mistakes):
            break
        known = known or _negatives_learnt(trainer, cascade)
        task = trainer.task(negatives=Samples.join(known))
        stages = [shift_stage(task, own, mistakes, as_printed, extra) for own in cascade.stages()]
        cascade = Cascade.of(chain(*stages))
        known.append(mistakes)
    return cascade


def _negatives_learnt(trainer: Trainer, cascade: Cascade) -> list[Samples]:
    """The negatives of S: some for each depth of the cascade."""
    prefixes = [cascade.prefix(math.ceil(share * len(cascade))) for share in _PREFIX_SHARES]
    return [trainer.negatives, *(trainer.mine(prefix).negatives for prefix in prefixes)]


def shift_stage(
    task: Task, stage: list[WeakLearner], mistakes: Samples, as_printed: bool, extra: int
) -> list[WeakLearner]:
    """Steps 4 to 6, with the task's samples as S and `mistakes` as B. Step 6 adds up to `extra`."""
    booster, count = task.booster, len(task.positives) + len(task.negatives)
    negatives = Samples.join([task.negatives, mistakes])
    detection_rate = float(task.positives.survive(stage).mean())
    false_positives = negatives.survive(stage).sum()
    in_b = np.arange(count + len(mistakes)) >= count

    shifted: list[WeakLearner] = []
    with Boosting(attrs.evolve(task, negatives=negatives)) as boosting:
        passing = np.ones(len(negatives), bool)
        for index in range(len(stage) + extra):
            old = stage[index] if index < len(stage) else None
            split = _shifted(boosting, old, in_b, as_printed) if old else boosting.next_split()
            table = boosting.add(split)
            rejection_threshold = booster.floor(boosting, detection_rate, False)
            stage_threshold = booster.floor(boosting, detection_rate, True)
            shifted.append(WeakLearner(split, table, rejection_threshold, restart=not shifted))
            # Step 6. The detection rate is met already, so only false positives can be worse.
            wrong = passing & (boosting.negative_sums >= stage_threshold)
            if index + 1 >= len(stage) and wrong.sum() <= false_positives:
                break
            passing &= boosting.negative_sums >= rejection_threshold
    return [*shifted[:-1], attrs.evolve(shifted[-1], floor=stage_threshold)]


def _shifted(boosting: Boosting, old: WeakLearner, in_b: Array, as_printed: bool) -> Split:
    """Steps 5b to 5g: the split with new thresholds, if that errs less than the old one."""
    new = _best_thresholds(boosting, old.split)
    old_codes = boosting.samples.codes(old.split)
    every = np.ones(len(in_b), bool)
    # As printed, the old error counts S and only those of B that the old split already rejects.
    judged = ~in_b | (old.table[old_codes] < 0) if as_printed else every
    old_error = _error(boosting, old_codes, len(old.table), judged)
    new_error = _error(boosting, boosting.samples.codes(new), len(old.table), every)
    return new if new_error < old_error else old.split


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
