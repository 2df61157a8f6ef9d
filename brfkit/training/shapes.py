"""The window shapes that a class needs: k-means on the logarithm of its boxes' aspect ratios."""

import math
from typing import Literal

import numpy as np

from brfkit.support.arrays import Array, Floats, Mask
from brfkit.support.boxes import sides

NEAR = math.log(1.5)
"""A view suits the boxes whose aspect ratio is within 1.5 times of its own."""
REACH = math.log(2.25)
"""Boxes of equal area whose aspect ratios differ 2.25 times have an IoU of 0.5."""

_MOST_VIEWS = 5
"""Each view is another cascade to train and to scan with."""
_SHARE_NEAR = 0.95
"""Views are added until this share of the boxes is NEAR one. The rest are not worth a scan."""
_BOXES_PER_VIEW, _LARGE_GAIN = 25, 1 / 3
"""A further view for boxes that are already within REACH needs this many boxes to learn from,
unless it brings this share of all the boxes NEAR a view."""
_STRAY_BOXES, _STRAY_SHARE = 2, 0.02
"""Up to this many boxes beyond REACH, or this share, are taken for labelling errors and get no view
of their own."""


def log_aspects(boxes: Floats) -> Floats:
    """The logarithm of each box's width over its height."""
    return np.asarray(np.log(np.divide(*sides(boxes).T)))


def choose_shapes(boxes: Floats, at_edge: Mask, views: int | Literal["auto"]) -> Floats:
    """The log aspect ratio of each view, the one with the most boxes first.

    "auto" takes the fewest views that leave 95% of the boxes near one, while each has enough
    boxes. A view with fewer is accepted if no other view could match its boxes at an IoU of 0.5.
    at_edge: which boxes touch their image's edge.
    """
    aspects = log_aspects(boxes)
    if views != "auto":
        return _cluster(aspects, views)
    chosen = _cluster(aspects, 1)
    # If most objects are whole, the shape of one that the image's edge truncates counts for less.
    near = np.where(at_edge & (at_edge.mean() < 0.5), REACH, NEAR)
    strays = max(_STRAY_BOXES, _STRAY_SHARE * len(boxes))
    for count in range(2, _MOST_VIEWS + 1):
        shapes = _cluster(aspects, count)
        before, after = (np.abs(aspects - own[:, None]).min(axis=0) for own in (chosen, shapes))
        enough_boxes = np.bincount(_nearest(aspects, shapes)).min() >= _BOXES_PER_VIEW
        near_before, near_after = (before <= near).mean(), (after <= near).mean()
        worthwhile = enough_boxes or near_after - near_before >= _LARGE_GAIN
        fits_better = near_before < _SHARE_NEAR and worthwhile
        unreached = int((before > REACH).sum())
        if fits_better or unreached > max(strays, int((after > REACH).sum())):
            chosen = shapes
    return chosen


def _cluster(aspects: Floats, count: int) -> Floats:
    """At most `count` centres. A lone one is the median, which stray boxes do not move."""
    if count == 1:
        return np.median(aspects, keepdims=True)
    # Two starts: quantiles find clusters of similar size, and even steps a small, distant one.
    starts = (
        np.quantile(aspects, (np.arange(count) + 0.5) / count),
        np.linspace(aspects.min(), aspects.max(), count),
    )
    centres = min(
        (_k_means(aspects, start) for start in starts),
        key=lambda own: float(np.square(aspects - own[_nearest(aspects, own)]).sum()),
    )
    members = np.bincount(_nearest(aspects, centres), minlength=len(centres))
    return centres[np.argsort(-members, kind="stable")[: np.count_nonzero(members)]]


def _k_means(aspects: Floats, centres: Floats) -> Floats:
    for _ in range(30):
        nearest = _nearest(aspects, centres)
        centres = np.array([aspects[nearest == index].mean() for index in np.unique(nearest)])
    return centres


def _nearest(aspects: Floats, centres: Floats) -> Array:
    return np.asarray(np.abs(aspects - centres[:, None]).argmin(axis=0))
