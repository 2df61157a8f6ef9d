"""How weak a candidate may be and still get the next look."""

from collections.abc import Mapping
from typing import NamedTuple

import attrs
import numpy as np

from brfkit.model.cascade import Cascade
from brfkit.support.arrays import Floats
from brfkit.support.boxes import iou, similar_pairs
from brfkit.training.verifying.crops import Candidates

_LOST_SHARE = 0.01
"""Of the held-out objects. Passing every one would let a single odd label slow each detection."""
_LEEWAY, _LEEWAY_OF_ONE = 0.15, 3.0
"""In standard deviations of n objects' scores, the threshold lies lower than those objects need by
_LEEWAY + _LEEWAY_OF_ONE / sqrt(n): the fewer they are, the further new ones fall below them."""
_TRUSTED_IMAGES = 10
"""Objects in one image score alike, whatever those of another do. So with fewer images than this,
the threshold rises only a like share of the way from the weakest candidate."""


class Budget(NamedTuple):
    """The candidates that a look may take on average, for each image and for each object."""

    an_image: int
    an_object: int


def least_score(candidates: Candidates, objects: Mapping[int, Floats], budget: Budget) -> float:
    """A score above which nearly every object has a candidate, or higher if the budget needs that.

    objects: the boxes in each image, by its number.
    """
    best, images = [], np.unique(candidates.images).tolist()
    for image in images:
        own = candidates.images == image
        rows, columns, _ = similar_pairs(objects[image], candidates.boxes[own], iou, 0.5)
        scores = np.full(len(objects[image]), -np.inf)
        np.maximum.at(scores, rows, candidates.scores[own][columns])
        best += scores[scores > -np.inf].tolist()
    if not best:
        return -np.inf
    leeway = np.std(best) * (_LEEWAY + _LEEWAY_OF_ONE / len(best) ** 0.5)
    needed = np.quantile(best, _LOST_SHARE, method="lower") - leeway
    if len(images) < _TRUSTED_IMAGES:
        weakest = min(candidates.scores.min(), needed)
        needed = weakest + (needed - weakest) * len(images) / _TRUSTED_IMAGES
    allowed = budget.an_image * len(images) + budget.an_object * len(best)
    return float(max(needed, weakest_of_best(candidates, allowed)))


def weakest_of_best(candidates: Candidates, count: int) -> float:
    """The score that only `count` candidates reach, or the lowest if there are no more."""
    return float(np.sort(candidates.scores)[-count:][0])


def ending_at(cascade: Cascade, least: float) -> Cascade:
    """The cascade, which now also rejects raw scores below `least` if it has just one stage."""
    if cascade.restarts[1:].any():
        return cascade
    return attrs.evolve(
        cascade, floors=np.append(cascade.floors[:-1], max(cascade.floors[-1], least))
    )
