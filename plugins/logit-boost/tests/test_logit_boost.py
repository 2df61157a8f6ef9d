import numpy as np
import pytest
from brfkit_logit_boost import LogitBoost

import brfkit
from brfkit.plugin import TABLE_UNIT, Boosting
from brfkit.testing import check_finds_objects, example_trainer, parametrize_with_checks


@parametrize_with_checks(LogitBoost())
def test_conformance(check):
    check()


def test_installing_is_all_it_takes():
    assert brfkit.load_spec({"booster": {"name": "logit-boost"}}).booster == LogitBoost()


def test_tables_are_newton_steps_and_weights_are_the_errors():
    booster = LogitBoost(shrinkage=0.5, smoothing=1e-12)
    with Boosting(example_trainer(booster).task(), balanced=False) as boosting:

        def chances():
            return 1 / (1 + np.exp(-2 * TABLE_UNIT * boosting.sums))

        for _ in range(4):
            split, p = boosting.next_split(), chances()
            codes = boosting.samples.codes(split)
            table = boosting.add(split)
            for code in np.unique(codes):
                # The weighted least-squares fit to the working response (y - p) / (p (1 - p)).
                own = codes == code
                step = (boosting.is_positive - p)[own].sum() / (p * (1 - p))[own].sum() / 2
                assert table[code] == pytest.approx(
                    np.clip(step / 2 / TABLE_UNIT, -127, 127), abs=0.51
                )
            errors = np.abs(boosting.is_positive - chances())
            np.testing.assert_allclose(boosting.weights, errors / errors.sum())


@pytest.mark.parametrize(
    "other", [{"learner.name": "threshold-stump"}, {"bootstrap.name": "boundary-shift"}], ids=str
)
def test_trains_with_other_parts(other):
    check_finds_objects(LogitBoost(), other)
