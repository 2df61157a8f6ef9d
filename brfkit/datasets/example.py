"""One labelled image."""

import os
from collections.abc import Iterable
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import ArrayLike

from brfkit.errors import DataError
from brfkit.media.images import ImageSource
from brfkit.support.arrays import Floats, Mask, frozen_copy
from brfkit.support.oriented import least_area_rectangle, rectangle_corners, upright_rectangles

_NO_BOXES = np.empty((0, 4))


def as_texts(texts: Iterable[object]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(map(str, texts))


def _as_boxes(boxes: ArrayLike) -> Floats:
    return frozen_copy(boxes, float).reshape(-1, 4)


def _as_flags(flags: ArrayLike) -> Mask:
    return frozen_copy(flags, bool)


def _as_outlines(outlines: Iterable[ArrayLike | None]) -> tuple[Floats | None, ...]:
    return tuple(
        None if points is None else frozen_copy(points, float).reshape(-1, 2) for points in outlines
    )


def _none_ignored(example: Example) -> list[bool]:
    return [False] * len(example.labels)


def _no_outlines(example: Example) -> list[None]:
    return [None] * len(example.labels)


@attrs.frozen(eq=False)
class Example:
    """One image and its objects. With no boxes it is known to be empty, unless it is `partial`.

    size: the upright (height, width).
    boxes: float (n, 4) x1, y1, x2, y2, 0-based, far edge exclusive.
    ignored: (n,), the boxes that are neither learnt, mined nor counted, as any without area.
    outlines: for each box, None or the float (k, 2) x, y points of a polygon around its object.
    partial: whether the image may hold other objects, which nobody has labelled.
    rejected: float (m, 4) boxes that a person said hold no object.
    """

    image: ImageSource
    size: tuple[int, int]
    boxes: Floats = attrs.field(default=(), converter=_as_boxes)
    labels: tuple[str, ...] = attrs.field(default=(), converter=as_texts)
    ignored: Mask = attrs.field(
        default=attrs.Factory(_none_ignored, takes_self=True), converter=_as_flags
    )
    outlines: tuple[Floats | None, ...] = attrs.field(
        default=attrs.Factory(_no_outlines, takes_self=True), converter=_as_outlines
    )
    partial: bool = False
    rejected: Floats = attrs.field(default=(), converter=_as_boxes)
    is_crop: bool = attrs.field(init=False)
    """Whether one box fills the image, which then says nothing about backgrounds."""

    def __attrs_post_init__(self) -> None:
        if not len(self.boxes) == len(self.labels) == len(self.ignored):
            raise DataError(f"{self.name} needs one label and one ignore flag for each box.")
        if len(self.outlines) != len(self.boxes):
            raise DataError(f"{self.name} needs one outline, or None, for each box.")
        # Plain Python is quicker than NumPy for the few boxes that most images have.
        boxes, (height, width) = self.boxes.tolist(), self.size
        has_area = [right > left and bottom > top for left, top, right, bottom in boxes]
        if not all(has_area):
            object.__setattr__(self, "ignored", _as_flags(self.ignored | ~np.array(has_area)))
        # A pixel's slack, since some formats count the far edge in.
        is_crop = len(boxes) == 1 and all(
            gap <= 1 for gap in (*boxes[0][:2], width - boxes[0][2], height - boxes[0][3])
        )
        object.__setattr__(self, "is_crop", is_crop)

    @property
    def name(self) -> str:
        return os.fspath(self.image) if isinstance(self.image, str | os.PathLike) else "an image"

    def boxes_of(self, label: str) -> tuple[Floats, Floats]:
        """This label's objects, and its ignore regions."""
        if label not in self.labels:
            return _NO_BOXES, _NO_BOXES
        if len(set(self.labels)) == 1 and True not in self.ignored.tolist():
            return self.boxes.copy(), _NO_BOXES
        mine = self._named(label)
        return self.boxes[mine & ~self.ignored], self.boxes[mine & self.ignored]

    def outlines_of(self, label: str) -> list[Floats | None]:
        """The outlines of this label's objects, in the order of `boxes_of`."""
        return [self.outlines[i] for i in np.flatnonzero(self._named(label) & ~self.ignored)]

    def rectangles_of(self, label: str) -> Floats:
        """(n, 5): centre x, centre y, long side, short side and angle of this label's objects.

        Each is the least-area rectangle around the outline, or the upright box if there is none.
        """
        return self.rectangles[self._named(label) & ~self.ignored]

    def corners_of(self, label: str) -> Floats:
        """(n, 4, 2): the corners of `rectangles_of`."""
        return rectangle_corners(self.rectangles_of(label))

    @cached_property
    def rectangles(self) -> Floats:
        """As `rectangles_of`, for every box."""
        rectangles = upright_rectangles(self.boxes)
        for index, outline in enumerate(self.outlines):
            if outline is not None:
                rectangles[index] = least_area_rectangle(outline)
        return frozen_copy(rectangles)

    def _named(self, label: str) -> Mask:
        return np.array([name == label for name in self.labels], bool)
