"""The pyramid as a graph. Pixels are float32 (channels, H, W) that hold whole numbers."""

import numpy as np

from brfkit.model.graph import Tensor
from brfkit.runtime.octaves import BRIGHTNESS_WEIGHTS


def pixels_of(image: Tensor, channels: int) -> Tensor:
    """As `fill_first_octave`, from uint8 (H, W, 1 or 3)."""
    planar = image.transpose(2, 0, 1).cast(np.float32)

    def from_grey() -> list[Tensor]:
        return [planar.join(*(planar * 0 + 128 for _ in range(channels - 1)))]

    def from_colour() -> list[Tensor]:
        colours = red, _, blue = [planar[index : index + 1] for index in range(3)]
        parts = [c * (weight / 256) for c, weight in zip(colours, BRIGHTNESS_WEIGHTS, strict=True)]
        brightness = (parts[0] + parts[1] + parts[2] + 0.5).floor()
        differences = [((c - brightness) * 0.5 + 128).floor() for c in (blue, red)[: channels - 1]]
        return [brightness.join(*differences)]

    return image.graph.branch(image.length(2) < 3, from_grey, from_colour)[0]


def halved(pixels: Tensor) -> Tensor:
    means = pixels.op("Unsqueeze", [0]).op("AveragePool", kernel_shape=[2, 2], strides=[2, 2])
    return (means.op("Squeeze", [0]) + 0.5).floor()


def resampled(
    pixels: Tensor, ratio: Tensor, top: Tensor, left: int, height: Tensor, width: Tensor
) -> Tensor:
    """As `resample`."""
    for start, length in (top, height), (left, width):
        last = (pixels.length(1) - 1).cast(np.float64)
        centres = (length.arange() + start).cast(np.float64) + 0.5
        source = (centres * ratio - 0.5).maximum(0).minimum(last)
        before = source.cast(np.int64)
        share = ((source - before.cast(np.float64)) * 256).op("Round").cast(np.float32) / 256
        near = pixels.take(before, axis=1)
        far = pixels.take((before + 1).minimum(last.cast(np.int64)), axis=1)
        # Whole rows gather far faster than columns, so the second pass runs on the transpose.
        pixels = (near + (far - near) * share.reshape(-1, 1) + 0.5).floor().transpose(0, 2, 1)
    return pixels
