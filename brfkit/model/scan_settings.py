"""The settings in a spec's [scan] table, as a model stores them."""

import attrs

from brfkit.parts.options import option


@attrs.frozen
class ScanSettings:
    """How an image is searched. A model keeps these."""

    levels_per_octave: int = option(4, "Pyramid levels for each doubling of size.", 1, 24)
    overlap: float = option(0.3, "Above this IoU, a weaker detection is suppressed.", 0.05, 1)
    voting: bool = option(True, "Average each box with the windows that agree with it.")
