"""Chin and Suter's bootstrap: move the weak learners' boundaries, and keep their probes."""

from typing import Literal

import attrs

from brfkit.bootstrap.anchored_shift import shift_with_anchors
from brfkit.bootstrap.table_2 import shift_by_table_2
from brfkit.plugin import Bootstrap, Cascade, Trainer, option


@attrs.frozen
class BoundaryShift(Bootstrap):
    """Keep every probe, and move thresholds and tables to account for the false positives.

    Training follows the paper's Table 2, a stage at a time and a fern's tests one after another.
    Refining departs from it by default: it makes the least change that rejects the mistakes.
    """

    name = "boundary-shift"
    fallback = name  # Its default options are its gentlest.

    rounds: int = option(1, "The most times to mine and shift.", 1, 100)
    refining: Literal["anchored", "table-2"] = option(
        "anchored",
        "Hold other windows' raw scores steady, or boost each stage afresh, as in training.",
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

    def train(self, trainer: Trainer) -> Cascade:
        return self._by_table_2(trainer, trainer.fit())

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        if self.refining == "table-2":
            return self._by_table_2(trainer, cascade)
        return shift_with_anchors(trainer, cascade, self.rounds, self.force)

    def _by_table_2(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        as_printed = self.acceptance == "printed"
        return shift_by_table_2(trainer, cascade, self.rounds, as_printed, self.extra_learners)
