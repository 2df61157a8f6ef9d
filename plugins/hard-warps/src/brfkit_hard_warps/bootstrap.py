"""Bootstrapping both classes: false positives, and the warped objects that score worst."""

import math

import attrs
import numpy as np

from brfkit.plugin import Cascade, Mined, Retraining, Samples, Trainer, option


@attrs.frozen
class HardWarps(Retraining):
    """Mine false positives, warp the objects afresh, keep the hardest of both, and fit anew."""

    name = "hard-warps"

    strain: float = option(2.0, "Turn and stretch this many times as much as jitter does.", 0.1, 8)
    share: float = option(0.1, "The share of the warped copies that a round keeps.", 0.001, 1)

    def to_keep(self, mined: Mined, trainer: Trainer, cascade: Cascade) -> Mined:
        """`mined`, with the copies that the cascade scores lowest added to its positives."""
        copies = trainer.warped_positives(self.strain)
        worst_first = np.argsort(copies.totals(cascade), kind="stable")
        hardest = copies.select(worst_first[: math.ceil(self.share * len(copies))])
        return attrs.evolve(mined, positives=Samples.join([mined.positives, hardest]))
