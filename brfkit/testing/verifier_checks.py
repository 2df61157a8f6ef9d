"""Checks of a verifier, on the model that was trained with it."""

from unittest import SkipTest

import numpy as np

from brfkit.runtime.outcomes import boxes_of
from brfkit.runtime.pipeline import SEARCH
from brfkit.support.arrays import Floats
from brfkit.support.boxes import best_similarity, iou
from brfkit.testing.failure import require
from brfkit.testing.workbench import trained, unseen_scenes
from brfkit.training.verifying.contract import Verifier

_NEAR = 0.4


def check_boxes_improve(verifier: Verifier) -> None:
    """Candidates near an object fit it better after the first look than before."""
    detector = trained(verifier)
    if detector.verification is None:
        raise SkipTest(f"{verifier.name} takes no candidates.")

    def overlaps(steps: int) -> Floats:
        found = (detector.run_steps(own.image, steps, threads=1) for own in unseen_scenes())
        pairs = zip(found, unseen_scenes(), strict=True)
        return np.concatenate(
            [best_similarity(boxes_of(f.candidates), e.boxes, iou) for f, e in pairs]
        )

    # The first thinning follows the search, and the first look follows that.
    before, after = overlaps(SEARCH + 2), overlaps(SEARCH + 3)
    near = before > _NEAR
    require(
        after[near].mean() > before[near].mean(),
        "The first look does not move boxes onto their objects. After a logit for each class, a "
        "network's outputs are the shifts of x1, y1, x2 and y2, in sides of the candidate's box.",
    )


CHECKS = (check_boxes_improve,)
