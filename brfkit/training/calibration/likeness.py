"""Thumbnails that tell whether two labelled images are copies of each other.

A thumbnail has two planes, the picture and its painted boxes. Both must agree, so that a fixed
camera's background does not make copies of images whose objects differ. Each plane is band-passed
and has length 1, which removes noise, compression, brightness and contrast.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import product

import numpy as np

from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Array, Floats, Mask

_SIDE = 32
"""Large enough to tell scenes apart, and small enough to keep one of every image in memory."""
_FINE_BLUR, _COARSE_BLUR = 0.8, 3.0
"""In thumbnail pixels. The finer blur removes noise, and subtracting the coarser removes
lighting."""
_MOST_SHIFT = 4
"""In thumbnail pixels. Copies may be shifted this far, as by cropping or a moving camera."""
_FREQUENCIES, _BAND = 9, 10
"""A signature has this many frequencies each way. Planes have next to nothing above `_BAND`."""
_LEAST_CORRELATION, _LEAST_WITHOUT_BOXES = 0.75, 0.9
"""Where no boxes back it up, the picture alone must agree more closely."""


def _blurring(sigma: float) -> Array:
    """(side, side): a Gaussian blur as a matrix, with the picture mirrored at its borders."""
    mirrored = np.pad(np.eye(_SIDE), ((_SIDE, _SIDE), (0, 0)), "symmetric")
    distances = np.arange(_SIDE)[:, None] - np.arange(-_SIDE, 2 * _SIDE)
    weights = np.exp(-0.5 * (distances / sigma) ** 2)
    return np.asarray(weights @ mirrored / weights.sum(axis=1, keepdims=True), np.float32)


_BAND_PASS = _blurring(_FINE_BLUR), _blurring(_COARSE_BLUR)
# Shifted copies differ at their borders, so those count for little.
_RAMP = np.sin(np.pi / 2 * np.minimum(np.arange(0.5, _SIDE) / 5, 1)) ** 2
_TAPER = np.outer(_RAMP * _RAMP[::-1], _RAMP * _RAMP[::-1]).astype(np.float32)


def _waves(first: Array, second: Array) -> Array:
    return np.asarray(np.exp(-2j * np.pi / _SIDE * np.outer(first, second)), np.complex64)


# A Fourier transform about the thumbnail's centre, so that mirroring only reverses its result.
_WAVES = _waves(np.arange(-_BAND, _BAND + 1), np.arange(_SIDE) - (_SIDE - 1) / 2) / _SIDE**0.5
_SHIFTS = _waves(np.arange(-_MOST_SHIFT, _MOST_SHIFT + 1), np.arange(-_BAND, _BAND + 1))
_HALF_SHIFTS = _SHIFTS[:, _BAND:] * np.array([1] + [2] * _BAND, np.float32)


def thumbnails(images: Iterable[tuple[Pyramid, Floats]]) -> Array:
    """float16 (n, 2, side, side) of images of any shape, with their boxes. No boxes give zeros."""
    planes = np.array([_shrunk(pyramid, boxes) for pyramid, boxes in images])
    fine, coarse = (blur @ planes @ blur.T for blur in _BAND_PASS)
    planes = (fine - coarse) * _TAPER
    lengths = np.linalg.norm(planes, axis=(2, 3), keepdims=True)
    return np.asarray(planes / np.maximum(lengths, 1e-2), np.float16)


def signatures(planes: Array) -> Array:
    """For each thumbnail, a short vector that a shift, a mirror or a quarter turn hardly changes.

    It holds the roots of the low frequencies' amplitudes, summed over the eight orientations.
    """
    steps = np.arange(_FREQUENCIES)
    amplitudes = np.abs(np.fft.rfft2(planes.astype(np.float32))[..., :_FREQUENCIES])
    amplitudes = amplitudes[:, :, steps] + amplitudes[:, :, -steps]
    amplitudes = amplitudes + amplitudes.swapaxes(2, 3)
    return np.asarray(np.sqrt(amplitudes[..., steps[:, None] <= steps]).reshape(len(planes), -1))


def are_copies(first: Array, second: Array) -> Mask:
    """For each pair of thumbnails, whether some orientation and small shift makes them agree."""
    has_boxes = first[:, 1].any(axis=(1, 2)) | second[:, 1].any(axis=(1, 2))
    fixed, moving = (
        _WAVES @ own[:, : 1 + has_boxes.any()].astype(np.float32) @ _WAVES.T
        for own in (first, second)
    )
    best = np.zeros(len(first), np.float32)
    # Half of the spectrum of a real image determines the rest.
    fixed = fixed[..., _BAND:].conj()
    for turned in moving, moving.swapaxes(2, 3):
        for down, across in product((1, -1), repeat=2):
            cross_power = fixed * turned[..., ::down, ::across][..., _BAND:]
            correlations = (_SHIFTS @ cross_power @ _HALF_SHIFTS.T).real
            correlations[~has_boxes, 1:] = 1
            best = np.maximum(best, correlations.min(axis=1).max(axis=(1, 2)))
    return np.asarray(best >= np.where(has_boxes, _LEAST_CORRELATION, _LEAST_WITHOUT_BOXES))


def _shrunk(pyramid: Pyramid, boxes: Floats) -> Array:
    pixels, _ = pyramid.octave(min(pyramid.height, pyramid.width) / _SIDE / 2)
    planes = np.zeros((2, _SIDE, _SIDE), np.float32)
    planes[0] = _averaging(pixels.shape[1]) @ pixels[0] @ _averaging(pixels.shape[2]).T
    if len(boxes):
        corners = boxes.reshape(-1, 2, 2, 1) * _SIDE / [[pyramid.width], [pyramid.height]]
        covered = np.diff((corners - np.arange(_SIDE)).clip(0, 1), axis=1)[:, 0]
        planes[1] = covered[:, 1].T @ covered[:, 0]
    return planes


@lru_cache(maxsize=256)
def _averaging(length: int) -> Array:
    """(side, length): the share that each pixel has in each of a thumbnail's."""
    edges = np.linspace(0, _SIDE, length + 1, dtype=np.float32)
    return np.diff((edges - np.arange(_SIDE, dtype=np.float32)[:, None]).clip(0, 1))
