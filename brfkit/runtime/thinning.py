"""The step before each look: fewer candidates, the best first."""

import numpy as np

from brfkit.kernels.jit import jitable
from brfkit.kernels.workspace import ALIGNMENT
from brfkit.runtime.candidates import SORT_BYTES, close_ranks, sort
from brfkit.runtime.suppression import SUPPRESSION_BYTES, Rules, suppress
from brfkit.support.arrays import Array, Bytes


@jitable
def ranking_bytes(count: int) -> int:
    """The scratch memory with which this many candidates can be sorted and suppressed."""
    return count * max(SORT_BYTES, SUPPRESSION_BYTES) + 10 * ALIGNMENT


@jitable
def thin(
    candidates: Array, overlap: float, least_score: float, is_oriented: bool, scratch: Bytes
) -> int:
    """Leave those that are strong enough and not suppressed at the front. Returns their number."""
    sort(candidates, False, scratch)
    suppress(candidates, Rules(overlap, least_score, False, False, is_oriented, 0.0), scratch)
    return close_ranks(candidates)


def thinned(candidates: Array, overlap: float, least_score: float) -> Array:
    """`thin` for Python, by upright boxes. It changes `candidates`."""
    scratch = np.empty(ranking_bytes(len(candidates)), np.uint8)
    return candidates[: thin(candidates, overlap, least_score, False, scratch)].copy()
