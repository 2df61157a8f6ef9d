"""Completing the labels of partly labelled images by self-training, for a model of cascades alone.

A quick model lists candidates. The best are presumed to be objects, the next are ignored, and the
rest of each image is background. How many that is comes from spies (Liu et al., 2002): labelled
objects that are scored as if they were not.
"""

import math
from collections.abc import Sequence

import numpy as np

from brfkit.model.scan_settings import ScanSettings
from brfkit.support.arrays import Floats, Mask
from brfkit.training.few_labels.candidates import Candidates, QuickModel
from brfkit.training.few_labels.resemblance import Yardstick
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.scenes import PartialScene, Scene
from brfkit.training.streams import Stream

_PRESUMED, _DOUBTFUL, _DOUBTFUL_AT_LEAST = 0.3, 1.5, 2
"""With n unlabelled objects estimated, the best 0.3 n candidates are presumed, and the rest of the
best 1.5 n + 2 are ignored. A wrong object does more harm than a wrongly ignored box."""
_LEAST_SCORE = 0.3
"""Of a typical object's score. A look-alike that the cascade barely passes is not presumed."""
_SCORE_WEIGHT = 0.5
"""Candidates rank by their resemblance plus this much of their score: the two err differently."""
_SPIES_TRUSTED = 0.1, 0.5
"""The estimate uses the levels that 10% to 50% of the spies reach. Many false candidates reach the
lower ones."""
_LIKE_A_LONE_OBJECT, _NEARLY_AS_LIKE = 0.5, 0.2
"""One object gives no spies. A candidate is then ignored if its resemblance is above the first
figure, and within the second of the best candidate's."""


def completed(
    scenes: Sequence[Scene],
    jobs: Sequence[Job],
    yardstick: Yardstick,
    scan: ScanSettings,
    stream: Stream,
) -> list[Scene]:
    """The scenes, with presumed objects and doubtful boxes in place of the missing labels."""
    partial = {index: own for index, own in enumerate(scenes) if isinstance(own, PartialScene)}
    current, model = list(scenes), None
    # The first model has met no hard negatives, so nothing is presumed on its word. It only marks
    # the doubtful boxes, which the second must not mine.
    for number, presumed_share in enumerate((0, _PRESUMED)):
        model = QuickModel.fit(jobs, current, stream.child(number), model)
        found = Candidates.find(model, list(partial.values()), yardstick, scan, jobs[0])
        presumed, doubtful = _sort_out(found, yardstick.spies, presumed_share)
        for owner, (index, scene) in enumerate(partial.items()):
            rows = slice(*np.searchsorted(found.owners, (owner, owner + 1)))
            boxes = found.boxes[rows]
            current[index] = scene.presuming(boxes[presumed[rows]], boxes[doubtful[rows]])
    return current


def _sort_out(found: Candidates, spies: Floats, presumed_share: float) -> tuple[Mask, Mask]:
    """Which candidates to presume to be objects, and which to ignore."""
    if not len(spies):
        least = max(_LIKE_A_LONE_OBJECT, found.resemblances.max(initial=0) - _NEARLY_AS_LIKE)
        return np.zeros(len(found.scores), bool), found.resemblances > least
    unlabelled = estimate_unlabelled(found.resemblances, spies)
    ranks = (-found.resemblances - _SCORE_WEIGHT * found.scores).argsort().argsort()
    presumed = (ranks < math.floor(presumed_share * unlabelled)) & (found.scores > _LEAST_SCORE)
    return presumed, (ranks < _DOUBTFUL * unlabelled + _DOUBTFUL_AT_LEAST) & ~presumed


def estimate_unlabelled(candidates: Floats, spies: Floats) -> float:
    """How many of the candidates are objects, given the resemblances of both.

    A level that a share q of the spies reach is reached by about that share of the unlabelled
    objects, and at a high level by little else. So their number is the candidates there over q.
    """
    shares = np.linspace(*_SPIES_TRUSTED, 9)
    above = (candidates > np.quantile(spies, 1 - shares)[:, None]).sum(axis=1)
    return float(np.median(above / shares))
