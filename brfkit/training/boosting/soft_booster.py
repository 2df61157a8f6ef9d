"""What boosters with one running sum have in common."""

import math

import attrs
import numpy as np

from brfkit.model.cascade import TABLE_UNIT, Cascade, WeakLearner
from brfkit.parts.options import option
from brfkit.training.boosting.boosting import Booster, Boosting, Task, sum_reached_by

_DETECTION_RATE = 0.99
"""However hard the task, each rejection threshold passes this share of the positives."""
_FIRST_LEEWAY, _STEPS_TO_FULL_LEEWAY = 0.5, 80
"""The rejection threshold starts at this share of its full distance below 0, and reaches that after
this many weak learners. An object's sum starts at 0 and cannot fall far at first, so background can
be rejected sooner. Without this, a window takes over twice the look-ups."""
_PLENTY_OF_OBJECTS = 5000
"""From this many objects, new ones score about as the training ones do, and `leniency` ends."""
_APPENDED_SHARE = 0.25
"""An appended stage has at most this share of `learners`, since it faces only a few mistakes."""


@attrs.frozen
class SoftBooster(Booster):
    """A soft cascade: a window can be rejected after any weak learner.

    A subclass gives its `name`, `loss` and `scores`.
    """

    learners: int = option(1024, "The most weak learners.", 1, 20_000)
    margin: float = option(
        12.0, "Stop sooner, when the loss is as if every sample had this margin.", 1, 10**6
    )
    balanced: bool = option(True, "Start each class with half the weight, not each sample 1/N.")
    rejection: float = option(
        1.8, "How far below 0 a sum may fall. More finds fainter objects, and is slower.", 0, 1000
    )
    leniency: float = option(
        0.2, "With n times fewer objects than 5,000, multiply that by n to this power.", 0, 1
    )
    early: bool = option(True, "Reject after every weak learner, and not just after the last.")

    def floor(self, boosting: Boosting, detection_rate: float, ends_stage: bool) -> float:
        if not (self.early or ends_stage):
            return -math.inf
        leeway = min(
            _FIRST_LEEWAY + (1 - _FIRST_LEEWAY) * boosting.steps / _STEPS_TO_FULL_LEEWAY, 1
        )
        # The fewer the training objects, the lower new objects score compared with them.
        leeway *= max(_PLENTY_OF_OBJECTS / boosting.task.objects, 1) ** self.leniency
        usual: int = math.floor(-self.rejection * leeway / TABLE_UNIT)
        positive_sums = boosting.positive_sums
        if np.count_nonzero(positive_sums >= usual) >= detection_rate * len(positive_sums):
            return usual
        return sum_reached_by(positive_sums, detection_rate)

    def fit(self, task: Task, effort: float) -> Cascade:
        return Cascade.of(self._stage(task, math.ceil(self.learners * effort), until_clean=False))

    def extend(self, task: Task, cascade: Cascade) -> Cascade:
        stage = self._stage(task, math.ceil(self.learners * _APPENDED_SHARE), until_clean=True)
        return Cascade.of([*cascade, *stage])

    def _stage(self, task: Task, count: int, until_clean: bool) -> list[WeakLearner]:
        stage: list[WeakLearner] = []
        with Boosting(task, self.balanced) as boosting:
            for index in task.progress.track(range(count), "Boosting", count):
                split = boosting.next_split()
                table = boosting.add(split)
                last = index + 1 == count or boosting.log_loss < -self.margin
                floor = self.floor(boosting, _DETECTION_RATE, last)
                stage.append(WeakLearner(split, table, floor, restart=not stage))
                if last or (until_clean and boosting.negative_sums.max() < floor):
                    break
        return stage
