"""The operating point of a refined cascade."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.sampling.samples import Samples

_LEEWAY, _MOST_LEEWAY = 0.3, 0.05
"""Objects unlike any in training fall further than the copies do. They are given this share of
the scatter about the line, up to this share of the raw scores' spread."""


def carry_over(was: Calibration, views: Sequence[tuple[Cascade, Cascade, Samples]]) -> Calibration:
    """The old calibration, through a line from some objects' old raw scores to their new ones.

    views: the old and the new cascade of each, and fresh, distorted copies of its objects, which
    neither has been fitted to. A fresh calibration on a few held-out images would move the
    operating point at random.
    """
    runs = [(*samples.run(old), *samples.run(new)) for old, new, samples in views]
    old_alive, before, new_alive, after = map(np.concatenate, zip(*runs, strict=True))
    shared = old_alive & new_alive
    before, after = before[shared], after[shared]
    if len(before) < 2 or not before.std() * after.std():
        return was
    # At the low end, the least-squares line loses objects, and the line of equal spreads lets
    # in false alarms. This lies halfway.
    likeness = np.clip(np.corrcoef(before, after)[0, 1], 0, 1)
    gain = after.std() / before.std() * (1 + likeness) / 2
    leeway = after.std() * min(_LEEWAY * np.sqrt(1 - likeness**2), _MOST_LEEWAY)
    offset = was.offset + was.slope * (before.mean() - (after.mean() - leeway) / gain)
    return attrs.evolve(was, slope=float(was.slope / gain), offset=float(offset))


def no_more_alarms(
    new: Calibration, after: HeldOut, old: Calibration, before: HeldOut
) -> Calibration:
    """`new`, with its threshold raised if the same images show more false positives than before.

    It stops short where more objects than false positives would go.
    """
    _, allowed = before.curve(old).counts_at(old.threshold)
    curve = after.curve()
    surplus = curve.scores[~curve.correct][allowed:]
    # From the present threshold upwards, so that of those that do equally well, the lowest wins.
    reported = surplus[new.scores(surplus) >= new.threshold]
    thresholds = np.append(reported + 0.5, new.raw_threshold)[::-1]
    kept = np.searchsorted(-curve.scores, -thresholds, side="right")
    right_less_wrong = np.append(0, np.cumsum(2 * curve.correct - 1))[kept]
    best = right_less_wrong.argmax()
    return attrs.evolve(new, threshold=float(new.scores(thresholds[best]))) if best else new
