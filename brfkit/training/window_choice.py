"""Choosing a class's windows, and the sizes to scan, from its training boxes."""

import math
from collections.abc import Sequence
from typing import Literal
from weakref import WeakKeyDictionary

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.images import read_image
from brfkit.model.frame import Frame
from brfkit.model.window import MAX_CELLS, Window
from brfkit.runtime.program import nearest_level, shrink_at
from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Floats, Mask
from brfkit.support.boxes import areas
from brfkit.training.geometry import Geometry
from brfkit.training.sampling.scenes import boxes_of
from brfkit.training.settings import FitSpec
from brfkit.training.shapes import NEAR, choose_shapes, log_aspects

_FINE_BELOW = 44
"""Objects smaller than this many pixels, as the root of their area, get 2-pixel cells, since they
would span too few 4-pixel ones."""
_LEAST_SIZE, _SMALL_SIZE = 20, 28
"""The window sees those small objects at a size in this range: smaller would leave too few cells to
learn from, and larger would cost more to scan."""
_SIZES = {2: 36, 4: 44}
"""The size at which the window sees larger objects, for each size of cell. They are shrunk to it,
which makes the scan cheaper."""
_LEAST_CELLS = 4
"""Across the shorter side of the box, so that a thin object still shows both its edges."""
_SLIP_SIZE, _SLIP_SHARE = 8, 0.12
"""A box under this many pixels, or this share of the median, is taken for a slip of the mouse."""
_ROOM_BELOW = 0.6
"""Scanning starts at this share of the smaller boxes, since new objects can be smaller still."""
_COARSE_SIZES, _COARSE_CELL, _COARSE_CONTEXT = (12, 16), 2, 1
"""In front of a verifier, the cascade only has to propose boxes. So the window sees objects at a
size in this small range, with cells of this size and this many cells of surroundings."""
_COARSE_ROOM_BELOW, _COARSE_ROOM_ABOVE = 0.75, 1.1
"""The verifier corrects a box's size, so scanning starts nearer to the smaller boxes, and just
above them where that saves enlarging the image."""
_EDGE_PIXELS = 2
"""A box this near to its image's edge may be truncated. People seldom draw right up to the edge."""
_COLOUR_CHECKS = 24
"""Only this many images are checked for colour, because each must be decoded."""

_is_grey = WeakKeyDictionary[Example, bool]()
"""What those checks found, since every class asks about much the same images."""


@attrs.frozen(eq=False)
class _ViewBoxes:
    """A view's width over height, and its boxes with the image of each."""

    aspect: float
    boxes: Floats
    owners: list[Example]

    @property
    def elongation(self) -> float:
        """The root of a box's area, over its shorter side."""
        return math.sqrt(max(self.aspect, 1 / self.aspect))

    @property
    def sizes(self) -> Floats:
        return np.sqrt(areas(self.boxes))


def choose_geometries(
    data: Dataset, labels: Sequence[str], spec: FitSpec, coarse: bool = False
) -> list[Geometry]:
    """The views of these labels, taken as one class. The one with the most boxes is first.

    They have one size of cell and the same channels, so that they share their planes.
    coarse: a verifier will judge what they find, so small windows and few levels will do.
    """
    found = [(example, own) for example in data if len(own := boxes_of(example, labels)[0])]
    boxes = np.concatenate([own for _, own in found])
    owners = [example for example, own in found for _ in own]
    sound = _not_slips(boxes)
    at_edge = _gaps(boxes, owners).min(axis=1) <= _EDGE_PIXELS
    shapes = choose_shapes(boxes[sound], at_edge[sound], spec.window.views)
    mismatches = np.abs(log_aspects(boxes) - shapes[:, None])
    members = (mismatches <= np.maximum(mismatches.min(axis=0), NEAR)) & sound
    views = [
        _ViewBoxes(math.exp(shape), boxes[own], [owners[row] for row in np.flatnonzero(own)])
        for shape, own in zip(shapes, members, strict=True)
    ]
    colour = spec.feature.uses_colour and spec.window.colour
    if colour == "auto":
        backgrounds = [example for example in data if not example.is_crop]
        colour = _in_colour([example for example, _ in found]) and _in_colour(backgrounds)
    cell = min(_cell(view, spec) for view in views)
    if coarse and spec.window.size == spec.window.cell == "auto":
        cell = _COARSE_CELL
    return [_geometry(view, cell, 3 if colour else 1, spec, coarse) for view in views]


def _not_slips(boxes: Floats) -> Mask:
    """Which boxes are not tiny accidents of labelling, which would make every scan start small."""
    sizes = np.sqrt(areas(boxes))
    median = np.median(sizes)
    return np.asarray(sizes >= min(max(_SLIP_SIZE, _SLIP_SHARE * median), median))


def _detail(view: _ViewBoxes, spec: FitSpec) -> float:
    """The root of the area of the smaller objects, or of the size that the spec asks for."""
    if spec.window.size == "auto":
        return float(np.percentile(view.sizes, 10))
    return spec.window.size * view.elongation


def _cell(view: _ViewBoxes, spec: FitSpec) -> int:
    if spec.window.cell != "auto":
        return spec.window.cell
    detail = _detail(view, spec)
    return 2 if detail < _FINE_BELOW or detail / view.elongation < 4 * _LEAST_CELLS else 4


def _geometry(
    view: _ViewBoxes, cell: int, channels: Literal[1, 3], spec: FitSpec, coarse: bool
) -> Geometry:
    """The window has the view's shape, and about the detail of its smaller objects."""
    size, sizes = _detail(view, spec), view.sizes
    if spec.window.size == "auto" and coarse:
        size = max(float(np.clip(size, *_COARSE_SIZES)), _LEAST_CELLS * cell * view.elongation)
    elif spec.window.size == "auto":
        size = min(max(size, _LEAST_SIZE), _SMALL_SIZE if size < _FINE_BELOW else _SIZES[cell])
        size = max(size, _LEAST_CELLS * cell * view.elongation)
        # Put the median size exactly on a pyramid level, since crops often all have one size.
        levels, typical = spec.scan.levels_per_octave, float(np.median(sizes))
        size = typical / shrink_at(nearest_level(typical / size, levels), levels)
    box_width, box_height = size * math.sqrt(view.aspect), size / math.sqrt(view.aspect)

    context = spec.window.context
    if context == "auto":
        context = _context(_room_around(view.boxes, view.owners) * size / sizes / cell)
        if coarse:
            context = _COARSE_CONTEXT
    rows, columns = (
        min(max(round(length / cell) + 2 * context, 2), MAX_CELLS)
        for length in (box_height, box_width)
    )
    overhang = max(context + max(1, round(size / cell / 6)), 0)
    window = Window(rows, columns, cell, channels, box_height, box_width, overhang)

    smallest = float(np.percentile(sizes, 2)) / view.elongation
    min_size = min(window.box_side, smallest)
    if not all(example.is_crop for example in view.owners):
        min_size = max(_ROOM_BELOW * smallest, min(window.box_side, 0.85 * smallest))
    if coarse:
        min_size = max(
            _COARSE_ROOM_BELOW * smallest, min(window.box_side, _COARSE_ROOM_ABOVE * smallest)
        )
    return Geometry(Frame(spec.feature, window), max(min_size, least_min_size(window)))


def least_min_size(window: Window) -> float:
    """No image is enlarged more than four times by default, since that shows nothing new."""
    return max(window.box_side / 4, 1.0)


def _gaps(boxes: Floats, owners: Sequence[Example]) -> Floats:
    """(n, 4): pixels between each side of a box and its image's edge."""
    far_corners = np.array([example.size[::-1] for example in owners])
    return np.asarray(np.hstack([boxes[:, :2], far_corners - boxes[:, 2:]]).clip(0))


def _room_around(boxes: Floats, owners: Sequence[Example]) -> Floats:
    """The mean of each box's two smallest gaps."""
    return np.asarray(np.sort(_gaps(boxes, owners), axis=1)[:, :2].mean(axis=1))


def _context(room_in_cells: Floats) -> int:
    """Cells of surroundings: 1 if most objects have room around them, and down to -2 if not.

    Jitter and the feature's margin reach about a cell further. Beyond an image's edge they would
    read padding, which the cascade would learn as a sign of an object.
    """
    return int(np.clip(math.floor(np.percentile(room_in_cells, 25)) - 1, -2, 1))


def _in_colour(examples: Sequence[Example]) -> bool:
    """Whether nearly all are in colour, so that colour itself cannot give the class away."""
    step = math.ceil(len(examples) / _COLOUR_CHECKS) or 1
    checked = examples[::step]
    allowed_grey = len(checked) // 10
    for example in checked:
        if example not in _is_grey:
            colour = Pyramid.of(read_image(example.image)[::4, ::4], 3).octave(1)[0][1:]
            _is_grey[example] = bool(np.ptp(colour, axis=(1, 2)).max() < 3)
        allowed_grey -= _is_grey[example]
        if allowed_grey < 0:
            return False
    return True
