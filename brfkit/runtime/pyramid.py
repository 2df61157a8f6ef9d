"""An image at every scale, kept so that training can use it many times."""

import copy
import math

import numpy as np

from brfkit.kernels.jit import kernel
from brfkit.kernels.workspace import ALIGNMENT
from brfkit.runtime.octaves import (
    Octaves,
    Picture,
    fill_first_octave,
    fill_other_octaves,
    octave,
    octaves_bytes,
)
from brfkit.runtime.resample import MAX_RATIO, resample, resample_bytes
from brfkit.support.arrays import Array, Bytes, Floats


def picture_of(image: Bytes, is_bgr: bool = False) -> Picture:
    """Of a uint8 array, H x W or H x W x 3."""
    pixels = np.ascontiguousarray(image).reshape(-1).view()
    # Always read-only, so that kernels compile for one kind of array.
    pixels.flags.writeable = False
    pixel_bytes = 1 if image.ndim == 2 else image.shape[2]
    return Picture(pixels, image.shape[1] * pixel_bytes, pixel_bytes, is_bgr)


class Pyramid:
    """Level n of the pyramid shrinks the image by 2 ** (n / levels_per_octave).

    The grid of scales is fixed, so a range of object sizes only picks levels from it, and views
    can share them. Levels below 0 enlarge. Each level is resampled from the octave above it.
    """

    def __init__(self, pixels: Bytes, max_scale: float = 1.0) -> None:
        """pixels: (channels, H, W). Octaves finer than `max_scale` needs are not kept."""
        self._allocate(pixels.shape[0], pixels.shape[1], pixels.shape[2], 0)
        self._halvings[0][...] = pixels
        self._halve(max_scale)

    @classmethod
    def of(cls, image: Bytes, channels: int, max_scale: float = 1.0) -> Pyramid:
        """From a uint8 array, H x W or H x W x 3."""
        pyramid = cls.__new__(cls)
        pyramid._allocate(channels, image.shape[0], image.shape[1], 0)
        fill_first_octave(picture_of(image), pyramid.octaves)
        pyramid._halve(max_scale)
        return pyramid

    @property
    def nbytes(self) -> int:
        return self.octaves.memory.nbytes

    def without_colour(self) -> Pyramid:
        grey = copy.copy(self)
        grey._renew_memory(self.octaves.finest)
        for pixels in grey._halvings:
            pixels[1:] = 128
        return grey

    def octave(self, shrink: float) -> tuple[Bytes, int]:
        """The smallest halving that is shrunk by no more than `shrink`, and its own factor."""
        wanted = math.floor(math.log2(shrink) + 1e-9) - self.octaves.finest
        index = min(max(wanted, 0), len(self._halvings) - 1)
        return self._halvings[index], 2 ** (index + self.octaves.finest)

    def patches(self, shrinks: Floats, corners: Array, shape: tuple[int, int, int]) -> Bytes:
        """Parts of the levels with these (n,) shrinks. The image's edge repeats.

        corners: (n, 2) tops and lefts, each in its level's own pixels.
        shape: the channels, height and width of each part.
        """
        patches = np.empty((len(corners), *shape), np.uint8)
        _fill_patches(self.octaves, shrinks, np.ascontiguousarray(corners), patches)
        return patches

    def _allocate(self, channels: int, height: int, width: int, finest: int) -> None:
        self.channels, self.height, self.width = channels, height, width
        size = octaves_bytes(channels, height >> finest, width >> finest)
        memory = np.empty(size, np.uint8)
        self.octaves, self._halvings = Octaves(memory, channels, height, width, finest), []
        # The places that `take` gives, without its cost in Python for each of thousands of crops.
        start = -memory.ctypes.data % ALIGNMENT
        for number in range(finest, min(height, width).bit_length()):
            shape = channels, height >> number, width >> number
            self._halvings.append(pixels := np.ndarray(shape, np.uint8, memory, start))
            start += pixels.size + -pixels.size % ALIGNMENT

    def _halve(self, max_scale: float) -> None:
        fill_other_octaves(self.octaves)
        if finest := min(math.floor(-math.log2(min(max_scale, 1))), len(self._halvings) - 1):
            self._renew_memory(finest)

    def _renew_memory(self, finest: int) -> None:
        old = self._halvings
        self._allocate(self.channels, self.height, self.width, finest)
        for target, source in zip(self._halvings[::-1], old[::-1], strict=False):
            target[...] = source


@kernel
def _fill_patches(octaves: Octaves, shrinks: Floats, corners: Array, patches: Bytes) -> None:
    scratch = np.empty(resample_bytes(octaves.width, patches.shape[3]), np.uint8)
    for index, shrink in enumerate(shrinks):
        pixels, factor, _ = octave(octaves, math.floor(math.log2(shrink) + 1e-9))
        ratio = min(shrink / factor, MAX_RATIO)
        resample(pixels, ratio, corners[index, 0], corners[index, 1], patches[index], scratch)
