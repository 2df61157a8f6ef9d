"""Keeping the objects when weak learners' tables change under their rejection thresholds."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from brfkit.plugin import Samples, WeakLearner, sum_reached_by


def keeping_positives(
    positives: Samples, old: Sequence[WeakLearner], new: Sequence[WeakLearner]
) -> Iterator[WeakLearner]:
    """`new`, with each rejection threshold lowered if it passes fewer positives than in `old`."""
    sums = np.zeros((2, len(positives)))
    for was, now in zip(old, new, strict=True):
        sums *= not was.restart
        scores = positives.totals([was])
        sums += scores, scores if now is was else positives.totals([now])
        before, after = (sums[0] >= was.floor).mean(), (sums[1] >= now.floor).mean()
        yield now if after >= before else attrs.evolve(now, floor=sum_reached_by(sums[1], before))
