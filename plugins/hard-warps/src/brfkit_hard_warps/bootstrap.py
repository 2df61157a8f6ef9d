"""Bootstrapping both classes: false positives, and the warped objects that score worst."""

import math

import attrs
import numpy as np

from brfkit.plugin import Bootstrap, Cascade, Mined, Trainer, option


@attrs.frozen
class HardWarps(Bootstrap):
    """Mine false positives, warp the objects afresh, keep the hardest of both, and fit anew."""

    name = "hard-warps"
    ends_with_fit = True

    rounds: int = option(3, "Times to mine, warp and fit again.", 1, 100)
    growth: float = option(5.0, "Each fit is this many times the size of the one before.", 1, 16)
    strain: float = option(2.0, "Turn and stretch this many times as much as jitter does.", 0.1, 8)
    share: float = option(0.1, "The share of the warped copies that a round keeps.", 0.001, 1)

    def train(self, trainer: Trainer) -> Cascade:
        cascade = trainer.fit(self.growth**-self.rounds)
        for rounds_left in reversed(range(self.rounds)):
            trainer.keep(self.with_hard_warps(trainer.mine(cascade), trainer, cascade))
            cascade = trainer.fit(self.growth**-rounds_left)
        return cascade

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        trainer.keep(self.with_hard_warps(trainer.mistakes(cascade), trainer, cascade))
        return self.train(trainer)

    def with_hard_warps(self, mined: Mined, trainer: Trainer, cascade: Cascade) -> Mined:
        """`mined`, with the copies that the cascade scores lowest as its positives."""
        copies = trainer.warped_positives(self.strain)
        worst_first = np.argsort(copies.totals(cascade), kind="stable")
        hardest = copies.select(worst_first[: math.ceil(self.share * len(copies))])
        return attrs.evolve(mined, positives=hardest)
