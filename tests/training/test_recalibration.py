"""The operating point after refining."""

import attrs
import numpy as np
import pytest

from brfkit.cascade import Cascade
from brfkit.runtime.head import Calibration
from brfkit.training.recalibration import carry_over, no_more_alarms
from brfkit.training.samples import Samples
from brfkit.training.scenes import Scene
from brfkit.training.validation import Trial

NO_BOXES = np.empty((0, 4))


def scene(objects=0, is_new=True):
    return Scene(None, (99, 99), np.tile([0, 0, 9, 9], (objects, 1)), NO_BOXES, is_new=is_new)


def trial(totals, **kind):
    return Trial(scene(**kind), np.array(totals, float), np.full(len(totals), -1), 0, 0)


def test_scores_stay_the_same_if_totals_are_only_rescaled(detector):
    head = detector.heads[0]
    learners = [attrs.evolve(own, table=own.table // 4, floor=-np.inf) for own in head.cascade]
    old = attrs.evolve(head, cascade=Cascade.of(learners))
    new = Cascade.of(attrs.evolve(own, table=2 * own.table + 3) for own in learners)
    values = np.random.default_rng(0).integers(256, size=(*head.frame.footprint, 50), dtype="u1")
    samples = Samples(values, np.ones(50, np.float32))
    carried = carry_over(old, new, samples)
    np.testing.assert_allclose(
        carried.scores(samples.totals(new)), old.calibration.scores(samples.totals(old.cascade))
    )


@pytest.mark.parametrize(("after", "passing"), [([9, 8, 7, 6], 2), ([9, 8, 8], 1), ([9, -9], 1)])
def test_new_backgrounds_give_no_more_alarms_than_before(after, passing):
    plain = Calibration()
    raised = no_more_alarms(plain, [trial(after)], plain, [trial([5, 1, -1])])
    assert (raised.scores(np.array(after)) >= raised.threshold).sum() == passing
    assert raised.threshold >= plain.threshold


@pytest.mark.parametrize("kind", [{"objects": 1}, {"is_new": False}])
def test_other_images_do_not_move_the_threshold(kind):
    plain = Calibration()
    assert no_more_alarms(plain, [trial([9, 8], **kind)], plain, [trial([], **kind)]) == plain
