import numpy as np
import pytest
from brfkit_hard_warps import HardWarps

import brfkit
from brfkit.testing import check_finds_objects, example_trainer, parametrize_with_checks


@parametrize_with_checks(HardWarps())
def test_conformance(check):
    check()


def test_installing_is_all_it_takes():
    assert brfkit.load_spec({"bootstrap": {"name": "hard-warps"}}).bootstrap == HardWarps()


def test_it_keeps_the_copies_that_score_lowest():
    def totals(share):
        strategy = HardWarps(share=share)
        trainer = example_trainer(strategy)
        cascade = trainer.fit(0.02)
        mined = strategy.to_keep(trainer.mine(cascade), trainer, cascade)
        return np.sort(mined.positives.totals(cascade)).tolist()

    everything = totals(1)
    assert totals(0.5) == everything[: len(everything) // 2]


def test_each_round_adds_its_share_of_positives():
    strategy = HardWarps(rounds=2, share=0.5)
    trainer = example_trainer(strategy)
    before = len(trainer.positives)
    strategy.train(trainer)
    assert len(trainer.positives) == 2 * before


@pytest.mark.parametrize(
    "other",
    [
        {"feature.name": "haar"},
        {"learner.name": "threshold-stump"},
        {"booster.name": "discrete-cascade"},
    ],
    ids=str,
)
def test_trains_with_other_parts(other):
    check_finds_objects(HardWarps(), other)
