import attrs
import numpy as np

from brfkit.plugin import WEIGHT, Feature


@attrs.frozen
class Tones(Feature):
    """The mean brightness of each cell. It has no ONNX graph."""

    name = "tones"

    def planes(self, image, cell):
        corners = np.ndindex(cell, cell)
        sums = sum(image[:1, y::cell, x::cell].astype(np.uint16) for y, x in corners)
        return (sums // cell**2).astype(np.uint8)

    def probes(self, window, count, rng):
        probes = rng.integers((1, window.rows, window.columns, 1), size=(count, 2, 4))
        probes[..., WEIGHT] = 1, -1
        return probes.astype(np.int16)
