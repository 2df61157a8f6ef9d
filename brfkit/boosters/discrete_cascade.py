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
_FIRST_STAGE, _STAGE_GROWTH = 12, 1.6
"""Early stages stay this small even on hard negatives, because every window pays for them."""
_LEAST_LEARNERS = 24
"""Fewer votes give too few different totals to rank detections, so a last stage makes them up."""
_LEAST_PROGRESS = 0.25
"""A full stage that rejects less than this share of what it should is the last."""
_RUNNING_OUT = 0.5
"""With less than this share of the negatives wanted, a stage is the last."""


@attrs.frozen
class DiscreteCascade(Booster):
    """Stages of weighted votes, each trained on the negatives that passed those before it.

    A vote is +-alpha / 2, where Table 1 has alpha or 0: equation 4 becomes "the sum is at least
    0". As in Viola and Jones, each stage's threshold is then lowered to meet its detection rate.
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
        """Equation 2: a leaf votes for its heavier class, and gets the other wrong."""
        return np.asarray(np.minimum(positive, negative))

    def scores(self, positive: Array, negative: Array) -> Array:
        """With these, exp(-label * score) is equation 3 but for a common factor."""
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
        lacking = min(_LEAST_LEARNERS - len(cascade), self.stage_learners)
        if effort < 1 or lacking <= 0 or len(cascade.stages()) == count:
            return cascade
        return Cascade.of([*cascade, *self._stage(task, lacking, least=lacking)[0]])

    def extend(self, task: Task, cascade: Cascade) -> Cascade:
        return self._add_stages(task, list(cascade), self.stages, refill=False)

    def _add_stages(
        self, task: Task, learners: list[WeakLearner], count: int, refill: bool
    ) -> Cascade:
        running_out = False
        for index in task.progress.track(range(count), "Growing stages", count):
            depth = sum(learner.restart for learner in learners)
            most = min(round(_FIRST_STAGE * _STAGE_GROWTH**depth), self.stage_learners)
            stage, positives, negatives = self._stage(task, most)
            learners += stage
            wanted = (1 - self.false_positive_rate) * len(task.negatives)
            # A store of mined negatives may take many full stages to work through.
            at_limit = most == self.stage_learners and len(task.negatives) <= self.stage_negatives
            fell_short = (
                at_limit and len(task.negatives) - len(negatives) < _LEAST_PROGRESS * wanted
            )
            if fell_short or running_out or index + 1 == count:
                break
            if refill and (lacking := self.stage_negatives - len(negatives)) > 0:
                more = task.draw(Cascade.of(learners), lacking)
                negatives = Samples.join([negatives, more])
                running_out = len(more) < _RUNNING_OUT * lacking
            if not len(negatives):
                break
            task = attrs.evolve(task, positives=positives, negatives=negatives)
        return Cascade.of(learners)

    def _stage(
        self, task: Task, most: int, least: int = 1
    ) -> tuple[list[WeakLearner], Samples, Samples]:
        """One stage, and the positives and negatives that pass it."""
        stage: list[WeakLearner] = []
        with Boosting(task) as boosting:
            for _ in range(most):
                split = boosting.next_split()
                stage.append(WeakLearner(split, boosting.add(split), restart=not stage))
                floor = self.floor(boosting, self.detection_rate, ends_stage=True)
                passing = (boosting.negative_sums >= floor).mean()
                if passing <= self.false_positive_rate and len(stage) >= least:
                    break
        stage[-1] = attrs.evolve(stage[-1], floor=floor)
        positives = task.positives.select(boosting.positive_sums >= floor)
        return stage, positives, task.negatives.select(boosting.negative_sums >= floor)
