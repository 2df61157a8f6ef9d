"""The operating point after refining."""

import math
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.refining.recalibration import carry_over, no_more_alarms
from brfkit.training.sampling.samples import Samples


def trial(wrong, right=()):
    outcomes = np.array([-1] * len(wrong) + list(range(len(right))), int)
    return HeldOut(np.array([*wrong, *right], float), outcomes, len(right), 1)


def test_scores_stay_the_same_if_totals_are_only_rescaled(detector):
    view = detector.views[0]
    learners = [attrs.evolve(own, table=own.table // 4, floor=-np.inf) for own in view.cascade]
    old = attrs.evolve(view, cascade=Cascade.of(learners))
    new = Cascade.of(attrs.evolve(own, table=2 * own.table + 3) for own in learners)
    values = np.random.default_rng(0).integers(256, size=(*view.frame.footprint, 50), dtype="u1")
    samples = Samples(values, np.ones(50, np.float32))
    carried = carry_over(detector.calibrations[0], [(old.cascade, new, samples)])
    np.testing.assert_allclose(
        carried.scores(samples.totals(new)),
        detector.calibrations[0].scores(samples.totals(old.cascade)),
    )


@pytest.mark.parametrize("noise", [2, 20])
def test_scatter_between_the_cascades_earns_the_objects_a_bounded_leeway(detector, noise):
    rng = np.random.default_rng(0)
    before = rng.normal(500, 100, 5000)
    old, was = detector.views[0], Calibration(0.01, -before.mean() / 100)
    totals = {old.cascade: before, None: before + rng.normal(0, noise, 5000)}
    samples = SimpleNamespace(run=lambda cascade: (np.ones(5000, bool), totals[cascade]))
    leeway = totals[None].mean() - carry_over(was, [(old.cascade, None, samples)]).raw_threshold
    assert leeway == pytest.approx(min(0.3 * noise, 5.1), rel=0.05)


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
