"""Checks of a booster."""

import numpy as np

from brfkit.support.arrays import Floats
from brfkit.testing.comparing import same_cascades, untouched
from brfkit.testing.failure import require
from brfkit.testing.workbench import example_trainer
from brfkit.training.boosting.boosting import Booster, Boosting

_EFFORT = 0.005


def check_loss_prefers_pure_leaves(booster: Booster) -> None:
    """`loss` works element by element, and is lower where a split parts the classes."""
    parted, mixed = [0.45, 0.05], [0.25, 0.25]
    positive = np.array([parted, mixed])
    losses = np.asarray(booster.loss(positive, positive[:, ::-1].copy()))
    require(
        losses.shape == positive.shape,
        f"`loss` gave shape {losses.shape} for weights of shape {positive.shape}. Do not sum: "
        "learners judge many candidates in one call.",
    )
    require(
        losses[0].sum() < losses[1].sum(),
        "`loss` is no lower for a split that parts the classes than for one that does not. It is "
        "a cost: learners take the lowest.",
    )


def check_empty_leaves_are_finite(booster: Booster) -> None:
    """Leaves with one class, or with none, have a finite loss and score."""
    for method in booster.loss, booster.scores:
        with np.errstate(all="ignore"):
            values = method(*_leaves())
        require(
            np.isfinite(values).all(),
            f"`{method.__name__}` gave {values} for leaves of which some lack a class or are "
            "empty. That is common, so add a small constant before dividing.",
        )


def check_scores_favour_positives(booster: Booster) -> None:
    """A leaf scores above 0 where positives outweigh negatives, and below 0 the other way round."""
    scores = booster.scores(*_leaves())
    require(
        scores[0] > 0 > scores[1],
        f"`scores` gave {scores[0]:.3g} to a mostly positive leaf and {scores[1]:.3g} to a mostly "
        "negative one. The first must be above 0 and the second below.",
    )


def check_floor_keeps_positives(booster: Booster) -> None:
    """The share of positives that is asked for reaches the rejection threshold."""
    with Boosting(example_trainer(booster).task()) as boosting:
        for _ in range(5):
            boosting.add(boosting.next_split())
            for rate, ends_stage in (0.9, True), (1, True), (1, False):
                kept = np.mean(boosting.positive_sums >= booster.floor(boosting, rate, ends_stage))
                require(
                    kept >= rate,
                    f"`floor` keeps {kept:.1%} of the positives where {rate:.0%} were asked for. "
                    "The most it may be is sum_reached_by(boosting.positive_sums, detection_rate).",
                )


def check_extend_appends(booster: Booster) -> None:
    """`extend` keeps the cascade's weak learners, and adds some that reject its mistakes."""
    trainer = example_trainer(booster)
    small = trainer.fit(_EFFORT).prefix(2)
    mistakes = trainer.mine(small).negatives
    extended = booster.extend(trainer.task(negatives=mistakes), small)
    require(
        same_cascades(extended.prefix(len(small)), small),
        "`extend` changed the cascade that it was given. Return Cascade.of([*cascade, *added]).",
    )
    require(
        mistakes.survive(extended).mean() < 0.5,
        "Most of the task's negatives survive `extend`. Add weak learners whose rejection "
        "thresholds (`floor`) reject them.",
    )


def check_inputs_untouched(booster: Booster) -> None:
    """`loss` and `scores` do not write to the weights."""
    positive, negative = _leaves()
    with untouched("`loss` or `scores`", {"`positive`": positive, "`negative`": negative}):
        booster.loss(positive, negative)
        booster.scores(positive, negative)


def _leaves() -> tuple[Floats, Floats]:
    """Weights of leaves that are mostly positive, mostly negative, pure either way, and empty."""
    return np.array([0.3, 0.1, 0.1, 0, 0]), np.array([0.1, 0.3, 0, 0.1, 0])


CHECKS = (
    check_loss_prefers_pure_leaves,
    check_empty_leaves_are_finite,
    check_scores_favour_positives,
    check_floor_keeps_positives,
    check_extend_appends,
    check_inputs_untouched,
)
