"""Scores and the operating point, from detections in images that training did not see."""

from typing import Any

import attrs
import numpy as np

from brfkit.evaluation.curve import Curve
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import TABLE_UNIT
from brfkit.support.arrays import Array, Floats, Mask
from brfkit.training.settings import ValidationSettings

_SCORE_RANGE = 12
"""The standard deviation of a prior on the slope, in logits between a typical object and a window
that barely survives. It keeps a few well-separated detections from giving a step."""
_LEAST_THRESHOLD = 0.05
"""Even a poor model does not report detections that are almost certainly wrong."""


@attrs.frozen(eq=False)
class HeldOut:
    """One class's detections in held-out images, in any order.

    raw_scores: (n,). outcomes: (n,), from `match`.
    objects: how many the user labelled in those images, whether training could use them or not.
    megapixels: the area in which false alarms could occur.
    only_crops: whether all the objects were crops, which say nothing of how common objects are.
    """

    raw_scores: Floats
    outcomes: Array
    objects: int
    megapixels: float
    only_crops: bool = False

    def curve(self, calibration: Calibration | None = None) -> Curve:
        """The curve over raw scores or, with a calibration, over scores."""
        scores = calibration.scores(self.raw_scores) if calibration else self.raw_scores
        return Curve.of(scores, self.outcomes, self.objects)


def calibrate(
    held_out: HeldOut, settings: ValidationSettings
) -> tuple[Calibration, dict[str, Any]]:
    """The calibration, and the figures at its operating point.

    A score estimates the chance that a detection is right. For such scores F1 is highest at a
    threshold of half the best F1, which is steadier than the peak of a few images' curve. With
    only crops, false alarms bound the threshold too, and precision is not given.
    """
    curve, megapixels, only_crops = held_out.curve(), held_out.megapixels, held_out.only_crops
    calibration = Calibration(*_fit_logistic(curve.scores, curve.correct))
    threshold = max(curve.best_f1() / 2, _LEAST_THRESHOLD)
    if curve.correct.any():
        # A few badly ranked detections give a flat fit, on which no score might reach that.
        typical = np.median(calibration.scores(curve.scores[curve.correct]))
        threshold = min(threshold, float(typical))
    false_alarms = curve.scores[~curve.correct]
    allowed = int(settings.false_alarms * megapixels)
    if only_crops and allowed < len(false_alarms):
        gaps = curve.scores - false_alarms[allowed]
        just_above = false_alarms[allowed] + gaps[gaps > 0].min(initial=1) / 2
        threshold = max(threshold, float(calibration.scores(just_above)))
    calibration = attrs.evolve(calibration, threshold=threshold)
    return calibration, figures_at(held_out, calibration)


def figures_at(held_out: HeldOut, calibration: Calibration) -> dict[str, Any]:
    """At the calibration's threshold. A figure that these images cannot give is None."""
    curve, megapixels, only_crops = held_out.curve(), held_out.megapixels, held_out.only_crops
    right, wrong = held_out.curve(calibration).counts_at(calibration.threshold)
    return {
        "objects": curve.objects,
        "recall": right / curve.objects if curve.objects else None,
        "precision": None if only_crops or not right + wrong else right / (right + wrong),
        "ap": None if only_crops or not curve.objects else curve.average_precision(),
        "false_alarms_per_megapixel": wrong / megapixels if megapixels else None,
    }


def _fit_logistic(raw_scores: Floats, correct: Mask) -> tuple[float, float]:
    """Slope and offset by Platt's method, whose softened targets keep the slope finite."""
    if not correct.any():
        return TABLE_UNIT, -TABLE_UNIT * float(raw_scores.max(initial=0)) - 3
    # Three made-up false alarms at the lowest score anchor the fit, even if no real one was seen.
    typical = float(np.median(raw_scores[correct]))
    bare = min(float(raw_scores.min()), 0.0) - 1
    raw_scores, correct = np.append(raw_scores, [bare] * 3), np.append(correct, [False] * 3)
    right, wrong = correct.sum(), (~correct).sum()
    targets = np.where(correct, (right + 1) / (right + 2), 1 / (wrong + 2))
    span = typical - bare
    design = np.column_stack([(raw_scores - bare) / span - 0.5, np.ones(len(raw_scores))])
    prior = np.diag([1 / _SCORE_RANGE**2, 1e-3])
    parameters = np.zeros(2)
    for _ in range(100):
        chances = 1 / (1 + np.exp(-np.clip(design @ parameters, -50, 50)))
        gradient = design.T @ (chances - targets) + prior @ parameters
        curvature = design.T * (chances * (1 - chances)) @ design + prior
        step = np.linalg.solve(curvature, gradient)
        parameters -= step / max(1, np.abs(step).max() / 2)
    slope = max(float(parameters[0]), 1.0) / span
    return slope, float(parameters[1]) - slope * (bare + span / 2)
