"""Binned probe responses, among which learners search for their tests."""

import attrs
import numpy as np

from brfkit.model.cascade import Split
from brfkit.support.arrays import Array, Bytes, Floats


@attrs.frozen(eq=False)
class Responses:
    """Some probes' responses on some samples, as bytes.

    bins: uint8 (samples, probes). Bin b of probe p is centred on lowest[p] + b * steps[p].
    rows: the samples' indices. chances: how likely each was to be drawn.
    """

    probes: Array
    bins: Bytes
    lowest: Array
    steps: Array
    rows: Array
    chances: Floats

    def split(self, chosen: Array | list[int], edges: Array | list[int]) -> Split:
        """The tests `bins[:, chosen] > edges`, in the probes' own units."""
        thresholds = self.lowest[chosen] + (np.asarray(edges) + 0.5) * self.steps[chosen]
        return Split(self.probes[chosen], thresholds)
