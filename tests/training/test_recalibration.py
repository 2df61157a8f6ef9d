"""The operating point after refining."""

import math

import numpy as np
import pytest

from brfkit.model.calibration import Calibration
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.refining.recalibration import no_more_alarms


def trial(wrong, right=()):
    outcomes = np.array([-1] * len(wrong) + list(range(len(right))), int)
    return HeldOut(np.array([*wrong, *right], float), outcomes, len(right), 1)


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
