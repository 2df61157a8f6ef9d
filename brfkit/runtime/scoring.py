"""The last step: one box for each object of each class, with its calibrated score."""

import math

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined, jitable
from brfkit.runtime.candidates import close_ranks, sort
from brfkit.runtime.suppression import Rules, suppress
from brfkit.support.arrays import Array, Bytes

STORED_THRESHOLDS = -1.0
"""As a threshold, it stands for each class's own operating point."""

ROUNDING = 1e-12
"""A stored threshold can be the very score of some window, computed by another library's `exp`.
A score that falls short of a threshold by this share still reaches it."""


@inlined
def _calibrated(raw_score: float, slope: float, offset: float) -> float:
    return 1 / (1 + math.exp(-min(max(slope * raw_score + offset, -700.0), 700.0)))


@bare_kernel
def _weakest_reported(
    candidates: Array, slope: float, offset: float, threshold: float, least_score: float
) -> float:
    """The lowest raw score among sorted candidates that reaches the threshold, or infinity."""
    low, high = 0, len(candidates)
    while low < high:
        middle = (low + high) // 2
        raw_score = candidates[middle].score
        reaches = _calibrated(raw_score, slope, offset) >= threshold * (1 - ROUNDING)
        low, high = (middle + 1, high) if reaches and raw_score >= least_score else (low, middle)
    return candidates[low - 1].score if low else np.inf


@bare_kernel
def _count_of(candidates: Array, label: int) -> int:
    """How many at the front have this label."""
    count = 0
    while count < len(candidates) and candidates[count].label == label:
        count += 1
    return count


@bare_kernel
def _calibrate(candidates: Array, slope: float, offset: float, threshold: float) -> None:
    """Those that soft suppression has put below the threshold are kept no longer."""
    for box in candidates:
        if box.is_kept:
            box.raw_score, box.score = box.score, _calibrated(box.score, slope, offset)
            box.is_kept = box.score >= threshold * (1 - ROUNDING)


@jitable
def final_detections(
    candidates: Array, classes: Array, threshold: float, rules: Rules, scratch: Bytes
) -> int:
    """Leave the detections at the front of `candidates`, best first, and return their number."""
    sort(candidates, True, scratch)
    start = 0
    for label in range(len(classes)):
        own, members = classes[label], candidates[start:]
        members = members[: _count_of(members, label)]
        least = own.threshold if threshold < 0 else threshold
        weakest = _weakest_reported(members, own.slope, own.offset, least, rules.least_score)
        weakest = weakest if own.is_wanted else np.inf
        reported = Rules(
            rules.overlap, weakest, True, rules.votes, rules.is_oriented, rules.penalty
        )
        suppress(members, reported, scratch)
        _calibrate(members, own.slope, own.offset, least)
        start += len(members)
    count = close_ranks(candidates)
    sort(candidates[:count], False, scratch)
    return count
