"""Decision stumps: one probe against one threshold."""

from collections.abc import Iterator

import attrs
import numpy as np

from brfkit.plugin import Array, Boosting, Bytes, Learner, Split, kernel, option

_LEVELS = 64
"""Thresholds tried on each probe. Fewer than the 256 bins keep the histograms small."""
_BINS_A_LEVEL = 256 // _LEVELS
_STUMPS_A_POOL = 8
"""Reading the responses costs more than choosing a stump, so this many stumps share them."""
_BLOCK = 64
"""Probes that are counted at a time, so that their histograms stay in cache."""


@attrs.frozen
class ThresholdStump(Learner):
    """The best threshold on the best of a random pool of probes. Its table gives the polarity."""

    name = "threshold-stump"

    candidates: int = option(512, "Random probes to choose each stump from.", 1, 16384)
    rows: int = option(1000, "Samples, drawn by weight, that judge them.", 50, 100_000)

    def splits(self, boosting: Boosting) -> Iterator[Split]:
        while True:
            responses = boosting.responses(boosting.probes(self.candidates), self.rows)
            is_negative = ~boosting.is_positive[responses.rows]
            for _ in range(_STUMPS_A_POOL):
                below = _weight_up_to(responses.bins, is_negative, boosting.weights_of(responses))
                above = below[:, -1:] - below
                losses = boosting.loss(*below) + boosting.loss(*above)
                probe = int(losses.min(axis=0).argmin())
                # Where a gap separates the classes, its middle is the safest threshold.
                best = np.flatnonzero(losses[:, probe] == losses[:, probe].min())
                level = int(best[len(best) // 2])
                yield responses.split([probe], [(level + 1) * _BINS_A_LEVEL - 1])


@kernel
def _weight_up_to(bins: Bytes, is_negative: Array, weights: Array) -> Array:
    """(2, levels, probes): the weight of the positives, then the negatives, up to each level."""
    samples, probes = bins.shape
    below = np.empty((2, _LEVELS, probes), np.float32)
    histograms = np.empty((2, _LEVELS * _BLOCK), np.float32)
    for first in range(0, probes, _BLOCK):
        count = min(_BLOCK, probes - first)
        histograms[:] = 0
        for sample in range(samples):
            histogram, line = histograms[np.uint8(is_negative[sample])], bins[sample, first:]
            weight = weights[sample]
            for probe in range(count):
                histogram[np.uint32(line[probe] // _BINS_A_LEVEL * _BLOCK + probe)] += weight
        for side in range(2):
            running = np.zeros(count, np.float32)
            for level in range(_LEVELS):
                added, target = histograms[side, level * _BLOCK :], below[side, level, first:]
                for probe in range(count):
                    running[probe] += added[probe]
                    target[probe] = running[probe]
    return below
