"""Decision stumps: one probe against one threshold."""

from collections.abc import Iterator

import attrs
import numpy as np

from brfkit.plugin import Array, Boosting, Bytes, Learner, Split, kernel, option

_LEVELS = 64
_BINS_A_LEVEL = 256 // _LEVELS
_STUMPS_A_POOL = 8


@attrs.frozen
class ThresholdStump(Learner):
    """The best threshold on the best of a random pool of probes. Its table gives the polarity."""

    name = "threshold-stump"

    candidates: int = option(512, "Random probes to choose each stump from.", 1, 16384)
    rows: int = option(1500, "Samples, drawn by weight, that judge them.", 50, 100_000)

    def splits(self, boosting: Boosting) -> Iterator[Split]:
        while True:
            responses = boosting.responses(boosting.probes(self.candidates), self.rows)
            is_negative = ~boosting.is_positive[responses.rows]
            # Reading the responses costs more than choosing a stump, so a few share them.
            for _ in range(_STUMPS_A_POOL):
                below = _weight_up_to(responses.bins, is_negative, boosting.weights_of(responses))
                above = below[:, -1:] - below
                losses = boosting.loss(*below) + boosting.loss(*above)
                probe = int(losses.min(axis=0).argmin())
                # Where a gap parts the classes, its middle is the safest threshold.
                best = np.flatnonzero(losses[:, probe] == losses[:, probe].min())
                level = int(best[len(best) // 2])
                yield responses.split([probe], [(level + 1) * _BINS_A_LEVEL - 1])


@kernel
def _weight_up_to(bins: Bytes, is_negative: Array, weights: Array) -> Array:
    """(2, levels, probes): the weight of the positives, then the negatives, up to each level."""
    samples, probes = bins.shape
    histograms = np.zeros((2, probes, _LEVELS), np.float32)
    # A block of probes at a time, so that its histograms stay in cache.
    for first in range(0, probes, 64):
        for sample in range(samples):
            block, weight = histograms[np.uint8(is_negative[sample]), first:], weights[sample]
            for probe, value in enumerate(bins[sample, first : first + 64]):
                block[np.uint64(probe), np.uint8(value // _BINS_A_LEVEL)] += weight
    below = np.empty((2, _LEVELS, probes), np.float32)
    for side in range(2):
        for probe in range(probes):
            total = np.float32(0)
            for level in range(_LEVELS):
                total += histograms[side, probe, level]
                below[side, level, probe] = total
    return below
