"""The operating point of a refined cascade."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.calibration import Calibration
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.calibration.validation import Trial, pooled

_LEAST_ALARMS = 20


def carry_over(was: Calibration, before: Sequence[Trial], after: Sequence[Trial]) -> Calibration:
    """The old calibration, moved so that the same scenes' objects and false alarms score alike."""
    old, new = pooled(before).curve(), pooled(after).curve()
    right = min(old.correct.sum(), new.correct.sum())
    wrong = min((~old.correct).sum(), (~new.correct).sum(), max(right // 4, _LEAST_ALARMS))
    if not right or not wrong:
        return was
    (old_low, old_high), (new_low, new_high) = (
        (own.scores[~own.correct][:wrong].mean(), own.scores[own.correct][:right].mean())
        for own in (old, new)
    )
    gain = float(np.clip((new_high - new_low) / max(old_high - old_low, 1e-9), 0.5, 2))
    offset = was.offset + was.slope * (old_low - new_low / gain)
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
