"""From surviving windows to one box an object.

1. Best first, a window is kept unless its IoU with a kept one is above the overlap limit.
2. A kept window that lies almost wholly inside a better kept one is a part of it, and is dropped.
3. Each remaining box becomes the weighted mean of the windows that overlap it closely.

Each step compares one kept box with the other windows, so ONNX needs no n x n matrix either.
"""

import numpy as np

from brfkit.kernels.jit import inlined, kernel
from brfkit.model.scan_settings import ScanSettings
from brfkit.support.arrays import Array, Floats

# Windows on a grid overlap by simple fractions. These limits avoid them, so that no decision
# hangs on how a runtime rounds.
PART_SHARE = 0.8013
VOTE_OVERLAP = 0.5013


def suppress(boxes: Floats, totals: Floats, settings: ScanSettings) -> tuple[Array, Floats]:
    """The indices of the windows that stay, best first, and their voted boxes.

    Equal totals rank in the order given.
    """
    if not len(boxes):
        return np.empty(0, np.int64), np.empty((0, 4))
    order = np.argsort(-totals, kind="stable")
    kept, voted = _suppress(boxes[order], totals[order], float(settings.overlap))
    return order[kept], voted if settings.voting else boxes[order[kept]]


@inlined
def _bucket(position: float, origin: float, side: float, count: int) -> int:
    return min(max(int((position - origin) / side), 0), count - 1)


@inlined
def _file_by_centre(boxes: Floats) -> tuple[Array, Array, tuple[float, float, float], int, int]:
    """Sort boxes into a grid of buckets: the order, each bucket's start, and the grid's shape."""
    left, top, right, bottom = boxes[0, 0], boxes[0, 1], boxes[0, 2], boxes[0, 3]
    for index in range(len(boxes)):
        left, top = min(left, boxes[index, 0]), min(top, boxes[index, 1])
        right, bottom = max(right, boxes[index, 2]), max(bottom, boxes[index, 3])
    side = np.sqrt((right - left) * (bottom - top) / len(boxes))
    rows, columns = int((bottom - top) / side) + 1, int((right - left) / side) + 1
    buckets, starts = np.empty(len(boxes), np.int64), np.zeros(rows * columns + 1, np.int64)
    for index in range(len(boxes)):
        row = _bucket((boxes[index, 1] + boxes[index, 3]) / 2, top, side, rows)
        column = _bucket((boxes[index, 0] + boxes[index, 2]) / 2, left, side, columns)
        buckets[index] = row * columns + column
        starts[row * columns + column] += 1
    for bucket in range(rows * columns):
        starts[bucket + 1] += starts[bucket]
    order = np.empty(len(boxes), np.int64)
    for index in range(len(boxes)):
        starts[buckets[index]] -= 1
        order[starts[buckets[index]]] = index
    return order, starts, (left, top, side), rows, columns


@kernel
def _suppress(boxes: Floats, totals: Floats, overlap: float) -> tuple[Array, Floats]:
    # A kept box meets only its neighbours in the grid, so time stays linear in crowded images.
    order, starts, (left, top, side), rows, columns = _file_by_centre(boxes)
    filed = np.empty_like(boxes)
    for place, index in enumerate(order):
        for edge in range(4):
            filed[place, edge] = boxes[index, edge]
    suppressed, is_part = np.zeros(len(boxes), np.bool_), np.zeros(len(boxes), np.bool_)
    kept, voted = np.empty(len(boxes), np.int64), np.zeros_like(boxes)
    found = 0
    # How far outside a box, in its own sides, the centre of one that overlaps it enough can lie.
    reach = 0.5 / min(overlap, VOTE_OVERLAP) - 1 + 1e-9
    for best in range(len(boxes)):
        if suppressed[best]:
            continue
        x1, y1, x2, y2 = boxes[best, 0], boxes[best, 1], boxes[best, 2], boxes[best, 3]
        beside, beyond, votes = reach * (x2 - x1), reach * (y2 - y1), 0.0
        first = _bucket(x1 - beside, left, side, columns)
        last = _bucket(x2 + beside, left, side, columns)
        first_row = _bucket(y1 - beyond, top, side, rows)
        for row in range(first_row, _bucket(y2 + beyond, top, side, rows) + 1):
            for place in range(starts[row * columns + first], starts[row * columns + last + 1]):
                across = min(x2, filed[place, 2]) - max(x1, filed[place, 0])
                down = min(y2, filed[place, 3]) - max(y1, filed[place, 1])
                if across <= 0 or down <= 0:
                    continue
                other, shared = order[place], across * down
                area = (filed[place, 2] - filed[place, 0]) * (filed[place, 3] - filed[place, 1])
                union = (x2 - x1) * (y2 - y1) + area - shared
                if other > best:
                    suppressed[other] |= shared > overlap * union
                    is_part[other] |= shared > PART_SHARE * area
                if shared > VOTE_OVERLAP * union and not is_part[best]:
                    weight = max(totals[other], 0.0) + 1
                    votes += weight
                    for edge in range(4):
                        voted[found, edge] += weight * filed[place, edge]
        if not is_part[best]:
            kept[found] = best
            for edge in range(4):
                voted[found, edge] /= votes
            found += 1
    return kept[:found], voted[:found]
