"""From many overlapping candidates to one box for each object.

1. Best first, a candidate is kept unless its IoU with a kept one is above the overlap limit.
2. In the final pass, a kept one that lies almost wholly inside a better kept one is taken for a
   part of it, and is dropped.
3. With voting, each remaining box becomes the weighted mean of those that overlap it closely.

With a penalty, the final pass is soft, as in Soft-NMS (Bodla et al., 2017). Only a box that would
vote for a better one is dropped. The others that steps 1 and 2 would drop lose some of their score,
since in a crowd, or where the better box is wrong, they may be objects.

Each step compares one kept box with the other candidates, so ONNX needs no n x n matrix either.
"""

import math
from typing import NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined
from brfkit.kernels.workspace import take
from brfkit.runtime.rotated_overlap import shared_area
from brfkit.support.arrays import Array, Bytes

# Windows on a grid overlap by simple fractions. These limits avoid them, so that no decision
# hangs on how a runtime rounds.
PART_SHARE = 0.8013
VOTE_OVERLAP = 0.5013

WORTHLESS_SCORE = -7.0
"""In soft suppression, a vote weighs the fourth power of a raw score's lead over this."""

SUPPRESSION_BYTES = 4 + 4 + 16 + 32 + 1
"""The scratch memory that `suppress` needs for each candidate."""

_SUPPRESSED, _OVERSHADOWED = 1, 2


class Rules(NamedTuple):
    """overlap: the IoU above which the weaker of two candidates goes.

    least_score: weaker candidates are not kept, but they vote.
    is_oriented: whether to compare oriented boxes instead of upright ones.
    penalty: what soft suppression takes from a raw score, or 0 for hard suppression.
    """

    overlap: float
    least_score: float
    drops_parts: bool
    votes: bool
    is_oriented: bool
    penalty: float


class _Grid(NamedTuple):
    """Square buckets over the candidates. `members[starts[b] : starts[b + 1]]` lie in bucket b."""

    left: float
    top: float
    side: float
    rows: int
    columns: int
    starts: Array
    members: Array


@inlined
def _bucket(offset: float, side: float, count: int) -> int:
    return int(min(max(offset / side, 0.0), count - 1.0))


@inlined
def _file_by_centre(candidates: Array, scratch: Bytes) -> tuple[_Grid, Bytes]:
    count, left, top, right, bottom = len(candidates), np.inf, np.inf, -np.inf, -np.inf
    for box in candidates:
        left, top = min(left, box.x1), min(top, box.y1)
        right, bottom = max(right, box.x2), max(bottom, box.y2)
    width, height = right - left, bottom - top
    # This many buckets at the most: count for the area, and as many again along each side.
    side = max(math.sqrt(width * height / count), width / count, height / count)
    rows, columns = _bucket(height, side, count) + 1, _bucket(width, side, count) + 1
    buckets, scratch = take(scratch, count, np.int32)
    members, scratch = take(scratch, count, np.int32)
    starts, scratch = take(scratch, rows * columns + 1, np.int32)
    for bucket in range(len(starts)):
        starts[bucket] = 0
    for index, box in enumerate(candidates):
        row = _bucket((box.y1 + box.y2) / 2 - top, side, rows)
        buckets[index] = row * columns + _bucket((box.x1 + box.x2) / 2 - left, side, columns)
        starts[buckets[index]] += 1
    for bucket in range(rows * columns):
        starts[bucket + 1] += starts[bucket]
    for index in range(count):
        starts[buckets[index]] -= 1
        members[starts[buckets[index]]] = index
    return _Grid(left, top, side, rows, columns, starts, members), scratch


@inlined
def _vote_weight(raw_score: float, is_soft: bool) -> float:
    """A verifier's score says how well a box fits, so there the best boxes count for far more."""
    if not is_soft:
        return max(raw_score, 0.0) + 1
    lead = max(raw_score - WORTHLESS_SCORE, 1.0)
    return (lead * lead) * (lead * lead)


@bare_kernel
def suppress(candidates: Array, rules: Rules, scratch: Bytes) -> None:
    """Set `is_kept` of candidates that are sorted best first, and vote on the kept ones' boxes."""
    count = len(candidates)
    if not count:
        return
    # A kept box meets only its neighbours in the grid, so time stays linear in crowded images.
    grid, scratch = _file_by_centre(candidates, scratch)
    filed, scratch = take(scratch, (count, 4), np.float64)
    voted, scratch = take(scratch, 4, np.float64)
    flags, _ = take(scratch, count, np.uint8)
    for place in range(count):
        box = candidates[grid.members[place]]
        filed[place, 0], filed[place, 1], filed[place, 2], filed[place, 3] = (
            box.x1,
            box.y1,
            box.x2,
            box.y2,
        )
        flags[place] = box.is_kept = 0

    # How far outside a box, in its own sides, the centre of one that overlaps it enough can lie.
    reach = (
        0.5
        / (min(rules.overlap, VOTE_OVERLAP) if rules.votes or rules.drops_parts else rules.overlap)
        - 1
        + 1e-9
    )
    reach += rules.is_oriented
    is_soft = rules.penalty > 0
    limit = max(rules.overlap, VOTE_OVERLAP) if is_soft else rules.overlap
    for best, box in enumerate(candidates):
        if flags[best] & _SUPPRESSED or box.score < rules.least_score:
            continue
        box.is_kept = is_soft or not (rules.drops_parts and flags[best] & _OVERSHADOWED)
        x1, y1, x2, y2 = box.x1, box.y1, box.x2, box.y2
        beside, beyond = reach * (x2 - x1), reach * (y2 - y1)
        first = _bucket(x1 - beside - grid.left, grid.side, grid.columns)
        last = _bucket(x2 + beside - grid.left, grid.side, grid.columns)
        first_row = _bucket(y1 - beyond - grid.top, grid.side, grid.rows)
        votes = voted[0] = voted[1] = voted[2] = voted[3] = 0.0
        for row in range(first_row, _bucket(y2 + beyond - grid.top, grid.side, grid.rows) + 1):
            starts = grid.starts[row * grid.columns :]
            for place in range(starts[first], starts[last + 1]):
                across = min(x2, filed[place, 2]) - max(x1, filed[place, 0])
                down = min(y2, filed[place, 3]) - max(y1, filed[place, 1])
                if across <= 0 or down <= 0:
                    continue
                other, shared, own_area = grid.members[place], across * down, (x2 - x1) * (y2 - y1)
                area = (filed[place, 2] - filed[place, 0]) * (filed[place, 3] - filed[place, 1])
                if not rules.votes and (other <= best or flags[other] & _SUPPRESSED):
                    continue
                if rules.is_oriented:
                    shared = shared_area(box, candidates[other])
                    own_area = float(box.length) * box.breadth
                    area = float(candidates[other].length) * candidates[other].breadth
                union = own_area + area - shared
                if other > best:
                    flags[other] |= _SUPPRESSED * (shared > limit * union)
                    is_covered = shared > min(PART_SHARE * area, rules.overlap * union)
                    flags[other] |= _OVERSHADOWED * is_covered
                if rules.votes and (shared > VOTE_OVERLAP * union or other == best):
                    weight = _vote_weight(candidates[other].score, is_soft)
                    votes += weight
                    for edge in range(4):
                        voted[edge] += weight * filed[place, edge]
        if rules.votes:
            box.x1, box.y1 = voted[0] / votes, voted[1] / votes
            box.x2, box.y2 = voted[2] / votes, voted[3] / votes
    for index in range(count if is_soft else 0):
        candidates[index].score -= rules.penalty * (flags[index] == _OVERSHADOWED)
