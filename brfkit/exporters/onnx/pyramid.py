"""The pyramid as a graph. Pixels are (channels, H, W), and whole numbers even in float32."""

from typing import NamedTuple

import numpy as np

from brfkit.plugin import (
    Tensor,
    conventions,
)

_HALVES_UP = 1 + 2**-17
"""QuantizeLinear is much quicker than Floor, but rounds halves to even. This factor lifts a half
above the tie, and no other number of 256ths below 256 as far as a half."""


def pixels_of(image: Tensor, channels: int) -> Tensor:
    """As `fill_first_octave`, from uint8 (H, W, 1 or 3)."""
    planar = image.transpose(2, 0, 1).cast(np.float32)

    def from_grey() -> list[Tensor]:
        return [planar.join(*(planar * 0 + 128 for _ in range(channels - 1)))]

    def from_colour() -> list[Tensor]:
        colours = red, _, blue = [planar[index : index + 1] for index in range(3)]
        parts = [
            c * (weight / 256)
            for c, weight in zip(colours, conventions.BRIGHTNESS_WEIGHTS, strict=True)
        ]
        brightness = (parts[0] + parts[1] + parts[2] + 0.5).floor()
        differences = [((c - brightness) * 0.5 + 128).floor() for c in (blue, red)[: channels - 1]]
        return [brightness.join(*differences)]

    return image.graph.branch(image.length(2) < 3, from_grey, from_colour)[0]


def halved(pixels: Tensor) -> Tensor:
    batch = pixels.cast(np.float32).op("Unsqueeze", [0])
    means = batch.op("AveragePool", kernel_shape=[2, 2], strides=[2, 2]).op("Squeeze", [0])
    return (means + 0.5).floor().cast(pixels.dtype)


class Octaves(NamedTuple):
    """All halvings of an image.

    channels: for each, the pixels of all octaves end to end.
    layout: float64 (octaves, 3), where each starts there, its height and its width.
    """

    channels: list[Tensor]
    layout: Tensor


def octaves_of(pixels: Tensor, channels: int) -> Octaves:
    graph = pixels.graph

    def can_be_halved(octave: Tensor, *_: Tensor) -> Tensor:
        return octave.length(1).minimum(octave.length(2)) > 1

    def appended(octave: Tensor, memory: Tensor, layout: Tensor) -> list[Tensor]:
        row = memory.length(1).join(octave.length(1), octave.length(2)).reshape(1, 3)
        return [octave, memory.join(octave.reshape(channels, -1), axis=1), layout.join(row)]

    empty = graph.constant(np.empty((channels, 0), "f4")), graph.constant(np.empty((0, 3), "i8"))
    _, memory, layout = graph.repeat_while(
        can_be_halved,
        lambda octave, *rest: appended(halved(octave), *rest),
        *appended(pixels, *empty),
    )
    return Octaves([memory.take(channel) for channel in range(channels)], layout.cast(np.float64))


def resampled(
    pixels: Tensor, ratio: Tensor, top: Tensor, left: int, height: Tensor, width: Tensor
) -> Tensor:
    """As `resample`, from uint8 to float32."""
    for start, length in (top, height), (left, width):
        last = (pixels.length(1) - 1).cast(np.float64)
        centres = (length.arange() + start).cast(np.float64) + 0.5
        source = (centres * ratio - 0.5).maximum(0).minimum(last)
        before = source.cast(np.int64)
        share = ((source - before.cast(np.float64)) * 256).op("Round").cast(np.float32) / 256
        after = (before + 1).minimum(last.cast(np.int64))
        near, far = (
            pixels.take(rows, axis=1).cast(np.float32) * (weights * _HALVES_UP).column()
            for rows, weights in ((before, share.like(1) - share), (after, share))
        )
        blended = (near + far).op("QuantizeLinear", np.float32(1), np.uint8(0), dtype=np.uint8)
        # Whole rows gather far faster than columns, so the second pass runs on the transpose.
        pixels = blended.transpose(0, 2, 1)
    return pixels.cast(np.float32)
