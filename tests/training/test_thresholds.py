"""The weights and rejection thresholds of boosting, and the operating point."""

import numpy as np
import pytest

from brfkit.boosters.real_adaboost import RealAdaboost
from brfkit.evaluation.matching import FALSE_ALARM
from brfkit.plugin import Boosting
from brfkit.training.calibration.calibrate import HeldOut, calibrate
from brfkit.training.settings import ValidationSettings
from tests.training.points import on, task_of


def fitted(positives, negatives, **options):
    booster = RealAdaboost(**options)
    task = task_of(positives, negatives, booster)
    return booster.fit(task, 1), task


def test_rejection_keeps_the_positives_that_look_like_background():
    cascade, task = fitted([200] * 90 + [0] * 10, [0] * 100, learners=5, rejection=0)
    assert task.positives.totals(cascade).min() < 0
    assert task.positives.survive(cascade).all()


@pytest.mark.parametrize("margin", [3, 20])
def test_boosting_stops_as_soon_as_it_reaches_the_margin(margin):
    cascade, task = fitted([200] * 10, [0] * 10, margin=margin)
    before, after = (task.positives.totals(own)[0] / 32 for own in (list(cascade)[:-1], cascade))
    assert before <= margin < after


@pytest.mark.parametrize(("balanced", "sign"), [(True, 0), (False, -1)])
def test_only_unbalanced_weights_favour_the_larger_class(balanced, sign):
    cascade, task = fitted([7] * 10, [7] * 90, learners=1, balanced=balanced)
    assert np.sign(task.positives.totals(cascade)[0]) == sign


def test_samples_that_are_drawn_by_weight_stand_for_all():
    boosting = Boosting(task_of([9] * 500, [1] * 5000, RealAdaboost()))
    responses = boosting.responses(on(0), 200)
    of_positives = boosting.weights_of(responses)[boosting.is_positive[responses.rows]]
    assert of_positives.sum() == pytest.approx(0.5, abs=0.02)


def test_the_threshold_is_half_the_best_f1():
    # Twenty detections are right before any is wrong, and twenty objects are never found.
    outcomes = np.append(np.arange(20), [FALSE_ALARM] * 20)
    held_out = HeldOut(np.linspace(400, 0, 40), outcomes, 40, 1)
    assert calibrate(held_out, ValidationSettings())[0].threshold == pytest.approx(2 / 3 / 2)


@pytest.mark.parametrize("allowed", [0, 3])
def test_with_only_crops_the_false_alarms_option_bounds_the_threshold(allowed):
    outcomes = np.where(np.arange(60) % 3, 0, FALSE_ALARM)
    held_out = HeldOut(np.linspace(400, 0, 60), outcomes[::-1], 40, 2, only_crops=True)
    _, figures = calibrate(held_out, ValidationSettings(false_alarms=allowed))
    assert figures["false_alarms_per_megapixel"] == allowed
