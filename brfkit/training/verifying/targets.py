"""What a network should say of a box."""

import math
from typing import Any

import numpy as np

from brfkit.kernels.jit import inlined, kernel
from brfkit.model.verification import EDGE_OUTPUTS
from brfkit.support.arrays import Array, Floats, record_type
from brfkit.training.verifying.truths import IGNORE_REGION

CROP = record_type(f8="x y width height right_x right_y down_x down_y", i8="image")
"""A box in a turned or mirrored copy of an image: its centre in the image itself, its sides, and
the directions in the image that are right and down in the copy."""

TARGET = np.dtype(
    (
        np.record,
        [
            ("label", "i4"),
            ("overlap", "f4"),
            ("weight", "f4"),
            ("angle_weight", "f4"),
            ("values", "f4", 12),
        ],
    )
)
"""The class of the object that overlaps a crop most, and its IoU; a factor on the loss; another on
the oriented box's; and the outputs after the logits, as `Verification` defines them."""

NEAR_MISS = 0.3
"""Above this IoU a crop belongs to an object, and learns to move onto it."""
_SURE_ELONGATION = 1.5
"""Rounder objects have less and less of an angle to learn."""


@inlined
def _box_in(crop: Any, points: Floats) -> tuple[float, float, float, float]:
    """The box round the points as the crop sees them, from its own centre."""
    x1 = y1 = np.inf
    x2 = y2 = -np.inf
    for point in points:
        x = (point[0] - crop.x) * crop.right_x + (point[1] - crop.y) * crop.right_y
        y = (point[0] - crop.x) * crop.down_x + (point[1] - crop.y) * crop.down_y
        x1, y1, x2, y2 = min(x1, x), min(y1, y), max(x2, x), max(y2, y)
    return x1, y1, x2, y2


@inlined
def _set_angle(
    target: Any, crop: Any, rectangle: Floats, box: tuple[float, float, float, float], headed: bool
) -> None:
    x1, y1, x2, y2 = box
    x, y, length, breadth = rectangle[0] - crop.x, rectangle[1] - crop.y, rectangle[2], rectangle[3]
    cos = rectangle[4] * crop.right_x + rectangle[5] * crop.right_y
    sin = rectangle[4] * crop.down_x + rectangle[5] * crop.down_y
    diagonal, values = math.hypot(x2 - x1, y2 - y1), target.values[EDGE_OUTPUTS:]
    sureness = 1.0 if headed else min((length / breadth - 1) / (_SURE_ELONGATION - 1), 1.0)
    values[0] = (x * crop.right_x + y * crop.right_y - (x1 + x2) / 2) / diagonal
    values[1] = (x * crop.down_x + y * crop.down_y - (y1 + y2) / 2) / diagonal
    values[2], values[3] = length / diagonal, breadth / diagonal
    values[4], values[5] = sureness * (cos * cos - sin * sin), sureness * 2 * cos * sin
    values[6], values[7] = cos, sin


@inlined
def _set_upright(target: Any, box: tuple[float, float, float, float]) -> None:
    x1, y1, x2, y2 = box
    diagonal, values = math.hypot(x2 - x1, y2 - y1), target.values[EDGE_OUTPUTS:]
    values[:] = 0
    values[2], values[3], values[4] = (x2 - x1) / diagonal, (y2 - y1) / diagonal, 1
    target.angle_weight = 1


@kernel
def fill_targets(
    crops: Array,
    starts: Array,
    labels: Array,
    boxes: Floats,
    points: Floats,
    rectangles: Floats,
    is_outlined: Array,
    headed: bool,
    targets: Array,
) -> None:
    """Fill zeroed TARGET records for CROP records, given the fields of `Truths`."""
    for index, crop in enumerate(crops):
        target, across, down = targets[index], crop.width / 2, crop.height / 2
        reach, area, ignored = math.hypot(across, down), crop.width * crop.height, 0.0
        for truth in range(starts[crop.image], starts[crop.image + 1]):
            left, top, right, bottom = (
                boxes[truth, 0],
                boxes[truth, 1],
                boxes[truth, 2],
                boxes[truth, 3],
            )
            if max(left - crop.x, crop.x - right, top - crop.y, crop.y - bottom) > reach:
                continue
            x1, y1, x2, y2 = box = _box_in(crop, points[truth])
            shared = max(min(x2, across) - max(x1, -across), 0) * max(
                min(y2, down) - max(y1, -down), 0
            )
            overlap = shared / (area + (x2 - x1) * (y2 - y1) - shared)
            if labels[truth] == IGNORE_REGION:
                ignored = max(ignored, shared / area)
            elif overlap > target.overlap:
                target.label, target.overlap, target.angle_weight = (
                    labels[truth],
                    overlap,
                    is_outlined[truth],
                )
                target.values[0], target.values[1] = (
                    (x1 + across) / crop.width,
                    (y1 + down) / crop.height,
                )
                target.values[2], target.values[3] = (
                    (x2 - across) / crop.width,
                    (y2 - down) / crop.height,
                )
                if is_outlined[truth]:
                    _set_angle(target, crop, rectangles[truth], box, headed)
                elif not rectangles[truth, 2]:
                    _set_upright(target, box)
        target.weight = ignored < NEAR_MISS or target.overlap > 0.5
