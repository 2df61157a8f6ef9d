"""OpenCV's own resize and grey conversion, to the last bit."""

import numpy as np

from brfkit.plugin import Bytes, kernel
from brfkit.runtime.resample import tap


@kernel
def grey_from_bgr(image: Bytes) -> Bytes:
    grey = np.empty(image.shape[:2], np.uint8)
    for y in range(len(image)):
        for x in range(image.shape[1]):
            blue, green, red = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            grey[y, x] = (3735 * blue + 19235 * green + 9798 * red + (1 << 14)) >> 15
    return grey


@kernel
def resize_exact(image: Bytes, height: int, width: int, canvas: tuple[int, int]) -> Bytes:
    """INTER_LINEAR_EXACT, into the top left corner of zeros of the shape `canvas`."""
    source_height, source_width = image.shape
    resized = np.zeros(canvas, np.uint8)
    lefts, shares = np.empty(width, np.uint32), np.empty(width, np.uint32)
    for x in range(width):
        lefts[x], shares[x] = tap(x, 1 / (width / source_width), source_width)
    line, near, far = (
        np.zeros(source_width + 1, np.uint16),
        np.empty_like(lefts),
        np.empty_like(lefts),
    )
    for y in range(height):
        top, share = tap(y, 1 / (height / source_height), source_height)
        upper, lower, target = image[top], image[min(top + 1, source_height - 1)], resized[y]
        for x in range(source_width):
            line[x] = upper[x] * (256 - share) + lower[x] * share
        for x in range(width):
            near[x], far[x] = line[lefts[x]], line[lefts[x] + np.uint32(1)]
        for x in range(width):
            mixed = np.uint32(near[x] * np.uint32(256 - shares[x]) + far[x] * shares[x] + 32768)
            target[x] = mixed >> 16
    return resized
