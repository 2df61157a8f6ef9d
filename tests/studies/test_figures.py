import numpy as np
import pytest
from scipy import stats

from brfkit.evaluation.curve import Curve
from brfkit.studies.measuring import FALSE_ALARM_RATES, RECALLS, sampled_curves
from brfkit.studies.noise import Difference, Spread

SEEDS = [0.90, 0.92, 0.91, 0.95]


@pytest.mark.parametrize("others", [[0.80, 0.84, 0.81], [0.85, 0.95, 0.89]])
def test_differences_agree_with_welchs_test(others):
    difference = Difference.between(Spread.of(SEEDS), Spread.of(others))
    expected = stats.ttest_ind(SEEDS, others, equal_var=False)
    low, high = expected.confidence_interval()
    assert (difference.value, difference.margin) == pytest.approx(
        ((low + high) / 2, (high - low) / 2)
    )
    assert difference.beyond_noise == (expected.pvalue < 0.05)


def test_a_baseline_adds_no_noise():
    low, high = stats.ttest_1samp(SEEDS, 0.8).confidence_interval()
    difference = Difference.between(Spread.of(SEEDS), Spread.of([0.8], fixed=True))
    assert difference.margin == pytest.approx((high - low) / 2)


def test_one_seed_gives_no_verdict_and_a_tie_is_within_noise():
    assert Difference.between(Spread.of(SEEDS), Spread.of([0.1])).verdict == "noise unknown"
    assert Difference.between(Spread.of([1, 1]), Spread.of([1, 1])).verdict == "within noise"


def test_curves_are_read_at_fixed_places():
    curve = Curve(np.array([0.9, 0.8, 0.7, 0.6]), np.array([True, False, True, True]), objects=4)
    curves = sampled_curves([curve], images=10)
    precision = np.interp([0.25, 0.3, 0.75, 0.8], RECALLS, curves["precision"])
    assert precision == pytest.approx([1, 0.75, 0.75, 0])
    miss_rate = np.interp([0.05, 0.1, 10], FALSE_ALARM_RATES, curves["miss_rate"])
    assert miss_rate == pytest.approx([0.75, 0.25, 0.25])
