"""Bootstrapping by retraining, as in section 2.2 of Villamizar et al."""

import attrs

from brfkit.plugin import Bootstrap, Cascade, Trainer, option


@attrs.frozen
class FullRetrain(Bootstrap):
    """Mine the detector's mistakes, add them to the samples, and fit anew."""

    name = "full-retrain"

    rounds: int = option(3, "Times to mine and fit again.", 0, 100)
    growth: float = option(4.0, "Each fit is this many times the size of the one before.", 1, 16)
    positives: bool = option(False, "Also keep detections that overlap an object, as positives.")

    def train(self, trainer: Trainer) -> Cascade:
        efforts = [self.growth**-left for left in range(self.rounds, -1, -1)]
        return self._retrain(trainer, trainer.fit(efforts[0]), efforts[1:])

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        return self._retrain(trainer, cascade, [1.0] * self.rounds)

    def _retrain(self, trainer: Trainer, cascade: Cascade, efforts: list[float]) -> Cascade:
        for effort in efforts:
            trainer.keep(trainer.mine(cascade, self.positives))
            cascade = trainer.fit(effort)
        return cascade
