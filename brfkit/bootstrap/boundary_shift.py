"""Chin and Suter's bootstrap: move the weak learners' boundaries, and keep their probes."""

import math
from itertools import chain
from typing import Literal

import attrs

from brfkit.bootstrap.anchored_shift import anchored_shift
from brfkit.bootstrap.table_2 import shift_stage
from brfkit.plugin import Bootstrap, Cascade, Samples, Trainer, option

_DRAFT_SHARES = (1 / 16, 1 / 4)
_EARLY_SHARE = 0.3
"""These weak learners set the cost of a scan, so an anchored shift leaves them alone. What passes
them gives its negative anchors."""
_MOST_SHIFTED = 256
"""More have the freedom to hold the anchors while other windows drift."""


@attrs.frozen
class BoundaryShift(Bootstrap):
    """Keep every probe, and move thresholds and tables to account for the false positives.

    Training follows the paper's Table 2, a stage at a time and a fern's tests one after another.
    Refining departs from it by default: it makes the least change that rejects the mistakes.
    """

    name = "boundary-shift"

    rounds: int = option(1, "The most times to mine and shift.", 1, 100)
    refining: Literal["anchored", "table-2"] = option(
        "anchored",
        "Hold other windows' totals steady, or boost each stage afresh, as in training.",
    )
    force: float = option(
        3.0,
        "With `anchored`: more removes more mistakes, and disturbs other windows more.",
        0,
        1000,
    )
    acceptance: Literal["same-set", "printed"] = option(
        "same-set", "In training and `table-2`: compare errors on one set, or as steps 5d to 5g do."
    )
    extra_learners: int = option(
        10, "In training and `table-2`: the most that step 6 adds to a stage.", 0, 5000
    )

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        if trainer.cut is None or self.refining == "table-2":
            return self._by_table_2(trainer, cascade)
        return self._anchored(trainer, cascade, trainer.cut)

    def _by_table_2(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        known: list[Samples] = []
        for _ in range(self.rounds):
            mistakes = trainer.mistakes(cascade).negatives
            if not len(mistakes):
                break
            known = known or _negatives_learnt(trainer, cascade)
            task = trainer.task(negatives=Samples.join(known))
            shifted = [
                shift_stage(
                    task, stage, mistakes, self.acceptance == "printed", self.extra_learners
                )
                for stage in cascade.stages()
            ]
            cascade = Cascade.of(chain(*shifted))
            known.append(mistakes)
        return cascade

    def _anchored(self, trainer: Trainer, cascade: Cascade, cut: float) -> Cascade:
        early = int(_EARLY_SHARE * len(cascade))
        spared = max(early, len(cascade) - _MOST_SHIFTED)
        near_misses = trainer.mine(cascade.prefix(early or 1), breadth=0.1, share=0.5).negatives
        # Held by the training samples alone, it would lose objects that are less tidy.
        positives = Samples.join([trainer.positives, trainer.untidy_positives()])
        task = trainer.task(positives, near_misses)
        for _ in range(self.rounds):
            mistakes = trainer.worst_mistakes(cascade)
            if not len(mistakes):
                break
            cascade = anchored_shift(task, cascade, spared, mistakes, cut, self.force)
        return cascade


def _negatives_learnt(trainer: Trainer, cascade: Cascade) -> list[Samples]:
    """The negatives of the paper's S: some for each depth of the cascade."""
    drafts = [cascade.prefix(math.ceil(share * len(cascade))) for share in _DRAFT_SHARES]
    return [trainer.negatives, *(trainer.mine(draft).negatives for draft in drafts)]
