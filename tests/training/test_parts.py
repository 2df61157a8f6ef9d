"""Each algorithm against a small case worked from its paper's equations."""

import math

import attrs
import numpy as np
import pytest
from skimage.feature import haar_like_feature, haar_like_feature_coord
from skimage.transform import integral_image

from brfkit.boosters.discrete_cascade import DiscreteCascade
from brfkit.boosters.real_adaboost import RealAdaboost
from brfkit.features.haar import SHAPES, Haar, rectangle_probes
from brfkit.learners.random_fern import RandomFern
from brfkit.model.frame import Frame
from brfkit.plugin import Boosting, Samples, Split, Window
from tests.training.points import on, points, task_of


def test_real_adaboost_equations_2_to_5():
    booster = RealAdaboost(shrinkage=1, smoothing=0.01)
    boosting = Boosting(task_of([9, 9, 9, 1], [9, 1, 1, 1, 1, 1], booster), balanced=False)
    split = Split(on(0), [5])
    positive, negative = boosting.histograms(boosting.samples.codes(split), 2)
    assert [*positive, *negative] == pytest.approx([0.1, 0.3, 0.5, 0.1])
    assert 2 * booster.loss(positive, negative).sum() == pytest.approx(2 * (0.05**0.5 + 0.03**0.5))
    low, high = 0.5 * math.log(0.11 / 0.51), 0.5 * math.log(0.31 / 0.11)
    assert boosting.add(split).tolist() == [round(32 * low), round(32 * high)] == [-25, 17]
    weights = np.exp(np.array([-17, -17, -17, 25, 17, -25, -25, -25, -25, -25]) / 32)
    assert boosting.weights == pytest.approx(weights / weights.sum())
    assert boosting.log_loss == pytest.approx(math.log(weights.mean()))


@pytest.mark.parametrize(("objects", "factor"), [(50_000, 1), (5000, 1), (50, 10)])
def test_rejection_is_more_lenient_with_few_objects(objects, factor):
    booster = RealAdaboost(rejection=2, leniency=0.5)
    boosting = Boosting(attrs.evolve(task_of([9], [1], booster), objects=objects))
    boosting.steps = 1000
    assert booster.floor(boosting, 0.99, False) == -2 * 32 * factor


def test_discrete_adaboost_table_1():
    boosting = Boosting(task_of([9, 9, 9, 1], [1, 1], DiscreteCascade()))
    assert boosting.weights.tolist() == [1 / 8] * 4 + [1 / 4] * 2
    beta = (1 / 8) / (7 / 8)
    vote = round(32 * math.log(1 / beta) / 2)
    assert boosting.add(Split(on(0), [5])).tolist() == [-vote, vote]
    weights = np.array([beta / 8] * 3 + [1 / 8] + [beta / 4] * 2)
    assert boosting.weights == pytest.approx(weights / weights.sum(), rel=0.01)


@pytest.mark.parametrize("polarity", [1, -1])
def test_a_stump_finds_the_probe_threshold_and_polarity(polarity):
    rng = np.random.default_rng(0)
    high, low = rng.integers(0, 256, (2, 200, 4))
    high[:, 2], low[:, 2] = rng.integers(140, 256, 200), rng.integers(0, 100, 200)
    boosting = Boosting(task_of(*[high, low][::polarity], DiscreteCascade()))
    split = boosting.next_split()
    assert split.probes.tolist() == on(2).tolist()
    assert split.thresholds[0] == pytest.approx(120, abs=5)
    assert np.sign(boosting.add(split)).tolist() == [-polarity, polarity]


def test_a_grown_fern_learns_what_no_single_test_can():
    cloud = np.random.default_rng(0).integers(0, 2, (600, 6)) * 200
    inside = (cloud[:, 1] > 0) & (cloud[:, 3] == 0) & (cloud[:, 4] > 0)
    boosting = Boosting(task_of(cloud[inside], cloud[~inside], RealAdaboost(), RandomFern(bits=3)))
    split = boosting.next_split()
    assert sorted(split.probes[:, 0, 0]) == [1, 3, 4]
    boosting.add(split)
    assert boosting.positive_sums.min() > 0 > boosting.negative_sums.max()


def test_stages_meet_their_rates_on_negatives_that_passed_the_earlier_ones():
    rng = np.random.default_rng(0)
    positives, background = rng.normal(128, 12, (500, 5)), points(rng.integers(0, 256, (60000, 5)))
    asked = []

    def draw(cascade, count):
        asked.append(len(cascade.stages()))
        return background.select(np.flatnonzero(background.survive(cascade))[:count])

    booster = DiscreteCascade(3, detection_rate=0.98, false_positive_rate=0.3, stage_negatives=400)
    task = task_of(positives, rng.integers(0, 256, (400, 5)), booster, draw=draw)
    stages, passing = booster.fit(task, 1).stages(), task.positives
    assert (len(stages), asked) == (3, [1, 2])
    for stage in stages:
        assert np.isneginf([learner.floor for learner in stage[:-1]]).all()
        assert passing.survive(stage).mean() >= 0.98
        assert background.survive(stage).mean() < 0.4
        passing = passing.select(passing.survive(stage))
        background = background.select(background.survive(stage))


@pytest.mark.parametrize(("rejected", "stages"), [(10, 1), (25, 2)])
def test_a_full_stage_is_the_last_only_if_it_does_little_good(rejected, stages):
    negatives = [0] * rejected + [200] * (100 - rejected)
    task = task_of([200] * 100, negatives, None, draw=lambda *_: points([200] * 50))
    booster = DiscreteCascade(2, stage_learners=1, stage_negatives=100)
    assert len(booster.fit(attrs.evolve(task, booster=booster), 0.99).stages()) == stages


@pytest.mark.parametrize("cell", [2, 4])
@pytest.mark.parametrize(
    ("kind", "shape"),
    list(zip(["type-2-x", "type-2-y", "type-3-x", "type-3-y", "type-4"], SHAPES, strict=True)),
)
def test_haar_equals_scikit_image(kind, shape, cell):
    patch = np.random.default_rng(0).integers(0, 256, (8, 12), dtype=np.uint8)
    expected = haar_like_feature(integral_image(patch.astype(int)), 0, 0, 12, 8, kind)
    rectangles = np.array(haar_like_feature_coord(12, 8, kind)[0].tolist())
    if "3" in kind:
        # scikit-image counts the middle block once, and brfkit twice, so that the weights cancel.
        expected += [
            patch[y1 : y2 + 1, x1 : x2 + 1].sum(dtype=int)
            for (y1, x1), (y2, x2) in rectangles[:, 1]
        ]
    corners, blocks = rectangles[:, 0, 0], rectangles[:, 0, 1] - rectangles[:, 0, 0] + 1
    frame = Frame(Haar(), Window(8 // cell, 12 // cell, cell, 1, 8, 12))
    samples = Samples.from_patches(frame, [(patch[None], 0)], 1)
    responses = samples.responses(rectangle_probes(np.array(shape), corners, blocks, cell))[:, 0]
    scale = (-1 if kind == "type-4" else 1) * 60 * patch[1:-1, 1:-1].std()
    np.testing.assert_allclose(responses * scale, expected, rtol=1e-5)
