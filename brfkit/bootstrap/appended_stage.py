"""Bootstrapping by adding to the end of the cascade, as in section 2.1 of Chin and Suter."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.bootstrap.rejection_thresholds import keeping_positives
from brfkit.plugin import Bootstrap, Cascade, Samples, Trainer, WeakLearner, option


@attrs.frozen
class AppendedStage(Bootstrap):
    """Leave the cascade as it is, and add stages trained on its false positives."""

    name = "appended-stage"
    needs_original_data = False
    fallback = "boundary-shift"

    rounds: int = option(3, "The most times to mine and append.", 1, 100)
    weight: float = option(
        0.5, "In refining, a factor on the new stages' scores: they see few negatives.", 0.1, 1
    )

    def train(self, trainer: Trainer) -> Cascade:
        return self._append(trainer, trainer.fit(), weight=1)

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        return self._append(trainer, cascade, self.weight)

    def _append(self, trainer: Trainer, cascade: Cascade, weight: float) -> Cascade:
        for _ in range(self.rounds):
            mistakes = trainer.mistakes(cascade).negatives
            if not len(mistakes):
                break
            if trainer.cut is not None:
                # In refining those are from the new images only. A stage trained on them alone
                # would learn to pass the old images' backgrounds.
                mistakes = Samples.join([mistakes, trainer.mine(cascade).negatives])
            survivors = trainer.positives.select(trainer.positives.survive(cascade))
            extended = trainer.spec.booster.extend(trainer.task(survivors, mistakes), cascade)
            added = list(extended)[len(cascade) :]
            cascade = Cascade.of([*cascade, *scaled_stages(added, weight, survivors)])
        return cascade


def scaled_stages(
    learners: Sequence[WeakLearner], factor: float, positives: Samples
) -> list[WeakLearner]:
    """With scores and rejection thresholds times `factor`, and as many positives passing."""
    scaled = [
        attrs.evolve(
            own, table=np.rint(own.table * factor).astype(np.int8), floor=own.floor * factor
        )
        for own in learners
    ]
    # Rounding the tables can take a sum that was on its threshold to just below it.
    return list(keeping_positives(positives, learners, scaled))
