"""Bootstrapping by retraining, as in section 2.2 of Villamizar et al."""

import attrs

from brfkit.plugin import Bootstrap, Cascade, Trainer, option

_LAST_BREADTH, _NARROWING = 0.7, 0.7


@attrs.frozen
class FullRetrain(Bootstrap):
    """Mine the detector's mistakes, add them to the samples, and fit anew."""

    name = "full-retrain"
    ends_with_fit = True

    rounds: int = option(3, "Times to mine and fit again.", 0, 100)
    growth: float = option(5.0, "Each fit is this many times the size of the one before.", 1, 16)
    positives: bool = option(False, "Also keep detections that overlap an object, as positives.")

    def train(self, trainer: Trainer) -> Cascade:
        cascade = trainer.fit(self.growth**-self.rounds)
        for rounds_left in reversed(range(self.rounds)):
            # A rough draft errs everywhere, so a few images show its mistakes.
            breadth = _LAST_BREADTH * self.growth ** (-_NARROWING * rounds_left)
            trainer.keep(trainer.mine(cascade, self.positives, breadth))
            cascade = trainer.fit(self.growth**-rounds_left)
        return cascade

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        trainer.keep(trainer.mistakes(cascade, self.positives))
        return self.train(trainer)
