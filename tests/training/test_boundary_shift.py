"""Table 2 against cases worked by hand, and the anchored shift against a plain search."""

import math

import numpy as np
import pytest

from brfkit.boosters.discrete_cascade import DiscreteCascade
from brfkit.bootstrap.anchored_shift import anchored_shift
from brfkit.bootstrap.appended_stage import scaled_stages
from brfkit.bootstrap.refitting import refit
from brfkit.bootstrap.table_2 import shift_stage
from brfkit.plugin import Cascade, Split, WeakLearner
from tests.training.points import on, points, task_of


def shifted(acceptance, positives, negatives, mistakes, extra=0):
    stage = [WeakLearner(Split(on(0), [50]), np.array([-40, 40], np.int8), 0, True)]
    task = task_of(positives, negatives, DiscreteCascade())
    return shift_stage(task, stage, points(mistakes), acceptance == "printed", extra)


def test_boundary_shift_table_2():
    # Positives weigh 1/8 and negatives 1/10. The old stump gets one positive and both mistakes
    # wrong: 0.325. Moved past the mistakes, it gets only that positive wrong: 0.125.
    case = [20, 200, 210, 220], [10, 30, 40], [90, 100]
    (same_set,) = shifted("same-set", *case)
    assert 100 <= same_set.split.thresholds[0] < 200
    assert same_set.table[1] == round(16 * math.log(0.875 / 0.125))
    # As printed, the old error leaves the mistakes out: 0.125 / 0.8, which the new still beats.
    assert shifted("printed", *case)[0].split.thresholds == same_set.split.thresholds


def test_the_printed_test_never_accepts_against_a_stump_without_errors_on_s():
    case = [60, 200, 210, 220], [10, 30, 40], [90, 100]
    assert shifted("same-set", *case)[0].split.thresholds[0] >= 100
    (kept,) = shifted("printed", *case)
    assert kept.split.thresholds[0] == 50
    assert kept.table[1] == round(16 * math.log(0.8 / 0.2))


def test_step_6_adds_learners_until_neither_rate_is_worse():
    # Shifting loses the first positive. To keep it, the threshold drops and lets all through.
    positives, negatives = [[60, 200], [200, 0], [210, 0], [220, 0]], [[10, 0], [30, 0], [40, 0]]
    mistakes = [[90, 0], [100, 0]]
    capped = shifted("same-set", positives, negatives, mistakes)
    assert points(negatives).survive(capped).all()
    stage = shifted("same-set", positives, negatives, mistakes, extra=20)
    assert 1 < len(stage) < 21
    assert points(positives).survive(stage).all()
    assert points(negatives + mistakes).survive(stage).sum() <= 2


def problem(seed, tests, count=300):
    rng = np.random.default_rng(seed)
    responses = rng.normal(0, 5, (tests, count)).astype("f4")
    thresholds, table = rng.normal(0, 2, tests).astype("f4"), rng.integers(-30, 30, 2**tests, "i1")
    return responses, thresholds, table, rng.normal(0, 9, count), rng.uniform(0.5, 2, count)


def looked_up(responses, thresholds, table):
    return table[(1 << np.arange(len(thresholds))) @ (responses > thresholds[:, None])].astype(int)


def cost(changes, slopes, curvatures):
    return (slopes * changes + curvatures * changes**2 / 2).sum(axis=-1)


@pytest.mark.parametrize("seed", range(8))
def test_a_refitted_stump_is_the_cheapest_that_a_full_search_finds(seed):
    responses, thresholds, table, slopes, curvatures = problem(seed, 1)
    before, (line,) = looked_up(responses, thresholds, table), responses
    slopes += 40 * ((line > thresholds[0]) ^ (line > thresholds[0] + 2)) * np.sign(before)
    changes = np.arange(-127, 128)[:, None] - before
    least = min(
        sum(cost(changes * side, slopes, curvatures).min() for side in (line > at, line <= at))
        for at in thresholds[0] + np.linspace(-1, 1, 33) * line.std()
    )
    made = refit(responses, thresholds, table, np.arange(2), slopes, curvatures)
    assert cost(made, slopes, curvatures) == pytest.approx(least, rel=1e-3)


@pytest.mark.parametrize("tests", [1, 2, 5, 8])
def test_refitting_lowers_the_cost_and_reports_the_true_changes(tests):
    responses, thresholds, table, slopes, curvatures = problem(tests, tests)
    before = looked_up(responses, thresholds, table)
    changes = refit(responses, thresholds, table, np.arange(2**tests), 5 * slopes, curvatures)
    np.testing.assert_array_equal(changes, looked_up(responses, thresholds, table) - before)
    assert cost(changes, 5 * slopes, curvatures) < 0


@pytest.mark.parametrize("tests", [1, 3, 8])
def test_without_a_pull_nothing_moves(tests):
    responses, thresholds, table, slopes, curvatures = problem(0, tests)
    were = thresholds.tolist(), table.tolist()
    refit(responses, thresholds, table, np.arange(2**tests), 0 * slopes, curvatures)
    assert (thresholds.tolist(), table.tolist()) == were


def test_codes_of_one_leaf_keep_one_score():
    responses, thresholds, _, slopes, curvatures = problem(0, 2)
    table = np.array([-9, 3, -9, 20], np.int8)
    refit(responses, thresholds, table, np.array([0, 1, 0, 2]), slopes + 9, curvatures)
    assert table[0] == table[2] < -9


def stump(axis, threshold, vote, *stage):
    return WeakLearner(Split(on(axis), [threshold]), np.array([-vote, vote], np.int8), *stage)


def test_an_anchored_shift_moves_a_boundary_past_the_mistakes_and_nothing_else():
    task = task_of([200, 210, 220], [10, 30, 40], DiscreteCascade())
    old, mistakes = Cascade.of([stump(0, 45, 2), stump(0, 50, 2)]), points([90, 100])
    new = anchored_shift(task, old, 1, mistakes, raw_threshold=2, force=4)
    assert new.thresholds[0] == 45
    assert 100 <= new.thresholds[1] < 110
    assert (mistakes.totals(new) < 2).all()
    for anchors in task.positives, task.negatives:
        np.testing.assert_array_equal(anchors.totals(new), anchors.totals(old))


def test_an_anchored_shift_spares_the_objects_at_each_rejection_threshold():
    rng = np.random.default_rng(0)
    positives, negatives, mistakes = (rng.normal(mean, 25, (300, 12)) for mean in (140, 110, 132))
    task = task_of(positives, negatives, DiscreteCascade())
    old = Cascade.of(stump(axis, 125, 40, -80, axis % 6 == 0) for axis in range(12))
    new = anchored_shift(task, old, 0, points(mistakes), raw_threshold=100, force=30)
    assert (points(mistakes).totals(new) >= 100).sum() < (points(mistakes).totals(old) >= 100).sum()
    assert (new.floors <= old.floors).all()
    assert (new.floors < old.floors).any()
    for stages in zip(old.stages(), new.stages(), strict=True):
        for count in range(1, 7):
            before, after = (
                (task.positives.totals(own[:count]) >= own[count - 1].floor).sum() for own in stages
            )
            assert after >= before


@pytest.mark.parametrize("vote", range(20, 28))
def test_weighting_an_appended_stage_loses_no_object_to_rounding(vote):
    # The second object ends exactly on the stage's threshold, as many do under discrete votes.
    positives = points([[200, 200], [10, 200]])
    stage = [stump(0, 50, vote, -math.inf, True), stump(1, 50, 5, 5 - vote)]
    assert positives.survive(stage).all()
    halved = scaled_stages(stage, 0.5, positives)
    assert positives.survive(halved).all()
    assert not points([[10, 10]]).survive(halved).any()
