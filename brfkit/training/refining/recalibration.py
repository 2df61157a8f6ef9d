"""The operating point of a refined detector."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.evaluation.curve import Curve
from brfkit.model.calibration import Calibration
from brfkit.support.arrays import Floats
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.calibration.validation import Trial, pooled

_LEAST_ALARMS = 20
"""Scores are matched on at least this many detections, so that no single one decides."""
_CAUTION = 0.4
"""Where false alarms crowd round the threshold, about half would rise across it by chance. So it
goes up by this share of the scatter between the two detectors' scores."""


def carry_over(
    was: Calibration, before: Sequence[Trial], after: Sequence[Trial], is_cautious: bool
) -> Calibration:
    """The old calibration, applied to new raw scores that a straight line maps to the old ones.

    before, after: each detector's trials in the same scenes. is_cautious: see `_CAUTION`.

    The line goes through the mean score of the highest false alarms, which lie near the threshold.
    Objects only give its slope: both detectors have learnt them, so they score far above it. A
    fresh calibration on a few held-out images would move the operating point at random.
    """
    old, new = pooled(before).curve(), pooled(after).curve()
    right, wrong = old.counts_at(was.raw_threshold)
    old_objects, new_objects = _highest(old, new, True, max(right, _LEAST_ALARMS))
    old_alarms, new_alarms = _highest(old, new, False, max(2 * wrong, _LEAST_ALARMS))
    if not len(old_objects):
        return was
    if not len(old_alarms):
        # The faintest objects are then the nearest to the threshold.
        old_alarms, new_alarms = (own[len(own) * 3 // 4 :] for own in (old_objects, new_objects))
    old_span, new_span = (
        abs(objects.mean() - alarms.mean()) + objects.std()
        for objects, alarms in ((old_objects, old_alarms), (new_objects, new_alarms))
    )
    gain = new_span / old_span if old_span and new_span else 1.0
    shift = old_alarms.mean() - new_alarms.mean() / gain
    if is_cautious:
        shift -= _CAUTION * _scatter(before, after, gain) * wrong / (wrong + _LEAST_ALARMS / 2)
    slope, offset = was.slope / gain, was.offset + was.slope * shift
    return attrs.evolve(was, slope=float(slope), offset=float(offset))


def _highest(old: Curve, new: Curve, correct: bool, count: int) -> tuple[Floats, Floats]:
    """Equally many of each curve's highest right, or wrong, detections' scores."""
    before, after = (own.scores[own.correct == correct][:count] for own in (old, new))
    return before[: len(after)], after[: len(before)]


def _scatter(before: Sequence[Trial], after: Sequence[Trial], gain: float) -> float:
    """The standard deviation of the change in each scene's best score, in old raw scores."""
    changes = [
        new.found.raw_scores.max() / gain - old.found.raw_scores.max()
        for old, new in zip(before, after, strict=True)
        if len(old.outcomes) and len(new.outcomes)
    ]
    return float(np.std(changes or 0))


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
