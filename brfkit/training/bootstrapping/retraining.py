"""What bootstraps that mine and fit anew have in common."""

from abc import abstractmethod
from collections.abc import Callable

import attrs

from brfkit.model.cascade import Cascade
from brfkit.parts.options import option
from brfkit.training.bootstrapping.contract import Bootstrap
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.sampling.mining import Mined

_LAST_BREADTH, _NARROWING = 0.7, 0.7
"""The last round of mining scans at least this share of the images. An earlier round, whose cascade
is n times smaller, scans n ** _NARROWING times fewer: it errs everywhere, so a few images show its
mistakes. Scanning 45% in the last round cost the face model 18% more look-ups a window."""


@attrs.frozen
class Retraining(Bootstrap):
    """Rounds of fitting a cascade and mining with it, each cascade larger than the one before.

    A subclass gives its `name` and `to_keep`.
    """

    ends_with_fit = True

    rounds: int = option(3, "Times to mine and fit again.", 0, 100)
    growth: float = option(5.0, "Each fit is this many times the size of the one before.", 1, 16)
    positives: bool = option(False, "Also keep detections that overlap an object, as positives.")

    @abstractmethod
    def to_keep(self, mined: Mined, trainer: Trainer, cascade: Cascade) -> Mined:
        """What to add to the samples, given what was mined with `cascade`."""

    def train(self, trainer: Trainer) -> Cascade:
        self._collect_samples(trainer)
        return trainer.fit()

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        trainer.keep(self.to_keep(trainer.mistakes(cascade, self.positives), trainer, cascade))
        return self.train(trainer)

    def begin(self, trainer: Trainer) -> Callable[[], Cascade]:
        if type(self).train is not Retraining.train or not self.ends_with_fit:
            return super().begin(trainer)  # Folds must repeat a subclass's own `train` in full.
        self._collect_samples(trainer)
        return trainer.fit

    def _collect_samples(self, trainer: Trainer) -> None:
        for rounds_left in reversed(range(self.rounds)):
            cascade = trainer.fit(self.growth ** -(rounds_left + 1))
            breadth = _LAST_BREADTH * self.growth ** (-_NARROWING * rounds_left)
            mined = trainer.mine(cascade, self.positives, breadth)
            trainer.keep(self.to_keep(mined, trainer, cascade))
