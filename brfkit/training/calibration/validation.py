"""Scores and the operating point, from images that boosting did not see."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.evaluation.curve import Curve
from brfkit.evaluation.matching import FALSE_ALARM, IGNORED, match
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import TABLE_UNIT
from brfkit.model.view import View
from brfkit.runtime.detector import Findings
from brfkit.support.arrays import Array, Floats, Mask, Rng
from brfkit.support.parallel import ordered_map
from brfkit.training.job import Job
from brfkit.training.sampling.mosaics import is_tile, mosaics
from brfkit.training.sampling.scenes import Scene
from brfkit.training.spec import Spec

_SCORE_RANGE = 12
"""Logits between a typical object and a bare survivor, beyond which a fit is thought too steep."""


@attrs.frozen(eq=False)
class Trial:
    """A view's detections in one scene: their totals, and outcomes from `match`."""

    scene: Scene
    totals: Floats
    outcomes: Array
    windows: int
    lookups: int


def try_out(
    views: Sequence[View], scenes: Sequence[Scene], job: Job, rng: Rng
) -> list[list[Trial]]:
    """Each view's trial in each scene. A crop is scanned at its size, and shows no false alarm."""
    whole = [scene for scene in scenes if not is_tile(scene, job.geometry)]
    whole = [scene for scene in whole if len(scene.objects) or not scene.is_crop]
    whole += mosaics(scenes, job.geometry, rng, crops=False)

    def attempt(scene: Scene) -> list[Trial]:
        size = job.geometry.shrinks(scene.objects[:1]).sum() * job.frame.window.box_side
        sizes = (0.85 * size, 1.2 * size) if scene.is_crop else (None, None)
        pyramid = scene.pyramid()
        found = [job.detector(view).find(pyramid, sizes[0], sizes[1], 1) for view in views]
        return [judge(scene, findings) for findings in found]

    def judge(scene: Scene, found: Findings) -> Trial:
        (outcomes,) = match(found.boxes, scene.objects, scene.ignored, [0.5])
        if scene.is_crop:
            outcomes[outcomes == FALSE_ALARM] = IGNORED
        return Trial(scene, found.raw_scores, outcomes, found.windows, found.lookups)

    attempts = ordered_map(attempt, whole, job.threads_for(whole))
    by_scene = list(job.progress.track(attempts, f"Validating {job.label}", len(whole)))
    return [[trials[index] for trials in by_scene] for index in range(len(views))]


def curve_of(trials: Sequence[Trial], calibration: Calibration | None = None) -> Curve:
    """The curve over totals or, with a calibration, over scores."""
    totals = np.concatenate([trial.totals for trial in trials])
    return Curve.of(
        calibration.scores(totals) if calibration else totals,
        np.concatenate([trial.outcomes for trial in trials]),
        sum(len(trial.scene.objects) for trial in trials),
    )


def calibrate(trials: Sequence[Trial], spec: Spec) -> tuple[Calibration, dict[str, Any]]:
    """The calibration, and the figures at its operating point.

    A score estimates the chance that a detection is right. For such scores F1 is highest at a
    threshold of half the best F1, which is steadier than the peak of a few images' curve. Crops
    say nothing of how common objects are, so with them false alarms bound the threshold too, and
    precision is not given.
    """
    curve = curve_of(trials)
    megapixels = sum(trial.scene.megapixels for trial in trials if not trial.scene.is_crop)
    only_crops = all(trial.scene.is_crop for trial in trials if len(trial.scene.objects))
    calibration = Calibration(*_fit_logistic(curve.scores, curve.correct))
    threshold = max(curve.best_f1() / 2, 0.05)
    if curve.correct.any():
        # A few muddled detections give a flat fit, on which no score might reach that.
        threshold = min(
            threshold, float(np.median(calibration.scores(curve.scores[curve.correct])))
        )
    false_alarms = curve.scores[~curve.correct]
    allowed = int(spec.validation.false_alarms * megapixels)
    if only_crops and allowed < len(false_alarms):
        threshold = max(threshold, float(calibration.scores(false_alarms[allowed] + 0.5)))
    right, wrong = curve_of(trials, calibration).counts_at(threshold)
    return attrs.evolve(calibration, threshold=threshold), {
        "objects": curve.objects,
        "recall": right / curve.objects,
        "precision": None if only_crops or not right + wrong else right / (right + wrong),
        "ap": None if only_crops else curve.average_precision(),
        "false_alarms_per_megapixel": wrong / megapixels if megapixels else None,
    }


def _fit_logistic(totals: Floats, correct: Mask) -> tuple[float, float]:
    """Slope and offset by Platt's method, whose softened targets keep the slope finite."""
    if not correct.any():
        return TABLE_UNIT, -TABLE_UNIT * float(totals.max(initial=0)) - 3
    # Whatever was seen, a window that barely survives is a false alarm.
    typical = float(np.median(totals[correct]))
    bare = min(float(totals.min()), 0.0) - 1
    totals, correct = np.append(totals, [bare] * 3), np.append(correct, [False] * 3)
    right, wrong = correct.sum(), (~correct).sum()
    targets = np.where(correct, (right + 1) / (right + 2), 1 / (wrong + 2))
    span = typical - bare
    design = np.column_stack([(totals - bare) / span - 0.5, np.ones(len(totals))])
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
