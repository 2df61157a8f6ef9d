"""Choosing the window, and the sizes to scan, from the training boxes."""

import math
from collections.abc import Sequence
from itertools import compress

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.images import read_pixels
from brfkit.model.frame import Frame
from brfkit.model.window import MAX_CELLS, Window
from brfkit.runtime.pyramid import nearest_level, shrink_at
from brfkit.support.arrays import Floats, Mask
from brfkit.support.boxes import areas, sides
from brfkit.training.spec import Spec

_FINE_BELOW = 44
"""Objects smaller than this many pixels, as the root of their area, get 2-pixel cells."""
_LEAST_SIZE, _SMALL_SIZE = 20, 28
_SIZES = {2: 36, 4: 44}
"""The size at which the window sees small objects, and larger ones at each cell size."""
_LEAST_CELLS = 4
_SLIP_SIZE, _SLIP_SHARE = 8, 0.12
_ROOM_BELOW = 0.6
_COLOUR_CHECKS = 24


@attrs.frozen
class Geometry:
    """The frame for one label, and the smallest object to look for by default."""

    frame: Frame
    min_size: float

    def shrinks(self, boxes: Floats) -> Floats:
        """How much each box must shrink to have the area of the window's box."""
        window = self.frame.window
        return np.sqrt(areas(boxes) / (window.box_width * window.box_height))

    def reaches(self, boxes: Floats) -> Mask:
        """Which boxes the default scan can find: large enough, and near enough in shape."""
        window = self.frame.window
        widths, heights = sides(boxes).T
        stretch = np.log(widths / heights * window.box_height / window.box_width)
        # Boxes of equal area whose shapes differ 2.25 times have an IoU of 0.5.
        well_shaped = np.abs(stretch) < math.log(2.25)
        return well_shaped & (self.shrinks(boxes) * window.box_side >= 0.8 * self.min_size)  # type: ignore[no-any-return]


def choose_geometry(data: Dataset, label: str, spec: Spec) -> Geometry:
    """The window has the median shape, and about the detail of the smaller objects."""
    found = [(example, boxes) for example in data if len(boxes := example.boxes_of(label)[0])]
    boxes = np.concatenate([boxes for _, boxes in found])
    owners = [example for example, boxes in found for _ in boxes]
    # Slips of the mouse must not drag the whole scan down to their size.
    extents = np.sqrt(areas(boxes))
    sound = extents >= min(max(_SLIP_SIZE, _SLIP_SHARE * np.median(extents)), np.median(extents))
    boxes, owners = boxes[sound], list(compress(owners, sound))
    widths, heights = sides(boxes).T
    aspect = float(np.exp(np.median(np.log(widths / heights))))
    elongation = math.sqrt(max(aspect, 1 / aspect))
    sizes = np.sqrt(widths * heights)
    small = float(np.percentile(sizes, 10))

    settings = spec.window
    detail = small if settings.size == "auto" else settings.size * elongation
    cell = settings.cell
    if cell == "auto":
        cell = 2 if detail < _FINE_BELOW or detail / elongation < 4 * _LEAST_CELLS else 4
    size = detail
    if settings.size == "auto":
        size = min(max(small, _LEAST_SIZE), _SMALL_SIZE if small < _FINE_BELOW else _SIZES[cell])
        size = max(size, _LEAST_CELLS * cell * elongation)
        # Put the commonest size right on a level: crops often have but one.
        levels, typical = spec.scan.levels_per_octave, float(np.median(sizes))
        size = typical / shrink_at(nearest_level(typical / size, levels), levels)
    box_width, box_height = size * math.sqrt(aspect), size / math.sqrt(aspect)

    context = settings.context
    if context == "auto":
        context = _context(_room_around(boxes, owners) * size / sizes / cell)
    rows, columns = (
        min(max(round(length / cell) + 2 * context, 2), MAX_CELLS)
        for length in (box_height, box_width)
    )
    colour = spec.feature.uses_colour and settings.colour
    if colour == "auto":
        backgrounds = [example for example in data if not example.is_crop]
        colour = _in_colour([example for example, _ in found]) and _in_colour(backgrounds)
    overhang = max(context + max(1, round(size / cell / 6)), 0)
    window = Window(rows, columns, cell, 3 if colour else 1, box_height, box_width, overhang)

    smallest = float(np.percentile(sizes, 2)) / elongation
    min_size = min(window.box_side, smallest)
    if not all(example.is_crop for example in owners):
        min_size = max(_ROOM_BELOW * smallest, min(window.box_side, 0.85 * smallest))
    return Geometry(Frame(spec.feature, window), max(min_size, window.box_side / 4, 1.0))


def _room_around(boxes: Floats, owners: Sequence[Example]) -> Floats:
    """Pixels between each box and the image's edge, as the mean of its two tighter sides."""
    far_corners = np.array([example.size[::-1] for example in owners])
    gaps = np.hstack([boxes[:, :2], far_corners - boxes[:, 2:]]).clip(0)
    return np.sort(gaps, axis=1)[:, :2].mean(axis=1)  # type: ignore[no-any-return]


def _context(room_in_cells: Floats) -> int:
    """One cell of surroundings if most objects have real ones, or else stay inside the box.

    Jitter and the feature's margin reach about a cell further, and made-up pixels there would
    mark the positives.
    """
    return int(np.clip(math.floor(np.percentile(room_in_cells, 25)) - 1, -2, 1))


def _in_colour(examples: Sequence[Example]) -> bool:
    """Whether nearly all are in colour, so that colour itself cannot give the class away."""
    step = math.ceil(len(examples) / _COLOUR_CHECKS) or 1
    checked = examples[::step]
    allowed_grey = len(checked) // 10
    for example in checked:
        colour = read_pixels(example.image, 3)[1:, ::4, ::4]
        allowed_grey -= int(np.ptp(colour, axis=(1, 2)).max() < 3)
        if allowed_grey < 0:
            return False
    return True
