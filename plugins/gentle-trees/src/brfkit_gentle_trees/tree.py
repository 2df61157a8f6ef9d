"""Decision trees of depth 2, as splits of three tests."""

from collections.abc import Iterator

import attrs
import numpy as np

from brfkit.plugin import Array, Boosting, Learner, Responses, Split, option

_TREES_A_POOL = 8


@attrs.frozen
class Depth2Tree(Learner):
    """A root test, then one test for the samples that fail it and one for those that pass."""

    name = "depth2-tree"

    candidates: int = option(256, "Random tests to choose each node from.", 8, 16384)
    rows: int = option(1000, "Samples, drawn by weight, that judge them.", 50, 100_000)

    def leaves(self, tests: int) -> Array:
        """The scanner runs all three tests, and the root's bit says which of the others counts."""
        root, after_failing, after_passing = (np.arange(8) >> bit & 1 for bit in range(3))
        return np.where(root, 2 + after_passing, after_failing)

    def splits(self, boosting: Boosting) -> Iterator[Split]:
        while True:
            responses = boosting.responses(boosting.probes(self.candidates), self.rows)
            # Reading the responses costs more than growing a tree, so a few trees share them.
            for _ in range(_TREES_A_POOL):
                yield _grow(boosting, responses)


def _grow(boosting: Boosting, responses: Responses) -> Split:
    rows, candidates = responses.bins.shape
    edges = responses.bins[boosting.rng.integers(rows, size=candidates), np.arange(candidates)]
    passes = (responses.bins > edges).astype(np.float32)
    is_positive = boosting.is_positive[responses.rows]
    weights = boosting.weights_of(responses) * np.stack([is_positive, ~is_positive])

    def best_test(in_node: Array) -> int:
        """`in_node`: (2, rows), the weights of the positives and negatives that reach a node."""
        # Not `@`, whose BLAS would start threads that the caller did not ask for.
        passing = np.einsum("cr,rt->ct", in_node, passes)
        failing = np.maximum(in_node.sum(axis=1, keepdims=True) - passing, 0)
        return int((boosting.loss(*passing) + boosting.loss(*failing)).argmin())

    root = best_test(weights)
    passed = passes[:, root]
    chosen = [root, best_test(weights * (1 - passed)), best_test(weights * passed)]
    return responses.split(chosen, edges[chosen])
