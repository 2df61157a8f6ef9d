"""Table 2 of Chin and Suter, whose step numbers these are: one stage, boosted afresh."""

import attrs
import numpy as np

from brfkit.plugin import Array, Boosting, Samples, Split, Task, WeakLearner

_ROWS = 4000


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
            floor = booster.floor(boosting, detection_rate, False)
            last_floor = booster.floor(boosting, detection_rate, True)
            shifted.append(WeakLearner(split, table, floor, restart=not shifted))
            # Step 6. The floors keep the detection rate, so only false positives can be worse.
            wrong = passing & (boosting.negative_sums >= last_floor)
            if index + 1 >= len(stage) and wrong.sum() <= false_positives:
                break
            passing &= boosting.negative_sums >= floor
    return [*shifted[:-1], attrs.evolve(shifted[-1], floor=last_floor)]


def _shifted(boosting: Boosting, old: WeakLearner, in_b: Array, as_printed: bool) -> Split:
    """Steps 5b to 5g."""
    new = _best_thresholds(boosting, old.split)
    old_codes = boosting.samples.codes(old.split)
    judged = np.ones(len(in_b), bool)
    if as_printed:
        judged = ~in_b | (old.table[old_codes] < 0)
    old_error = _error(boosting, old_codes, len(old.table), judged)
    new_error = _error(boosting, boosting.samples.codes(new), len(old.table), judged | True)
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
