import numpy as np
import pytest
from brfkit_gentle_trees import Depth2Tree, GentleAdaboost

import brfkit
from brfkit.plugin import Boosting
from brfkit.testing import check_finds_objects, example_trainer, parametrize_with_checks


@parametrize_with_checks(Depth2Tree(), GentleAdaboost())
def test_conformance(check):
    check()


def test_installing_is_all_it_takes():
    spec = brfkit.load_spec(overrides=["learner.name=depth2-tree", "booster.name=gentle-adaboost"])
    assert (spec.learner, spec.booster) == (Depth2Tree(), GentleAdaboost())


def test_the_root_decides_which_other_test_counts():
    assert Depth2Tree().leaves(3).tolist() == [0, 2, 1, 2, 0, 3, 1, 3]


def test_each_child_is_chosen_for_its_own_side_of_the_root():
    # Judged on every sample, since the best test on a few need not be the best on all.
    with Boosting(example_trainer(Depth2Tree(rows=100_000)).task()) as boosting:

        def loss(codes):
            return boosting.loss(*boosting.by_leaf(boosting.histograms(codes, 8))).sum()

        gains = []
        for _ in range(5):
            split = boosting.next_split()
            codes = boosting.samples.codes(split)
            children_swapped = codes & 1 | (codes & 2) << 1 | (codes & 4) >> 1
            gains.append(loss(children_swapped) - loss(codes))
            boosting.add(split)
    # Both children may pick the same test, and then swapping changes nothing.
    assert min(gains) >= 0
    assert max(gains) > 0.01


def test_a_leaf_is_the_least_squares_fit_to_its_labels():
    booster = GentleAdaboost(shrinkage=1, smoothing=1e-12)
    positive, negative = np.array([0.3, 0.0, 0.0]), np.array([0.1, 0.6, 0.0])
    assert booster.scores(positive, negative) == pytest.approx([0.5, -1, 0])
    assert booster.loss(positive, negative) == pytest.approx([0.3 * 0.5**2 + 0.1 * 1.5**2, 0, 0])


@pytest.mark.parametrize(
    ("part", "other"),
    [
        (Depth2Tree(), {"booster.name": "gentle-adaboost"}),
        (Depth2Tree(), {"booster.name": "discrete-cascade"}),
        (GentleAdaboost(), {"learner.name": "threshold-stump"}),
        *(
            (part, other)
            for part in (Depth2Tree(), GentleAdaboost())
            for other in (
                {"feature.name": "haar"},
                {"bootstrap.name": "appended-stage"},
                {"bootstrap.name": "boundary-shift"},
            )
        ),
    ],
    ids=lambda value: getattr(value, "name", str(value)),
)
def test_trains_with_other_parts(part, other):
    check_finds_objects(part, other)
