"""An image at every scale."""

import copy
import math

import numpy as np

from brfkit.runtime.resample import halve, resample, resample_patches
from brfkit.support.arrays import Array, Bytes


class Pyramid:
    """Level n of the pyramid shrinks the image by 2 ** (n / levels_per_octave).

    The grid of scales is fixed, so a range of object sizes only picks levels from it, and views
    can share them. Levels below 0 enlarge. Each level is resampled from the octave above it.
    """

    def __init__(self, pixels: Bytes, max_scale: float = 1.0) -> None:
        """pixels: (channels, H, W). Octaves finer than `max_scale` needs are not kept."""
        self.channels, self.height, self.width = pixels.shape
        self._finest = 0
        while min(pixels.shape[1:]) >= 2 and max_scale <= 0.5 ** (self._finest + 1):
            pixels, self._finest = halve(pixels), self._finest + 1
        self._octaves = [pixels]
        while min(self._octaves[-1].shape[1:]) >= 2:
            self._octaves.append(halve(self._octaves[-1]))

    @property
    def nbytes(self) -> int:
        return sum(octave.nbytes for octave in self._octaves)

    def without_colour(self) -> "Pyramid":
        grey = copy.copy(self)
        grey._octaves = [np.full_like(octave, 128) for octave in self._octaves]
        for target, octave in zip(grey._octaves, self._octaves, strict=True):
            target[0] = octave[0]
        return grey

    def octave(self, shrink: float) -> tuple[Bytes, int]:
        """The smallest halving that is shrunk by no more than `shrink`, and its own factor."""
        wanted = math.floor(math.log2(shrink) + 1e-9) - self._finest
        index = min(max(wanted, 0), len(self._octaves) - 1)
        return self._octaves[index], 2 ** (index + self._finest)

    def region(
        self, shrink: float, channels: int, top: int, left: int, height: int, width: int
    ) -> Bytes:
        """Part of a level, in that level's pixels. Beyond the image its edge repeats."""
        return resample(*self._source(shrink, channels), top, left, height, width)

    def patches(self, shrink: float, corners: Array, shape: tuple[int, int, int]) -> Bytes:
        """As `region`, for (n, 2) tops and lefts, and a shape of (channels, height, width)."""
        return resample_patches(*self._source(shrink, shape[0]), corners, *shape[1:])

    def _source(self, shrink: float, channels: int) -> tuple[Bytes, float]:
        pixels, factor = self.octave(shrink)
        # The limit only bites where the octave is already one pixel thin.
        return pixels[:channels], min(shrink / factor, 1.999)


def shrink_at(level: int, levels_per_octave: int) -> float:
    return float(2.0 ** (level / levels_per_octave))


def nearest_level(shrink: float, levels_per_octave: int) -> int:
    return round(math.log2(shrink) * levels_per_octave)
