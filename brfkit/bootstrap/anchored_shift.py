"""The least shift of thresholds and tables that takes false positives below the cut.

Table 2 boosts each stage afresh, which moves every window's total and loses unfamiliar objects.
This lowers the sum of two costs instead: the mean squared change in the totals of some anchors,
and a logistic cost on each false positive that is near the cut or above it.
"""

from collections.abc import Iterator

import attrs
import numpy as np

from brfkit.bootstrap.refitting import refit
from brfkit.plugin import Cascade, Floats, Samples, Split, Task, WeakLearner, sum_reached_by

_SWEEPS = 3
_SOFTNESS = 0.06
"""The width of the logistic cost's bend, in standard deviations of the positives' totals."""
_LEAST_CURVATURE = 0.25
"""Far above the cut the cost is straight, and a parabola as flat would overshoot."""


def anchored_shift(
    task: Task, cascade: Cascade, spared: int, mistakes: Samples, cut: float, force: float
) -> Cascade:
    """The cascade with the weak learners after the first `spared` refitted, one at a time.

    task: its positives and negatives are the anchors, and each class weighs 1.
    cut: the total that `mistakes` should fall below. force: what they weigh together.
    """
    parts = [task.positives, task.negatives, mistakes]
    samples, counts = Samples.join(parts), [len(part) for part in parts]
    wrong = slice(len(samples) - len(mistakes), None)
    totals, changes = samples.totals(cascade), np.zeros(len(samples))
    softness = max(_SOFTNESS * totals[: counts[0]].std(), 1)
    excess = (totals[wrong] - cut) / softness
    force /= max(_logistic(excess).sum(), 1)

    originals, weights = list(cascade), np.repeat(1 / np.maximum(counts, 1), counts)
    learners = originals.copy()
    visits = list(range(spared, len(learners))) * _SWEEPS
    for index in task.progress.track(visits, "Shifting", len(visits)):
        # Each cost is taken as a parabola in the sample's total, of this slope and curvature.
        slopes, alarms = weights * changes, _logistic(excess + changes[wrong] / softness)
        slopes[wrong] = force * softness * alarms
        weights[wrong] = force * alarms * np.maximum(1 - alarms, _LEAST_CURVATURE)
        old = learners[index]
        probes, thresholds, table = old.split.probes, old.split.thresholds.copy(), old.table.copy()
        leaves = task.leaves(len(probes))
        changes += refit(samples.responses(probes), thresholds, table, leaves, slopes, weights)
        learners[index] = attrs.evolve(old, split=Split(probes, thresholds), table=table)
    return Cascade.of(_with_floors_kept(task.positives, originals, learners))


def _logistic(values: Floats) -> Floats:
    return np.asarray((1 + np.tanh(values / 2)) / 2)


def _with_floors_kept(
    positives: Samples, old: list[WeakLearner], new: list[WeakLearner]
) -> Iterator[WeakLearner]:
    """The new weak learners, each floor lowered if it would pass fewer positives than it did."""
    sums = np.zeros((2, len(positives)))
    for was, now in zip(old, new, strict=True):
        sums *= not was.restart
        scores = positives.totals([was])
        sums += scores, scores if now is was else positives.totals([now])
        before, after = (sums >= was.floor).mean(axis=1)
        yield now if after >= before else attrs.evolve(now, floor=sum_reached_by(sums[1], before))
