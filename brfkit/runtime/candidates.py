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

SORT_BYTES = 8
"""The scratch memory that `sort` needs for each candidate."""


@inlined
def _precedes(first: Any, second: Any, by_label: bool) -> Any:
    if by_label and first.label != second.label:
        return first.label < second.label
    if first.score != second.score:
        return first.score > second.score
    return first.order < second.order


@bare_kernel
def sort(candidates: Array, by_label: bool, scratch: Bytes) -> None:
    """Best first or, with `by_label`, class by class and best first in each. A merge sort."""
    count = len(candidates)
    ranked, scratch = take(scratch, count, np.int32)
    merged, scratch = take(scratch, count, np.int32)
    for index in range(count):
        ranked[index] = index
    run = 1
    while run < count:
        for start in range(0, count, 2 * run):
            middle, end = min(start + run, count), min(start + 2 * run, count)
            left, right = start, middle
            for place in range(start, end):
                if right < end and (
                    left == middle
                    or _precedes(candidates[ranked[right]], candidates[ranked[left]], by_label)
                ):
                    merged[place], right = ranked[right], right + 1
                else:
                    merged[place], left = ranked[left], left + 1
        ranked, merged, run = merged, ranked, 2 * run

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
