"""Growing a fern greedily, each test the best of some random ones given those before it."""

from collections.abc import Iterator

import numpy as np

from brfkit.plugin import Array, Boosting, Bytes, Split, kernel

_FERNS_A_POOL = 16
"""Reading the responses costs more than growing a fern, so this many ferns share them."""
_FIRST_FERNS, _FIRST_WIDENING = 32, 6
"""Nearly every window runs through the first ferns, so those choose among this many times the
candidates. Without that, a window takes 10 to 40% more look-ups."""


def grown_ferns(boosting: Boosting, bits: int, candidates: int, rows: int) -> Iterator[Split]:
    while True:
        count = candidates * (_FIRST_WIDENING if boosting.steps < _FIRST_FERNS else 1)
        responses, every = boosting.responses(boosting.probes(count), rows), np.arange(count)
        bins = responses.bins
        is_negative = ~boosting.is_positive[responses.rows]
        for _ in range(_FERNS_A_POOL):
            weights = boosting.weights_of(responses)
            edges = bins[boosting.rng.integers(len(bins), size=count), every]
            groups = is_negative.astype(np.uint32)
            chosen: list[int] = []
            for depth in range(bits):
                positive, negative = _divide(bins, edges, groups, weights, 2**depth)
                best = int(boosting.loss(positive, negative).sum(axis=0).argmin())
                chosen.append(best)
                _regroup(bins, best, edges[best], groups, depth)
            yield responses.split(chosen, edges[chosen])


@kernel
def _divide(bins: Bytes, edges: Bytes, groups: Array, weights: Array, leaves: int) -> Array:
    """(2, 2 * leaves, candidates): each class's weight in the leaves that each test would make.

    A sample's group is twice its leaf so far, plus 1 if it is a negative.
    """
    candidates = bins.shape[1]
    divided, totals = (
        np.zeros((2, 2 * leaves, candidates), np.float32),
        np.zeros(2 * leaves, np.float32),
    )
    for row in range(len(bins)):
        group, weight = groups[row], weights[row]
        totals[group] += weight
        passing, line = divided[group & 1, group >> 1], bins[row]
        for candidate in range(candidates):
            passing[candidate] += weight if line[candidate] > edges[candidate] else np.float32(0)
    for group in range(2 * leaves):
        passing, failing = divided[group & 1, group >> 1], divided[group & 1, leaves + (group >> 1)]
        for candidate in range(candidates):
            failing[candidate] = max(totals[group] - passing[candidate], np.float32(0))
    return divided


@kernel
def _regroup(bins: Bytes, candidate: int, edge: int, groups: Array, depth: int) -> None:
    """Add the chosen test's result to each sample's group. See `_divide`."""
    for row in range(len(bins)):
        groups[row] |= (bins[row, candidate] > edge) << (depth + 1)
