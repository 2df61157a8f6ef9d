"""The contract of a bootstrap."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from brfkit.model.cascade import Cascade
from brfkit.parts.part import Part
from brfkit.training.bootstrapping.trainer import Trainer


class Bootstrap(Part, ABC):
    """Improves a cascade with the windows that it gets wrong."""

    kind = "bootstrap"
    needs_original_data: ClassVar[bool] = True
    """Whether refining needs all that the model was trained on, or just examples of the object."""
    ends_with_fit: ClassVar[bool] = False
    """Whether `train` returns `trainer.fit()`. Validation then repeats only that for each fold."""
    fallback: ClassVar[str | None] = None
    """The name of a gentler bootstrap. Refining turns to it, with its default options, if this one
    pays for removing false positives by losing objects."""

    def train(self, trainer: Trainer) -> Cascade:
        """Train from nothing."""
        return self.improve(trainer, trainer.fit())

    @abstractmethod
    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        """A better cascade than the finished one given. Refining calls this."""

    def begin(self, trainer: Trainer) -> Callable[[], Cascade]:
        """Do the part of `train` that the validation folds share, such as mining.

        Returns a function that does the rest and gives the cascade. It runs beside the folds' fits.
        """
        if not self.ends_with_fit:
            return partial(self.train, trainer)
        cascade = self.train(trainer)
        return lambda: cascade
