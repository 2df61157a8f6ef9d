"""Bootstrapping by retraining, as in section 2.2 of Villamizar et al."""

import attrs

from brfkit.plugin import Cascade, Mined, Retraining, Trainer


@attrs.frozen
class FullRetrain(Retraining):
    """Mine the detector's mistakes, add them to the samples, and fit anew."""

    name = "full-retrain"
    fallback = "boundary-shift"

    def to_keep(self, mined: Mined, trainer: Trainer, cascade: Cascade) -> Mined:
        return mined
