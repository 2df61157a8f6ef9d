"""The settings in a spec's [scan] table, as a model stores them."""

import attrs

from brfkit.parts.options import option


@attrs.frozen
class ScanSettings:
    """How an image is searched. `ScanOptions` describes each, and may have "auto" for a number."""

    levels_per_octave: int = option(4, low=1, high=24)
    overlap: float = option(0.3, low=0.05, high=1)
    voting: bool = option(True)
