"""The operating point of a refined cascade."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade
from brfkit.model.view import View
from brfkit.training.calibration.validation import Trial, curve_of
from brfkit.training.sampling.samples import Samples

_LEEWAY, _MOST_LEEWAY = 0.3, 0.05
"""Objects unlike any in training fall further than the copies do. They are given this share of
the scatter about the line, up to this share of the totals' spread."""


def carry_over(old: View, was: Calibration, cascade: Cascade, untidy: Samples) -> Calibration:
    """The old calibration, through a line from the old totals of some objects to their new ones.

    The objects are fresh, distorted copies, which neither cascade has been fitted to.
    A fresh calibration on a few held-out images would move the operating point at random.
    """
    (old_alive, before), (new_alive, after) = untidy.run(old.cascade), untidy.run(cascade)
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
    new: Calibration, after: Sequence[Trial], old: Calibration, before: Sequence[Trial]
) -> Calibration:
    """`new`, with its threshold raised if the trials now show more false positives than they did.

    It stops short where more objects than false positives would go.
    """
    _, allowed = curve_of(before, old).counts_at(old.threshold)
    curve = curve_of(after)
    surplus = curve.scores[~curve.correct][allowed:]
    # From the present cut upwards, so that of cuts that do equally well, the lowest wins.
    cuts = np.append(surplus[new.scores(surplus) >= new.threshold] + 0.5, new.raw_threshold)[::-1]
    kept = np.searchsorted(-curve.scores, -cuts, side="right")
    right_less_wrong = np.append(0, np.cumsum(2 * curve.correct - 1))[kept]
    best = right_less_wrong.argmax()
    return attrs.evolve(new, threshold=float(new.scores(cuts[best]))) if best else new
