"""What bootstraps that mine and fit anew have in common."""

from abc import abstractmethod

import attrs

from brfkit.model.cascade import Cascade
from brfkit.parts.options import option
from brfkit.training.contracts import Bootstrap
from brfkit.training.sampling.mining import Mined
from brfkit.training.trainer import Trainer

_LAST_BREADTH, _NARROWING = 0.7, 0.7


@attrs.frozen
class Retraining(Bootstrap):
    """Ever larger fits, each on more samples. A subclass gives its `name` and `to_keep`."""

    ends_with_fit = True

    rounds: int = option(3, "Times to mine and fit again.", 0, 100)
    growth: float = option(5.0, "Each fit is this many times the size of the one before.", 1, 16)
    positives: bool = option(False, "Also keep detections that overlap an object, as positives.")

    @abstractmethod
    def to_keep(self, mined: Mined, trainer: Trainer, cascade: Cascade) -> Mined:
        """What to add to the samples, given what was mined with `cascade`."""

    def train(self, trainer: Trainer) -> Cascade:
        cascade = trainer.fit(self.growth**-self.rounds)
        for rounds_left in reversed(range(self.rounds)):
            # A rough draft errs everywhere, so a few images show its mistakes.
            breadth = _LAST_BREADTH * self.growth ** (-_NARROWING * rounds_left)
            mined = trainer.mine(cascade, self.positives, breadth)
            trainer.keep(self.to_keep(mined, trainer, cascade))
            cascade = trainer.fit(self.growth**-rounds_left)
        return cascade

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        trainer.keep(self.to_keep(trainer.mistakes(cascade, self.positives), trainer, cascade))
        return self.train(trainer)
