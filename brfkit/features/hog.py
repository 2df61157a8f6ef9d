"""Histograms of oriented gradients."""

import os
import attrs
import numpy as np

from brfkit.features.hog_planes import BRIGHTNESS, REACH, hog_planes
from brfkit.plugin import Array, Bytes, Feature, Rng, SpecError, Window, option


@attrs.frozen
class Hog(Feature):
    """Gradient directions, contrast and colour in small cells. A probe compares two cells.

    Unlike Dalal and Triggs' HOG, directions are signed, and each cell is divided once by the
    gradient energy around it, with no overlapping blocks. That keeps it in bytes.
    """

    name = "hog"
    uses_colour = True

    nearby: float = option(0.5, "The share of probes whose two cells lie close together.", 0, 1)
    same: float = option(0.5, "", 0, 1)
    single: float = option(0.1, "", 0, 1)
    tone: float = option(2, "", 0, 100)
    contrast: float = option(2, "", 0, 100)

    def margin(self, cell: int) -> int:
        return REACH * cell + 1

    def planes(self, image: Bytes, cell: int) -> Array:
        if cell not in (2, 4):
            raise SpecError(f"window.cell: hog works with 2 or 4, not {cell}.")
        return hog_planes(image, cell)

    def probes(self, window: Window, count: int, rng: Rng) -> Array:
        shares = np.array([1] * 9 + [self.contrast] + [self.tone] * window.channels)
        probes = np.empty((count, 2, 4), np.int16)
        first = rng.choice(len(shares), count, p=shares / shares.sum())
        mixed = (first < 8) & (rng.random(count) >= self.same)
        probes[:, 0, 0] = first
        probes[:, 1, 0] = np.where(mixed, rng.integers(0, 8, count), first)
        extent = np.array([window.rows, window.columns])
        places = (rng.random((count, 2, 2)) * extent).astype(np.int16)
        near = np.clip(places[:, 0] + rng.integers(-2, 3, (count, 2)), 0, extent - 1)
        places[:, 1] = np.where(rng.random((count, 1)) < self.nearby, near, places[:, 1])
        probes[:, :, 1:3] = places
        probes[:, 0, 3] = 1
        probes[:, 1, 3] = np.where(rng.random(count) < self.single, 0, -1)
        return probes
