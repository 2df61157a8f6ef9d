"""Bootstrapping by adding to the end of the cascade, as in section 2.1 of Chin and Suter."""

from itertools import islice

import attrs
import numpy as np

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
                # Against the new images alone, a stage would favour all that is in the old ones.
                mistakes = Samples.join([mistakes, trainer.mine(cascade).negatives])
            survivors = trainer.positives.select(trainer.positives.survive(cascade))
            extended = trainer.spec.booster.extend(trainer.task(survivors, mistakes), cascade)
            added = islice(extended, len(cascade), None)
            cascade = Cascade.of([*cascade, *(_scaled(learner, weight) for learner in added)])
        return cascade


def _scaled(learner: WeakLearner, factor: float) -> WeakLearner:
    table = np.rint(learner.table * factor).astype(np.int8)
    return attrs.evolve(learner, table=table, floor=learner.floor * factor)
