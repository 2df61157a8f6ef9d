"""Bootstrapping by adding to the end of the cascade, as in section 2.1 of Chin and Suter."""

import attrs

from brfkit.plugin import Bootstrap, Cascade, Trainer, option


@attrs.frozen
class AppendedStage(Bootstrap):
    """Leave the cascade as it is, and add stages trained on its false positives."""

    name = "appended-stage"
    needs_original_data = False

    rounds: int = option(3, "The most times to mine and append.", 1, 100)

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        for _ in range(self.rounds):
            mistakes = trainer.mistakes(cascade).negatives
            if not len(mistakes):
                break
            survivors = trainer.positives.select(trainer.positives.survive(cascade))
            cascade = trainer.spec.booster.extend(trainer.task(survivors, mistakes), cascade)
        return cascade
