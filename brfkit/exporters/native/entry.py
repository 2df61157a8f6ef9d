"""The library's two functions, in numba's subset of Python. They check, and call the pipeline."""

from typing import Any

import numpy as np
from numba import carray

from brfkit.exporters.native.exportable import Exportable
from brfkit.exporters.native.interface import (
    BAD_ARGUMENT,
    BAD_SIZE,
    SHORT_WORKSPACE,
    TOO_MANY_CANDIDATES,
)
from brfkit.exporters.native.memory import plan_memory
from brfkit.plugin import COUNT, Octaves, Picture, jitable, octaves_bytes, pipeline

compiled_run_steps, open_workspace = pipeline.compiled_run_steps, pipeline.open_workspace
Request = pipeline.Request

_CORNER_SIGNS = (-1, -1), (1, -1), (1, 1), (-1, 1)


def workspace(own: Exportable, height: int, width: int) -> int:
    return plan_memory(own, height, width, 0)[0]


@jitable
def _as_axis(length: float, breadth: float, cos: float, sin: float) -> tuple[float, ...]:
    """As `standard_rectangles`: the long side first, at an angle in [-90, 90) degrees."""
    if breadth > length or (breadth == length and (abs(sin) > abs(cos) or sin == cos)):
        length, breadth, cos, sin = breadth, length, -sin, cos
    if cos < 0 or (cos == 0 and sin > 0):
        cos, sin = -cos, -sin
    return length, breadth, cos, sin


@jitable
def _write_box(own: Exportable, found: Any, box: Any) -> None:
    box.x1, box.y1, box.x2, box.y2 = found.x1, found.y1, found.x2, found.y2
    box.score, box.label = found.score, found.label
    x, y = (found.x1 + found.x2) / 2, (found.y1 + found.y2) / 2
    length, breadth, cos, sin = found.x2 - found.x1, found.y2 - found.y1, 1.0, 0.0
    if own.is_oriented:
        x, y, length, breadth = found.x, found.y, found.length, found.breadth
        cos, sin = found.cos, found.sin
        if not own.has_heading:
            length, breadth, cos, sin = _as_axis(length, breadth, cos, sin)
    for corner, (along, across) in enumerate(_CORNER_SIGNS):
        box.corners[2 * corner] = x + (along * length * cos - across * breadth * sin) / 2
        box.corners[2 * corner + 1] = y + (along * length * sin + across * breadth * cos) / 2


def detect(
    own: Exportable,
    pixels: Any,
    height: int,
    width: int,
    row_bytes: int,
    channels: int,
    threshold: float,
    memory: Any,
    memory_bytes: int,
    boxes: Any,
    capacity: int,
) -> int:
    """As the header describes it. `pixels`, `memory` and `boxes` are pointers."""
    image_bytes = (height - 1) * row_bytes + width * channels
    image, results = carray(pixels, image_bytes), carray(boxes, capacity)
    given = carray(memory, min(memory_bytes, np.uint64(own.most_bytes)))
    least, band_cells, room = plan_memory(own, height, width, len(given))
    if not least:
        return BAD_SIZE
    has_pointers = image.ctypes.data and given.ctypes.data and (results.ctypes.data or not capacity)
    has_rows = channels in (1, 3, 4) and row_bytes >= width * channels
    in_range = capacity >= 0 and threshold <= 1 and image_bytes <= own.most_bytes
    if not (has_pointers and has_rows and in_range):
        return BAD_ARGUMENT
    if len(given) < least:
        return SHORT_WORKSPACE

    model, pixel_bytes = own.model, octaves_bytes(own.channels, height, width)
    counters, candidates, _ = open_workspace(given[pixel_bytes:], room)
    for index in range(len(counters)):
        counters[index] = 0
    compiled_run_steps(
        model.program,
        model.feature,
        model.has_gains,
        model.verifier,
        model.patch_feature,
        Picture(image, row_bytes, channels, False),
        Octaves(given[:pixel_bytes], own.channels, height, width, 0),
        Request(threshold, room, band_cells, 1),
        given[pixel_bytes:],
        (0, own.steps),
        0,
    )
    count = counters[COUNT]
    if count > room:
        return TOO_MANY_CANDIDATES
    for index in range(min(count, capacity)):
        _write_box(own, candidates[index], results[index])
    return int(count)
