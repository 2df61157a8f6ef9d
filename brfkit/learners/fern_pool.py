"""Algorithm 1 of Villamizar et al.: a shared pool of ferns, each tried at every position."""

from collections.abc import Iterator

import attrs
import numpy as np

from brfkit.plugin import COLUMN, ROW, Boosting, Split


def pooled_ferns(boosting: Boosting, bits: int, pool: int, patch: int) -> Iterator[Split]:
    """Yield the fern and position with the lowest loss, from `pool` random ferns of `bits` tests.

    The paper's tests compare two values, so a probe whose weights sum to 0 gets a threshold of 0.
    Any other gets its median response.
    """
    window = boosting.window
    corner = attrs.evolve(window, rows=min(patch, window.rows), columns=min(patch, window.columns))
    ferns = []
    for _ in range(pool):
        probes = boosting.probes(bits, corner)
        medians = np.median(boosting.samples.responses(probes), axis=1)
        thresholds = np.where(probes[..., -1].sum(axis=1) == 0, 0, medians)
        for row, column in np.ndindex(
            window.rows - corner.rows + 1, window.columns - corner.columns + 1
        ):
            moved = probes.copy()
            moved[..., ROW] += row
            moved[..., COLUMN] += column
            ferns.append(Split(moved, thresholds))
    codes = [boosting.samples.codes(fern) for fern in ferns]
    while True:
        histograms = np.array([boosting.histograms(fern_codes, 2**bits) for fern_codes in codes])
        yield ferns[boosting.loss(histograms[:, 0], histograms[:, 1]).sum(axis=1).argmin()]
