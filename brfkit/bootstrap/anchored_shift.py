"""The least change to a cascade that takes its false positives below the operating point.

Chin and Suter's Table 2 boosts each stage afresh, which moves every window's raw score and loses
unfamiliar objects. This lowers the sum of two costs instead: the mean squared change in the raw
scores of some samples, called anchors, and a logistic cost on each false positive that is above or
near the operating point.
"""

import attrs
import numpy as np

from brfkit.bootstrap.refitting import refit
from brfkit.bootstrap.rejection_thresholds import keeping_positives
from brfkit.plugin import Cascade, Floats, Samples, Split, Task, Trainer

_SWEEPS = 3
"""Times that each weak learner is refitted."""
_SOFTNESS = 0.06
"""The width of the logistic cost's bend, in standard deviations of the positives' raw scores."""
_LEAST_CURVATURE = 0.25
"""Far above the operating point the cost is straight, and a parabola as flat would overshoot."""
_EARLY_SHARE = 0.3
"""This first share of the weak learners sets the cost of a scan, so it is left alone. The
background windows that pass it are the negative anchors."""
_MOST_SHIFTED = 256
"""More weak learners would have the freedom to hold the anchors while other windows drift."""


def shift_with_anchors(trainer: Trainer, cascade: Cascade, rounds: int, force: float) -> Cascade:
    """Mine the worst mistakes and shift, until there are none or `rounds` are over."""
    # Without an operating point, boosting's own boundary between the classes serves.
    raw_threshold = trainer.cut or 0.0
    early = int(_EARLY_SHARE * len(cascade))
    spared = max(early, len(cascade) - _MOST_SHIFTED)
    near_misses = trainer.mine(cascade.prefix(early or 1), breadth=0.1, share=0.5).negatives
    # Anchored by the training samples alone, it would lose objects that differ from them.
    positives = Samples.join([trainer.positives, trainer.untidy_positives()])
    task = trainer.task(positives, near_misses)
    for _ in range(rounds):
        mistakes = trainer.worst_mistakes(cascade)
        if not len(mistakes):
            break
        cascade = anchored_shift(task, cascade, spared, mistakes, raw_threshold, force)
    return cascade


def anchored_shift(
    task: Task, cascade: Cascade, spared: int, mistakes: Samples, raw_threshold: float, force: float
) -> Cascade:
    """The cascade with the weak learners after the first `spared` refitted, one at a time.

    task: its positives and negatives are the anchors, and each class weighs 1.
    raw_threshold: what `mistakes` should fall below. force: what they weigh together.
    """
    parts = [task.positives, task.negatives, mistakes]
    samples, counts = Samples.join(parts), [len(part) for part in parts]
    wrong = slice(len(samples) - len(mistakes), None)
    raw_scores, changes = samples.totals(cascade), np.zeros(len(samples))
    softness = max(_SOFTNESS * raw_scores[: counts[0]].std(), 1)
    excess = (raw_scores[wrong] - raw_threshold) / softness
    force /= max(_logistic(excess).sum(), 1)

    originals, weights = list(cascade), np.repeat(1 / np.maximum(counts, 1), counts)
    learners = originals.copy()
    visits = list(range(spared, len(learners))) * _SWEEPS
    for index in task.progress.track(visits, "Shifting", len(visits)):
        # Each cost is taken as a parabola in the sample's raw score, of this slope and curvature.
        slopes, alarms = weights * changes, _logistic(excess + changes[wrong] / softness)
        slopes[wrong] = force * softness * alarms
        weights[wrong] = force * alarms * np.maximum(1 - alarms, _LEAST_CURVATURE)
        old = learners[index]
        probes, thresholds, table = old.split.probes, old.split.thresholds.copy(), old.table.copy()
        leaves = task.leaves(len(probes))
        changes += refit(samples.responses(probes), thresholds, table, leaves, slopes, weights)
        learners[index] = attrs.evolve(old, split=Split(probes, thresholds), table=table)
    return Cascade.of(keeping_positives(task.positives, originals, learners))


def _logistic(values: Floats) -> Floats:
    return np.asarray((1 + np.tanh(values / 2)) / 2)
