"""The list of boxes that passes from each step of the graph to the next."""

from typing import NamedTuple

import numpy as np

from brfkit.plugin import Tensor


class Candidates(NamedTuple):
    """Of equal scores, the earlier in the list ranks higher.

    boxes: float64 (n, 4). scores: float64 (n,), raw until the last step. labels: int64 (n,).
    oriented: float64 (n, 6), the fields of `OrientedBoxes`, once a verifier has given them.
    """

    boxes: Tensor
    scores: Tensor
    labels: Tensor
    oriented: Tensor | None = None

    def take(self, indices: Tensor) -> Candidates:
        oriented = self.oriented and self.oriented.take(indices)
        return Candidates(
            self.boxes.take(indices), self.scores.at(indices), self.labels.at(indices), oriented
        )

    def best_first(self) -> Candidates:
        return self.take(descending(self.scores))


def descending(keys: Tensor) -> Tensor:
    """The indices that sort (n,) keys from the greatest down. Equal keys keep their order."""
    # The standard's TopK must give at least one, so an empty list needs a key that comes last.
    padded = keys.cast(np.float64).join(keys.graph.constant([-np.inf]))
    _, order = keys.graph.ops("TopK", [padded, padded.length()], [np.float64, np.int64], axis=0)
    return order[:-1]
