"""Scores and the operating point, from images that boosting did not see."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.arrays import Array, Floats, Mask, Rng
from brfkit.cascade import TABLE_UNIT
from brfkit.evaluation.curve import Curve
from brfkit.evaluation.matching import FALSE_ALARM, match
from brfkit.parallel import ordered_map
from brfkit.progress import Progress
from brfkit.runtime.detector import objects_among
from brfkit.runtime.head import Calibration, Head
from brfkit.runtime.search import search
from brfkit.spec import Spec
from brfkit.training.mosaics import is_tile, mosaics
from brfkit.training.scenes import Scene
from brfkit.training.window_choice import Geometry

_SCORE_RANGE = 12
"""Logits between a typical object and a bare survivor, beyond which a fit is thought too steep."""


@attrs.frozen(eq=False)
class Trial:
    """A head's detections on one held-out scene: their totals, and outcomes from `match`."""

    totals: Floats
    outcomes: Array
    objects: int
    megapixels: float
    is_crop: bool


def try_out(
    head: Head,
    scenes: Sequence[Scene],
    geometry: Geometry,
    spec: Spec,
    rng: Rng,
    threads: int,
    progress: Progress,
) -> list[Trial]:
    levels = spec.scan.levels_per_octave
    scenes = [s for s in scenes if not is_tile(s, geometry)] + mosaics(scenes, geometry, rng, False)

    def attempt(scene: Scene) -> Trial:
        sizes = (0.85 * min(scene.size), 1.2 * min(scene.size)) if scene.is_crop else ()
        if scene.is_crop and not len(scene.objects):
            return Trial(np.empty(0), np.empty(0, int), 0, 0, True)
        (hits,) = search(scene.pyramid(), [head], levels, *sizes)
        boxes, totals = objects_among(hits, head, spec.scan)
        (outcomes,) = match(boxes, scene.objects, scene.ignored, [0.5])
        if scene.is_crop:
            found = outcomes != FALSE_ALARM
            return Trial(totals[found], outcomes[found], len(scene.objects), 0, True)
        return Trial(totals, outcomes, len(scene.objects), scene.megapixels, False)

    return list(progress.track(ordered_map(attempt, scenes, threads), "Validating", len(scenes)))


def calibrate(trials: Sequence[Trial], spec: Spec) -> tuple[Calibration, dict[str, Any]]:
    """The calibration, and the figures at its operating point.

    A score estimates the chance that a detection is right. For such scores F1 is highest at a
    threshold of half the best F1, which is steadier than the peak of a few images' curve. Crops
    say nothing of how common objects are, so with them false alarms bound the threshold too, and
    precision is not given.
    """
    curve = Curve.of(
        np.concatenate([trial.totals for trial in trials]),
        np.concatenate([trial.outcomes for trial in trials]),
        sum(trial.objects for trial in trials),
    )
    megapixels = sum(trial.megapixels for trial in trials)
    only_crops = all(trial.is_crop for trial in trials if trial.objects)
    calibration = Calibration(*_fit_logistic(curve.scores, curve.correct))
    threshold = max(curve.best_f1() / 2, 0.05)
    false_alarms = curve.scores[~curve.correct]
    allowed = int(spec.validation.false_alarms * megapixels)
    if only_crops and allowed < len(false_alarms):
        threshold = max(threshold, float(calibration.scores(false_alarms[allowed] + 0.5)))
    right, wrong = attrs.evolve(curve, scores=calibration.scores(curve.scores)).counts_at(threshold)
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
