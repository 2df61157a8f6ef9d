"""From surviving windows to one box an object.

1. Best first, a window is kept unless its IoU with a kept one is above the overlap limit.
2. A kept window that lies almost wholly inside a better kept one is a part of it, and is dropped.
3. Each remaining box becomes the weighted mean of the windows that overlap it closely.

Step 1 is ONNX's NonMaxSuppression. The others compare one kept box at a time with all windows.
"""

import numpy as np

from brfkit.arrays import Array, Floats
from brfkit.kernels.jit import inlined, kernel
from brfkit.settings import ScanSettings

PART_SHARE = 0.8
VOTE_OVERLAP = 0.5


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
def _area(boxes: Floats, index: int) -> float:
    return (boxes[index, 2] - boxes[index, 0]) * (boxes[index, 3] - boxes[index, 1])  # type: ignore[no-any-return]


@inlined
def _bucket(position: float, origin: float, side: float, count: int) -> int:
    return min(max(int((position - origin) / side), 0), count - 1)


@kernel
def _suppress(boxes: Floats, totals: Floats, overlap: float) -> tuple[Array, Floats]:
    # Windows are filed by centre in a grid of about one bucket each, so that a kept box meets
    # only its neighbours, and time stays linear in crowded images.
    count = len(boxes)
    left, top, right, bottom = boxes[0, 0], boxes[0, 1], boxes[0, 2], boxes[0, 3]
    for index in range(count):
        left, top = min(left, boxes[index, 0]), min(top, boxes[index, 1])
        right, bottom = max(right, boxes[index, 2]), max(bottom, boxes[index, 3])
    side = np.sqrt((right - left) * (bottom - top) / count)
    columns, rows = int((right - left) / side) + 1, int((bottom - top) / side) + 1
    first_in_bucket, next_in_bucket = np.full(rows * columns, -1), np.empty(count, np.int64)
    for index in range(count):
        row = _bucket((boxes[index, 1] + boxes[index, 3]) / 2, top, side, rows)
        column = _bucket((boxes[index, 0] + boxes[index, 2]) / 2, left, side, columns)
        next_in_bucket[index] = first_in_bucket[row * columns + column]
        first_in_bucket[row * columns + column] = index

    suppressed, is_part = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    kept, voted = np.empty(count, np.int64), np.zeros((count, 4))
    found = 0
    # How far outside a box, in its own sides, the centre of one that overlaps it enough can lie.
    reach = max(0.5 / min(overlap, VOTE_OVERLAP) - 1, 0.0) + 1e-9
    for best in range(count):
        if suppressed[best]:
            continue
        x1, y1, x2, y2 = boxes[best, 0], boxes[best, 1], boxes[best, 2], boxes[best, 3]
        beside, beyond, votes = reach * (x2 - x1), reach * (y2 - y1), 0.0
        first_column = _bucket(x1 - beside, left, side, columns)
        last_column = _bucket(x2 + beside, left, side, columns)
        first_row = _bucket(y1 - beyond, top, side, rows)
        for row in range(first_row, _bucket(y2 + beyond, top, side, rows) + 1):
            for bucket in range(row * columns + first_column, row * columns + last_column + 1):
                other = first_in_bucket[bucket]
                while other >= 0:
                    across = max(min(x2, boxes[other, 2]) - max(x1, boxes[other, 0]), 0.0)
                    shared = across * max(min(y2, boxes[other, 3]) - max(y1, boxes[other, 1]), 0.0)
                    iou = shared / (_area(boxes, best) + _area(boxes, other) - shared)
                    if other > best:
                        suppressed[other] |= iou > overlap
                        is_part[other] |= shared > PART_SHARE * _area(boxes, other)
                    if iou > VOTE_OVERLAP and not is_part[best]:
                        weight = max(totals[other], 0.0) + 1
                        votes += weight
                        for edge in range(4):
                            voted[found, edge] += weight * boxes[other, edge]
                    other = next_in_bucket[other]
        if not is_part[best]:
            kept[found] = best
            for edge in range(4):
                voted[found, edge] /= votes
            found += 1
    return kept[:found], voted[:found]
