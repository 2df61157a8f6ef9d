"""Oriented boxes as a graph: from a network's outputs, and to corners and angles."""

from typing import NamedTuple

import numpy as np

from brfkit.plugin import Tensor, conventions


class OrientedBoxes(NamedTuple):
    """Each (n,): the centre, the two sides, and the direction of the side called `length`."""

    x: Tensor
    y: Tensor
    length: Tensor
    breadth: Tensor
    cos: Tensor
    sin: Tensor

    @classmethod
    def of(cls, table: Tensor) -> OrientedBoxes:
        return cls(*table.columns(len(cls._fields)))


def oriented_boxes(boxes: Tensor, outputs: Tensor, has_heading: bool) -> Tensor:
    """(n, 6) `OrientedBoxes`, from the upright boxes and the outputs that follow the edges'."""
    x1, y1, x2, y2 = boxes.columns(4)
    across, down, length, breadth, double_cos, double_sin = outputs.columns(6)
    diagonal = _norm(x2 - x1, y2 - y1)
    centre = (x1 + x2) / 2 + diagonal * across, (y1 + y2) / 2 + diagonal * down
    sides = [diagonal * side.maximum(conventions.LEAST_SIDE) for side in (length, breadth)]
    # The half-angle formulas.
    norm = _norm(double_cos, double_sin)
    unit_cos = (double_cos / norm).clip(-1, 1).where(norm > 0, 1)
    cos, sin = (((own + 1) / 2).op("Sqrt") for own in (unit_cos, -unit_cos))
    sin *= _minus_one_where(double_sin < 0)
    if has_heading:
        heading_cos, heading_sin = outputs[:, 6:].columns(2)
        sign = _minus_one_where(cos * heading_cos + sin * heading_sin < 0)
        cos, sin = cos * sign, sin * sign
    # The pipeline keeps them in float32.
    return boxes.graph.table(*centre, *sides, cos, sin).cast(np.float32).cast(np.float64)


def corners_and_angles(oriented: Tensor, has_heading: bool) -> tuple[Tensor, Tensor]:
    """float32 (n, 4, 2) and (n,), as in `Detections`."""
    boxes = OrientedBoxes.of(oriented)
    x, y, length, breadth, cos, sin = boxes if has_heading else _along_the_long_side(boxes)
    along = length.column() * (-0.5, 0.5, 0.5, -0.5)
    aside = breadth.column() * (-0.5, -0.5, 0.5, 0.5)
    corner_x = x.column() + along * cos.column() - aside * sin.column()
    corner_y = y.column() + along * sin.column() + aside * cos.column()
    corners = corner_x.op("Unsqueeze", [2]).join(corner_y.op("Unsqueeze", [2]), axis=2)
    # ONNX has no arctangent of two arguments.
    acute = (sin / abs(cos)).cast(np.float32).op("Atan") * (180 / np.pi)
    obtuse = _minus_one_where(sin < 0).cast(np.float32) * 180 - acute
    return corners.cast(np.float32), obtuse.where(cos < 0, acute)


def _along_the_long_side(boxes: OrientedBoxes) -> OrientedBoxes:
    """As `standard_rectangles`: at an angle in [-90, 90), or in [-45, 45) for a square."""
    x, y, length, breadth, cos, sin = boxes
    is_steep = (abs(sin) > abs(cos)) | sin.equals(cos)
    turns = (breadth > length) | (breadth.equals(length) & is_steep)
    cos, sin = (-sin).where(turns, cos), cos.where(turns, sin)
    sign = _minus_one_where((cos < 0) | (cos.equals(0) & (sin > 0)))
    long, short = length.maximum(breadth), length.minimum(breadth)
    return OrientedBoxes(x, y, long, short, cos * sign, sin * sign)


def _minus_one_where(condition: Tensor) -> Tensor:
    return condition.cast(np.float64) * -2 + 1


def _norm(x: Tensor, y: Tensor) -> Tensor:
    return (x * x + y * y).op("Sqrt")
