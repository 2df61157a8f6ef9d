"""The labelled objects of the training images, in a form that can be turned and mirrored."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.datasets.example import Example
from brfkit.support.arrays import Array, Floats, Mask
from brfkit.support.boxes import centres, sides

IGNORE_REGION = -1
_DIRECTIONS = np.column_stack([f(np.arange(24) * np.pi / 12) for f in (np.cos, np.sin)])


@attrs.frozen(eq=False)
class Truths:
    """Objects and ignore regions, image by image. Those of image i are `starts[i] : starts[i + 1]`.

    labels: (n,) class numbers, or IGNORE_REGION. boxes: (n, 4).
    points: (n, 24, 2) round each object, whose box is theirs at any angle. With no outline they lie
        on the ellipse in its box, which is near enough for a slight turn.
    rectangles: (n, 6) the oriented box's centre, length, breadth, and its length's cos and sin.
        They are 0 in a class that has no angles, whose oriented box is always the upright one.
    is_outlined: (n,) whether both are known, rather than guessed from the box.
    """

    starts: Array
    labels: Array
    boxes: Floats
    points: Floats
    rectangles: Floats
    is_outlined: Mask

    @classmethod
    def of(
        cls, examples: Sequence[Example], labels: Sequence[str], turned: set[str], headed: bool
    ) -> Truths:
        """turned: the labels whose outlines tell their angle.

        headed: each outline is a rectangle whose first side points the way that the object does.
        """
        numbers = {label: number for number, label in enumerate(labels)}
        counts, classes, boxes, points, rectangles, is_outlined = [0], [], [], [], [], []
        for example in examples:
            rows = [row for row, label in enumerate(example.labels) if label in numbers]
            counts.append(len(rows))
            for row in rows:
                label, box = example.labels[row], example.boxes[row]
                outline = example.outlines[row] if label in turned else None
                classes.append(IGNORE_REGION if example.ignored[row] else numbers[label])
                boxes.append(box)
                points.append(_unit_points(outline, example.ignored[row]))
                rectangles.append(
                    _rectangle(example, row, headed) if label in turned else np.zeros(6)
                )
                is_outlined.append(outline is not None)
        corners = np.reshape(boxes, (-1, 4))
        placed = (
            centres(corners)[:, None]
            + np.reshape(points, (-1, 24, 2)) * sides(corners)[:, None] / 2
        )
        oriented = np.reshape(rectangles, (-1, 6))
        return cls(
            np.cumsum(counts),
            np.array(classes, np.int64),
            corners,
            placed,
            oriented,
            np.array(is_outlined, bool),
        )

    @property
    def images(self) -> Array:
        """(n,) the image of each."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


def _unit_points(outline: Floats | None, is_region: bool) -> Floats:
    """The outline's furthest point in each direction, scaled to the box from -1 to 1."""
    if outline is None or is_region:
        return np.sign(_DIRECTIONS.round(9)) if is_region else _DIRECTIONS
    low, high = outline.min(axis=0), outline.max(axis=0)
    return np.asarray(
        (2 * outline[(outline @ _DIRECTIONS.T).argmax(axis=0)] - low - high) / (high - low)
    )


def _rectangle(example: Example, row: int, headed: bool) -> Floats:
    corners = example.outlines[row]
    if headed and corners is not None:
        along, across = corners[1] - corners[0], corners[2] - corners[1]
        length = np.hypot(*along)
        return np.array([*corners.mean(axis=0), length, np.hypot(*across), *along / length])
    *sides, degrees = example.rectangles[row]
    return np.array([*sides, np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
