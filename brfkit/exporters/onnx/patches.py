"""Cutting candidates out of the pyramid, as `cut_patch` does, and making a network's input.

Positions are whole numbers of 65536ths of a pixel, which float64 holds exactly. The blends are
below 2 ** 24, which float32 holds exactly.
"""

from typing import NamedTuple

import numpy as np

from brfkit.exporters.onnx.planes import planes_of
from brfkit.exporters.onnx.probes import fetch
from brfkit.exporters.onnx.pyramid import Octaves
from brfkit.plugin import Patch, Tensor, conventions

_MOST_HALVINGS = 31


class _Taps(NamedTuple):
    """float64 (n, pixels of the patch): two neighbouring pixels, and the far one's share of 256."""

    near: Tensor
    far: Tensor
    share: Tensor


def network_input(patch: Patch, octaves: Octaves, boxes: Tensor, is_mirrored: bool) -> Tensor:
    """uint8 (n, side, side, channels) of seven bits, for float64 (n, 4) boxes.

    The patches lie side by side in one image, so that the feature's graph serves them all at once.
    """
    side, frame = patch.size + 2 * patch.margin, patch.frame
    cell, input_side = patch.cell if frame else 1, patch.input_shape[0]
    pitch = side + -side % cell
    strip = _cut_patches(patch, octaves, boxes, side, pitch, is_mirrored)
    if pitch > side:
        strip = strip[:, :, : side - pitch]
    planes = planes_of(frame, strip) if frame else strip
    by_column = (planes.cast(np.float32) * 0.5).floor().cast(np.uint8).transpose(2, 1, 0)
    columns = boxes.length().arange().column() * (pitch // cell) + np.arange(input_side)
    return by_column.take(columns).transpose(0, 2, 1, 3)


def _cut_patches(
    patch: Patch, octaves: Octaves, boxes: Tensor, side: int, pitch: int, is_mirrored: bool
) -> Tensor:
    """float32 (channels, side, n * pitch). Each patch runs on to fill `pitch` columns."""
    graph, (x1, y1, x2, y2) = boxes.graph, boxes.columns(4)
    across, down = ((far - near) * patch.context / patch.size for near, far in ((x1, x2), (y1, y2)))
    across = -across if is_mirrored else across
    least_areas = conventions.FINEST_STEP**2 * 4.0 ** np.arange(1, _MOST_HALVINGS + 1)
    wanted = (abs(across * down).column() >= least_areas).cast(np.int64)
    number = wanted.op("ReduceSum", [1], keepdims=0).minimum(octaves.layout.length() - 1)
    factor = graph.constant(2.0 ** np.arange(_MOST_HALVINGS + 1)).at(number)
    start, height, width = octaves.layout.take(number).columns(3)
    x = _taps((x1 + x2) / 2 / factor, across / factor, width, side, pitch)
    y = _taps((y1 + y2) / 2 / factor, down / factor, height, side, side)

    def by_row(values: Tensor, dtype: type) -> Tensor:
        spread = values.cast(dtype).transpose(1, 0).op("Unsqueeze", [2])
        return spread.op("Expand", [1, 1, pitch]).reshape(side, -1)

    upper, lower = (by_row(row * width.column() + start.column(), np.int32) for row in y[:2])
    left, right = (column.cast(np.int32).reshape(-1) for column in x[:2])
    x_share, y_share = x.share.cast(np.float32).reshape(-1) / 256, by_row(y.share / 256, np.float32)
    places = [row + column for row in (upper, lower) for column in (left, right)]
    channels = []
    for pixels in octaves.channels[: patch.channels]:
        taps = [fetch(pixels, own) for own in places]
        above, below = (near + (far - near) * x_share for near, far in (taps[:2], taps[2:]))
        channels.append((above + (below - above) * y_share + 0.5).floor().op("Unsqueeze", [0]))
    return channels[0].join(*channels[1:])


def _taps(centre: Tensor, step: Tensor, length: Tensor, side: int, count: int) -> _Taps:
    """Along one axis, for the first `count` pixels of patches. Arguments are in octave pixels."""
    one, last = conventions.ONE, (length - 1).column()
    step = (step.clip(-conventions.MOST_STEP, conventions.MOST_STEP) * one).floor()
    first = ((centre - 0.5).clip(-conventions.FAR, conventions.FAR) * one).floor()
    first -= (step * (side - 1) / 2).floor()
    positions = ((first.column() + step.column() * np.arange(count)) / one).maximum(0).minimum(last)
    near = positions.floor()
    return _Taps(near, (near + 1).minimum(last), ((positions - near) * 256).floor())
