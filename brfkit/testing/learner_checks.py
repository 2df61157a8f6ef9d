"""Checks of a learner."""

from itertools import islice

import numpy as np

from brfkit.model.cascade import Split
from brfkit.testing.comparing import untouched
from brfkit.testing.failure import require
from brfkit.testing.workbench import example_trainer
from brfkit.training.boosting.boosting import Boosting, Learner

_SPLITS = 40


def check_splits_fit(learner: Learner) -> None:
    """Splits keep coming, and each has 1 to 8 tests within the window."""
    with _boosting(learner) as boosting:
        splits = list(islice(learner.splits(boosting), _SPLITS))
        require(
            len(splits) == _SPLITS,
            f"`splits` ended after {len(splits)}. The booster decides when to stop, so yield "
            "from a `while True` loop.",
        )
        for split in splits:
            boosting.samples.codes(split)


def check_leaves_cover_codes(learner: Learner) -> None:
    """`leaves` gives each code a leaf, numbered from 0."""
    with _boosting(learner) as boosting:
        tests = len(boosting.next_split().probes)
    leaves = np.asarray(learner.leaves(tests))
    require(
        leaves.shape == (2**tests,) and leaves.dtype.kind in "iu" and leaves.min() == 0,
        f"For {tests} tests, `leaves` gave {leaves.tolist()}. It must give each of the "
        f"{2**tests} codes the number of its leaf, counting from 0.",
    )


def check_splits_follow_weights(learner: Learner) -> None:
    """Splits depend on the weights as they stand."""

    def later_splits(reweigh: bool) -> list[Split]:
        with _boosting(learner) as boosting:
            splits = [boosting.next_split()]
            for _ in range(3):
                if reweigh:
                    boosting.add(splits[-1])
                splits.append(boosting.next_split())
        return splits

    require(
        any(
            not np.array_equal(first.probes, second.probes)
            or not np.array_equal(first.thresholds, second.thresholds)
            for first, second in zip(later_splits(True), later_splits(False), strict=True)
        ),
        "The splits were the same whether or not the weights moved. Read `boosting.weights` or "
        "`boosting.weights_of` again before each split: the booster changes them in between.",
    )


def check_inputs_untouched(learner: Learner) -> None:
    """The samples and their weights are not written to."""
    with _boosting(learner) as boosting:
        inputs = {"boosting.weights": boosting.weights, "the samples": boosting.samples.values}
        with untouched("`splits`", inputs):
            boosting.next_split()


def _boosting(learner: Learner) -> Boosting:
    return Boosting(example_trainer(learner).task())


CHECKS = (
    check_splits_fit,
    check_leaves_cover_codes,
    check_splits_follow_weights,
    check_inputs_untouched,
)
