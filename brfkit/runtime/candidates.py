"""The list of boxes that passes from each step of the pipeline to the next."""

from typing import Any

import numpy as np

from brfkit.kernels.jit import bare_kernel, inlined
from brfkit.kernels.workspace import take
from brfkit.support.arrays import Array, Bytes, record_type

CANDIDATE = record_type(
    f8="x1 y1 x2 y2 score raw_score",
    i8="order",
    i4="label is_kept",
    f4="x y length breadth cos sin",
)
"""An upright box; its score, which is raw until the last step calibrates it and keeps the raw one;
what ranks equal scores; its class; and its oriented box, as a centre, two sides, and the direction
of the side called `length`."""

COUNT, NEXT_TASK, TASKS, STOP = range(4)
"""The counters that threads share: candidates in the list; the next piece of a step's work to
claim, and how many there are; and a flag that ends the work early."""

_KEY = record_type(f8="score", i8="order", i4="label index")
"""What is sorted in place of a candidate, since it is small enough to be moved about in order."""

SORT_BYTES = 2 * _KEY.itemsize + 4
"""The scratch memory that `sort` needs for each candidate."""


@inlined
def _precedes(first: Any, second: Any) -> Any:
    is_earlier = (first.score == second.score) & (first.order < second.order)
    is_better = (first.score > second.score) | is_earlier
    return (first.label < second.label) | (first.label == second.label) & is_better


@bare_kernel
def sort(candidates: Array, by_label: bool, scratch: Bytes) -> None:
    """Best first or, with `by_label`, class by class and best first in each. A merge sort."""
    count = len(candidates)
    keys, scratch = take(scratch, count, _KEY)
    merged, scratch = take(scratch, count, _KEY)
    for index, box in enumerate(candidates):
        key = keys[index]
        key.score, key.order = box.score, box.order
        key.label, key.index = box.label * by_label, index
    run = 1
    while run < count:
        for start in range(0, count, 2 * run):
            middle, end = min(start + run, count), min(start + 2 * run, count)
            left, right = start, middle
            for place in range(start, end):
                # Arithmetic in place of a branch, which would be mispredicted half the time.
                is_right = left == middle or (right < end and _precedes(keys[right], keys[left]))
                merged[place] = keys[np.uint64(left + is_right * (right - left))]
                left, right = left + 1 - is_right, right + is_right
        keys, merged, run = merged, keys, 2 * run

    ranked, scratch = take(scratch, count, np.int32)
    for place in range(count):
        ranked[place] = keys[place].index
    # Each cycle of the permutation moves round in place.
    spare, _ = take(scratch, 1, CANDIDATE)
    for start in range(count):
        place, spare[0] = start, candidates[start]
        while ranked[place] != place:
            source, ranked[place] = ranked[place], place
            candidates[place] = spare[0] if source == start else candidates[source]
            place = source


@bare_kernel
def close_ranks(candidates: Array) -> int:
    """Move the kept candidates to the front, number them in order, and return how many they are."""
    count = 0
    for index in range(len(candidates)):
        if candidates[index].is_kept:
            candidates[count] = candidates[index]
            candidates[count].order = count
            count += 1
    return count
