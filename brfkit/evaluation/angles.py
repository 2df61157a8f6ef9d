"""The figures of oriented boxes: AP by rotated overlap, and the error in the angle.

A turned box here is 9 numbers: x1, y1, x2, y2 of the upright box round it, by which `match` finds
its neighbours, and then its rectangle as in support/oriented.py.
"""

from collections.abc import Sequence

import numpy as np

from brfkit.evaluation.curve import Curve
from brfkit.evaluation.matching import match
from brfkit.evaluation.pairing import Pair
from brfkit.kernels.jit import kernel
from brfkit.runtime.rotated_overlap import shared_area
from brfkit.support.arrays import Array, Floats, record_type
from brfkit.support.boxes import intersections
from brfkit.support.oriented import boxes_around, standard_rectangles

LEAST_ELONGATION = 1.25
"""An object whose long side is less than this times its short one has no angle to get right."""

_ORIENTED = record_type(f8="x y length breadth cos sin")
_LONG, _SHORT, _ANGLE = 6, 7, 8


def turned_boxes(corners: Floats) -> Floats:
    """(n, 9), from the (n, 4, 2) corners of rectangles."""
    along, across = (corners[:, 1] - corners[:, 0]).T, (corners[:, 3] - corners[:, 0]).T
    angles = np.degrees(np.arctan2(along[1], along[0]))
    rectangles = np.column_stack([corners.mean(1), np.hypot(*along), np.hypot(*across), angles])
    return np.hstack([boxes_around(corners), standard_rectangles(rectangles)])


def rotated_iou(first: Floats, second: Floats) -> Floats:
    """(n, m), for n and m turned boxes."""
    rows, columns = np.nonzero(intersections(first, second))
    shared = np.zeros((len(first), len(second)))
    shared[rows, columns] = _shared_areas(_records(first[rows]), _records(second[columns]))
    own, other = (boxes[:, _LONG] * boxes[:, _SHORT] for boxes in (first, second))
    return np.asarray(shared / np.maximum(own[:, None] + other - shared, 1e-12))


def rotated_average_precision(pairs: Sequence[Pair], iou: float) -> float:
    """Of one class, where a detection is right if its rotated IoU with an object reaches `iou`."""
    outcomes = []
    for pair in pairs:
        found = turned_boxes(pair.found.corners)
        (own,) = match(found, _objects(pair), pair.ignored, [iou], rotated_iou)
        outcomes.append(pair.without_unknown(own))
    scores = np.concatenate([pair.found.scores for pair in pairs])
    objects = sum(len(pair.objects) for pair in pairs)
    return Curve.of(scores, np.concatenate(outcomes), objects).average_precision()


def angle_errors(pair: Pair, iou: float, threshold: float) -> Floats:
    """Degrees, 0 to 90, between the long sides of each elongated object and of its detection.

    Detections are paired with objects by their upright boxes. Pairing by rotated overlap would
    leave the worst angles out.
    """
    (outcomes,) = pair.outcomes([iou])
    is_right = (outcomes >= 0) & (pair.found.scores >= threshold)
    found, objects = turned_boxes(pair.found.corners[is_right]), _objects(pair)[outcomes[is_right]]
    errors: Floats = np.abs((found[:, _ANGLE] - objects[:, _ANGLE] + 90) % 180 - 90)
    return errors.compress(objects[:, _LONG] >= LEAST_ELONGATION * objects[:, _SHORT])


def _objects(pair: Pair) -> Floats:
    return turned_boxes(pair.example.corners_of(pair.name))


def _records(boxes: Floats) -> Array:
    radians = np.radians(boxes[:, _ANGLE])
    fields = np.column_stack([boxes[:, 4:_ANGLE], np.cos(radians), np.sin(radians)])
    return np.ascontiguousarray(fields, float).view(_ORIENTED).ravel()


@kernel
def _shared_areas(first: Array, second: Array) -> Floats:
    areas = np.empty(len(first))
    for index in range(len(first)):
        areas[index] = shared_area(first[index], second[index])
    return areas
