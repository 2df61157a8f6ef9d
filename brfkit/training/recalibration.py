"""The operating point of a refined cascade."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.cascade import Cascade
from brfkit.runtime.head import Calibration, Head
from brfkit.training.samples import Samples
from brfkit.training.validation import Trial


def carry_over(old: Head, cascade: Cascade, strained: Samples) -> Calibration:
    """The old calibration, through a line from the old totals of some objects to their new ones.

    The objects are copies distorted beyond anything in training, so equally new to both cascades.
    A fresh calibration on a few held-out images would move the operating point at random.
    """
    shared = strained.survive(old.cascade) & strained.survive(cascade)
    before, after = (strained.totals(own)[shared] for own in (old.cascade, cascade))
    was = old.calibration
    if len(before) < 2 or not before.std() * after.std():
        return was
    # At the low end, the least-squares line loses objects, and the line of equal spreads lets
    # in false alarms. This lies halfway.
    gain = after.std() / before.std() * (1 + max(np.corrcoef(before, after)[0, 1], 0)) / 2
    offset = was.offset + was.slope * (before.mean() - after.mean() / gain)
    return attrs.evolve(was, slope=float(was.slope / gain), offset=float(offset))


def no_more_alarms(
    new: Calibration, after: Sequence[Trial], old: Calibration, before: Sequence[Trial]
) -> Calibration:
    """`new`, with its threshold raised if new images without objects now give more detections."""
    old_totals, new_totals = (
        np.concatenate([[], *(trial.totals for trial in trials if _is_new_background(trial))])
        for trials in (before, after)
    )
    allowed = int((old.scores(old_totals) >= old.threshold).sum())
    if allowed >= len(new_totals):
        return new
    least = float(new.scores(np.sort(new_totals)[-allowed - 1] + 0.5))
    return attrs.evolve(new, threshold=max(new.threshold, least))


def _is_new_background(trial: Trial) -> bool:
    return trial.scene.is_new and trial.scene.is_background
