"""Which detections in one image are right."""

from collections.abc import Sequence

import numpy as np

from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import (
    Similarity,
    best_similarity,
    centres,
    iou,
    share_inside,
    sides,
    similar_pairs,
)

FALSE_ALARM, IGNORED = -1, -2
"""Outcomes other than the index of the object that was found."""


def uiuc_similarity(found: Floats, cars: Floats) -> Floats:
    """The match rule of the UIUC car set, scaled so that its limit is at 0.5."""
    widths = sides(cars)[:, 0]
    across, down = np.moveaxis(centres(found)[:, None] - centres(cars), -1, 0) / widths
    wider = sides(found)[:, :1] / widths - 1
    return np.asarray(1 / (1 + (down / 0.1) ** 2 + (across / 0.25) ** 2 + (wider / 0.25) ** 2))


def match(
    boxes: Floats,
    objects: Floats,
    ignored: Floats,
    thresholds: Sequence[float],
    similarity: Similarity = iou,
) -> Array:
    """The outcome of each box, best first, at each threshold: int (thresholds, boxes).

    This is COCO's rule. A box takes the most similar object that is still free. One that finds
    none is a false alarm, unless enough of it lies inside an ignore region.
    """
    outcomes = np.full((len(thresholds), len(boxes)), FALSE_ALARM)
    if len(boxes) and len(ignored):
        inside = best_similarity(boxes, ignored, share_inside)
        outcomes[inside >= np.array(thresholds)[:, None]] = IGNORED
    if not (len(boxes) and len(objects)):
        return outcomes
    in_boxes, in_objects, values = similar_pairs(boxes, objects, similarity, min(thresholds))
    order = np.lexsort((-in_objects, -values, in_boxes))
    links = list(
        zip(*(part[order].tolist() for part in (in_boxes, in_objects, values)), strict=True)
    )
    for row, threshold in zip(outcomes, thresholds, strict=True):
        taken = set()
        for box, target, value in links:
            if value >= threshold and target not in taken and row[box] < 0:
                row[box] = target
                taken.add(target)
    return outcomes
