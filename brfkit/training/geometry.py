"""A view before it has a cascade, and which boxes it learns from."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.frame import Frame
from brfkit.support.arrays import Floats, Mask
from brfkit.support.boxes import areas
from brfkit.training.shapes import NEAR, log_aspects

_SIZE_SLACK = 0.8
"""The first pyramid level still finds objects of this share of `min_size`."""


@attrs.frozen
class Geometry:
    """A view's frame, and the shorter side of the smallest object to look for by default."""

    frame: Frame
    min_size: float

    @property
    def sample_megabytes(self) -> float:
        return math.prod(self.frame.footprint) * self.frame.dtype.itemsize / 2**20

    def shrinks(self, boxes: Floats) -> Floats:
        """How much each box must shrink to have the area of the window's box."""
        window = self.frame.window
        return np.sqrt(areas(boxes) / (window.box_width * window.box_height))

    def sizes(self, boxes: Floats) -> Floats:
        """The shorter side that each box would have with its own area and the window's shape."""
        return self.shrinks(boxes) * self.frame.window.box_side

    def mismatches(self, boxes: Floats) -> Floats:
        """How far each box is from the window's shape, in the logarithm of the aspect ratio."""
        window = self.frame.window
        return np.abs(log_aspects(boxes) - math.log(window.box_width / window.box_height))


def learnt_by(geometries: Sequence[Geometry], boxes: Floats) -> Mask:
    """(views, boxes): a box trains its nearest view and all near ones, unless it is too small."""
    mismatches = np.array([geometry.mismatches(boxes) for geometry in geometries])
    large_enough = [own.sizes(boxes) >= _SIZE_SLACK * own.min_size for own in geometries]
    return np.asarray((mismatches <= np.maximum(mismatches.min(axis=0), NEAR)) & large_enough)
