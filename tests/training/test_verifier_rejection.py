"""How weak a candidate may be and still get the verifier's next look."""

import numpy as np
import pytest

from brfkit.plugin import Cascade, Split, WeakLearner
from brfkit.training.verifying.crops import Candidates
from brfkit.training.verifying.rejection import Budget, ending_at, least_score
from tests.training.points import on

OBJECTS = np.add.outer(30.0 * np.arange(20), [0, 0, 20, 20])
OBJECT_SCORES, CLUTTER_SCORES = np.linspace(50, 69, 20), np.linspace(0, 99, 100)


def threshold_within(budget, images=1):
    boxes = np.vstack([OBJECTS, [[900, 0, 920, 20]] * len(CLUTTER_SCORES)] * images)
    scores = np.tile(np.append(OBJECT_SCORES, CLUTTER_SCORES), images)
    owners = np.arange(len(boxes)) * images // len(boxes)
    candidates = Candidates(boxes, owners, scores, np.ones(len(boxes)))
    return least_score(candidates, dict.fromkeys(range(images), OBJECTS), budget), scores


def cascade_of(restarts, floors):
    split, table = Split(on(0), [5]), np.zeros(2, np.int8)
    pairs = zip(floors, restarts, strict=True)
    return Cascade.of(WeakLearner(split, table, floor, restart) for floor, restart in pairs)


def test_the_threshold_lies_a_little_below_the_faintest_object():
    threshold, _ = threshold_within(Budget(1000, 0), images=12)
    assert 40 < threshold < OBJECT_SCORES.min() - 1


def test_the_objects_of_one_image_hardly_raise_it():
    threshold, _ = threshold_within(Budget(1000, 0))
    assert threshold < OBJECT_SCORES.min() / 5


@pytest.mark.parametrize(("budget", "allowed"), [(Budget(10, 0), 10), (Budget(5, 1), 25)])
def test_the_budget_raises_the_threshold(budget, allowed):
    threshold, scores = threshold_within(budget)
    assert (scores >= threshold).sum() == allowed


@pytest.mark.parametrize(("least", "last"), [(7, 7), (-9, -2)])
def test_only_the_last_rejection_threshold_moves_and_only_upwards(least, last):
    assert ending_at(cascade_of([True, False], [-1, -2]), least).floors.tolist() == [-1, last]


def test_a_raw_score_does_not_become_the_threshold_of_one_stage_among_several():
    assert ending_at(cascade_of([True, True], [-1, -2]), 7).floors.tolist() == [-1, -2]
