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
_SHARE_NEAR = 0.95
_BOXES_A_VIEW, _LARGE_GAIN = 25, 1 / 3
"""Views that only fit their boxes better need this many each to learn from, unless they bring
this share of all the boxes near a view."""
_STRAY_BOXES, _STRAY_SHARE = 2, 0.02
"""So few boxes beyond reach are taken for slips of labelling, and get no view of their own."""


def log_aspects(boxes: Floats) -> Floats:
    """The logarithm of each box's width over its height."""
    return np.asarray(np.log(np.divide(*sides(boxes).T)))


def choose_shapes(boxes: Floats, at_edge: Mask, views: int | Literal["auto"]) -> Floats:
    """The log aspect ratio of each view, the one with the most boxes first.

    "auto" takes the fewest views that leave 95% of the boxes near one, while each has enough
    boxes. Smaller views are accepted where they bring boxes within reach that no view could find.
    at_edge: which boxes touch their image's edge.
    """
    aspects = log_aspects(boxes)
    if views != "auto":
        return _cluster(aspects, views)
    chosen = _cluster(aspects, 1)
    # If most objects are whole, one that the edge cuts short has no shape of its own.
    near = np.where(at_edge & (at_edge.mean() < 0.5), REACH, NEAR)
    strays = max(_STRAY_BOXES, _STRAY_SHARE * len(boxes))
    for count in range(2, _MOST_VIEWS + 1):
        shapes = _cluster(aspects, count)
        before, after = (np.abs(aspects - own[:, None]).min(axis=0) for own in (chosen, shapes))
        well_fed = np.bincount(_nearest(aspects, shapes)).min() >= _BOXES_A_VIEW
        near_before, near_after = (before <= near).mean(), (after <= near).mean()
        worthwhile = well_fed or near_after - near_before >= _LARGE_GAIN
        fits_better = near_before < _SHARE_NEAR and worthwhile
        unreached = (before > REACH).sum()
        if fits_better or unreached > max(strays, (after > REACH).sum()):
            chosen = shapes
    return chosen


def _cluster(aspects: Floats, count: int) -> Floats:
    """At most `count` centres. A lone one is the median, which stray boxes do not move."""
    if count == 1:
        return np.median(aspects, keepdims=True)
    # Quantiles find clusters of like size, and even steps find a small one that lies apart.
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
