"""Viola and Jones' cascade of discrete AdaBoost stages: Table 1 of Chin and Suter."""

import math

import attrs
import numpy as np

from brfkit.plugin import (
    Array,
    Booster,
    Boosting,
    Cascade,
    Samples,
    Task,
    WeakLearner,
    option,
    sum_reached_by,
)

_LEAST_ERROR = 1e-4
"""A weak learner that makes no error would get an infinite vote."""
_FIRST_STAGE, _STAGE_GROWTH = 12, 1.6
"""The most weak learners in the first stage, and the factor on that limit for each later stage.
Early stages stay small even on hard negatives, because every window runs through them."""
_VOTES_TO_RANK = 24
"""Fewer votes give too few different raw scores to rank detections."""
_LEAST_PROGRESS = 0.25
"""A stage of the greatest size that rejects less than this share of what it should is the last,
since more would add time and little else."""
_RUNNING_OUT = 0.5
"""If mining finds less than this share of the negatives wanted, the next stage is the last: the
cascade makes few false positives any more."""


@attrs.frozen(eq=False)
class _Stage:
    """A stage's weak learners, and the samples that pass it."""

    learners: list[WeakLearner]
    positives: Samples
    negatives: Samples


@attrs.frozen
class DiscreteCascade(Booster):
    """Stages of weighted votes, each trained on the negatives that passed those before it.

    A vote is +-alpha / 2, where Table 1 has alpha or 0. So the paper's rule, that a stage passes a
    window with at least half of all its alphas (equation 4), becomes "the sum is at least 0". As
    in Viola and Jones, each stage's threshold is then lowered to meet its detection rate.
    """

    name = "discrete-cascade"

    stages: int = option(24, "The most stages. Growth also ends when negatives run out.", 1, 200)
    detection_rate: float = option(0.99, "The share of positives that a stage keeps.", 0.5, 1)
    false_positive_rate: float = option(
        0.3, "A stage grows until it keeps no more negatives.", 0, 1
    )
    stage_learners: int = option(
        255,
        "The most weak learners in a stage. If they do little good, it is the last.",
        1,
        5000,
    )
    stage_negatives: int = option(2000, "Negatives to find for each stage.", 10, 10**6)

    def loss(self, positive: Array, negative: Array) -> Array:
        """The weighted error (equation 2): min(W+, W-), as a leaf votes for its heavier class."""
        return np.asarray(np.minimum(positive, negative))

    def scores(self, positive: Array, negative: Array) -> Array:
        """+-alpha / 2, where alpha = log((1 - error) / error).

        Multiplying weights by exp(-label * score) is then, up to a factor, the paper's update
        (equation 3), which multiplies those of the correct samples by error / (1 - error).
        """
        error = max(self.loss(positive, negative).sum(), _LEAST_ERROR)
        alpha = math.log((1 - error) / error)
        return np.where(positive > negative, alpha / 2, -alpha / 2)

    def floor(self, boosting: Boosting, detection_rate: float, ends_stage: bool) -> float:
        if not ends_stage:
            return -math.inf
        return min(sum_reached_by(boosting.positive_sums, detection_rate), 0)

    def fit(self, task: Task, effort: float) -> Cascade:
        # Stages grow with depth, so the first half of them is about a quarter of the whole.
        count = math.ceil(self.stages * math.sqrt(effort))
        cascade = self._add_stages(task, [], count, refill=True)
        if effort >= 1 and len(cascade.stages()) < count:
            return self._with_votes_to_rank(task, cascade)
        return cascade

    def extend(self, task: Task, cascade: Cascade) -> Cascade:
        return self._add_stages(task, list(cascade), self.stages, refill=False)

    def _add_stages(
        self, task: Task, learners: list[WeakLearner], count: int, refill: bool
    ) -> Cascade:
        running_out = False
        for index in task.progress.track(range(count), "Growing stages", count):
            limit = self._limit(depth=sum(learner.restart for learner in learners))
            stage = self._stage(task, limit, self.false_positive_rate)
            learners += stage.learners
            if running_out or index + 1 == count or self._is_stuck(task, stage, limit):
                break
            negatives = stage.negatives
            if refill and (lacking := self.stage_negatives - len(negatives)) > 0:
                more = task.draw(Cascade.of(learners), lacking)
                negatives = Samples.join([negatives, more])
                running_out = len(more) < _RUNNING_OUT * lacking
            if not len(negatives):
                break
            task = attrs.evolve(task, positives=stage.positives, negatives=negatives)
        return Cascade.of(learners)

    def _limit(self, depth: int) -> int:
        """A stage grows until it meets its false positive rate or has this many weak learners."""
        return min(round(_FIRST_STAGE * _STAGE_GROWTH**depth), self.stage_learners)

    def _is_stuck(self, task: Task, stage: _Stage, limit: int) -> bool:
        """Whether even a stage of the greatest size did little good."""
        # A store of mined negatives may take many full stages to work through.
        if limit < self.stage_learners or len(task.negatives) > self.stage_negatives:
            return False
        wanted = (1 - self.false_positive_rate) * len(task.negatives)
        return len(task.negatives) - len(stage.negatives) < _LEAST_PROGRESS * wanted

    def _with_votes_to_rank(self, task: Task, cascade: Cascade) -> Cascade:
        """The cascade of an easy task, with further votes that tell its survivors apart."""
        lacking = min(_VOTES_TO_RANK - len(cascade), self.stage_learners)
        if lacking <= 0:
            return cascade
        return Cascade.of([*cascade, *self._stage(task, lacking, -math.inf).learners])

    def _stage(self, task: Task, limit: int, false_positive_rate: float) -> _Stage:
        learners: list[WeakLearner] = []
        with Boosting(task) as boosting:
            for _ in range(limit):
                split = boosting.next_split()
                learners.append(WeakLearner(split, boosting.add(split), restart=not learners))
                threshold = self.floor(boosting, self.detection_rate, ends_stage=True)
                if (boosting.negative_sums >= threshold).mean() <= false_positive_rate:
                    break
        return _Stage(
            [*learners[:-1], attrs.evolve(learners[-1], floor=threshold)],
            task.positives.select(boosting.positive_sums >= threshold),
            task.negatives.select(boosting.negative_sums >= threshold),
        )
