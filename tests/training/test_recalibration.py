"""The operating point after refining."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from brfkit.model.calibration import Calibration
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.calibration.validation import Trial
from brfkit.training.refining.recalibration import carry_over, no_more_alarms
from brfkit.training.sampling.scenes import Scene


def trial(wrong, right=()):
    outcomes = np.array([-1] * len(wrong) + list(range(len(right))), int)
    return HeldOut(np.array([*wrong, *right], float), outcomes, len(right), 1)


def trials(wrong, right):
    """A scene for each pair of raw scores: one false alarm's, and its object's."""
    scene = Scene(None, (10, 10), np.zeros((1, 4)), np.zeros((0, 4)))
    return [
        Trial(scene, SimpleNamespace(raw_scores=np.array(pair)), np.array([-1, 0]))
        for pair in zip(wrong, right, strict=True)
    ]


WAS = Calibration(0.02, -2)
WRONG, RIGHT, NOISE = np.random.default_rng(0).normal([80, 150, 0], [20, 40, 20], (300, 3)).T


def test_scores_stay_the_same_if_raw_scores_are_only_rescaled():
    carried = carry_over(WAS, trials(WRONG, RIGHT), trials(3 * WRONG + 7, 3 * RIGHT + 7), True)
    np.testing.assert_allclose(carried.scores(3 * RIGHT + 7), WAS.scores(RIGHT))


def test_false_alarms_that_rise_while_objects_do_not_take_the_threshold_with_them():
    carried = carry_over(WAS, trials(WRONG, RIGHT), trials(WRONG + 25, RIGHT), False)
    before, after = (WAS.raw_threshold <= WRONG).sum(), (carried.raw_threshold <= WRONG + 25).sum()
    assert after == pytest.approx(before, rel=0.15)


def test_caution_leaves_fewer_false_alarms_where_scores_scatter():
    carried = carry_over(WAS, trials(WRONG, RIGHT), trials(WRONG + NOISE, RIGHT + NOISE), True)
    before = (WAS.raw_threshold <= WRONG).sum()
    assert before / 2 < (carried.raw_threshold <= WRONG + NOISE).sum() < before


@pytest.mark.parametrize(("after", "passing"), [([9, 8, 7, 6], 2), ([9, 8, 8], 1), ([9, -9], 1)])
def test_backgrounds_give_no_more_alarms_than_before(after, passing):
    plain = Calibration()
    raised = no_more_alarms(plain, trial(after), plain, trial([5, 1, -1]))
    assert (raised.scores(np.array(after)) >= raised.threshold).sum() == passing
    assert raised.threshold >= plain.threshold


@pytest.mark.parametrize(
    ("wrong", "right", "least"),
    [([4, 3, 2], [9, 8, 1], 5), ([20, 3, 2], [9, 8, 7], 4), ([9], [8, 7], 0), ([], [1], 0)],
)
def test_the_threshold_rises_only_while_it_costs_fewer_objects_than_it_saves_alarms(
    wrong, right, least
):
    plain = Calibration()
    raised = no_more_alarms(plain, trial(wrong, right), plain, trial([]))
    assert math.ceil(raised.raw_threshold) == least


@pytest.mark.parametrize("threshold", [0, 0.03, 0.5, 0.99, 1])
def test_the_cut_is_the_total_that_scores_the_threshold(threshold):
    calibration = Calibration(0.02, -3, threshold)
    assert calibration.scores(calibration.raw_threshold) == pytest.approx(threshold, abs=1e-9)
