"""Training one label: fit its views, validate them together, and calibrate their scores."""

import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.errors import DataError
from brfkit.model.calibration import Calibration
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.training.calibration.calibrate import calibrate
from brfkit.training.calibration.folds import folds_to_validate, in_two_folds
from brfkit.training.calibration.placing import placed
from brfkit.training.calibration.validation import Trial, pooled, try_out
from brfkit.training.geometry import Geometry, learnt_by
from brfkit.training.run import Run
from brfkit.training.sampling.mosaics import scenes_to_validate
from brfkit.training.sampling.scenes import Crop, Scene, count_objects, only_crops
from brfkit.training.views import TrainedView, fit_views

_LEAST_PLACINGS = 40
"""A few crops are each validated at several places, to make this many in all."""


@attrs.frozen(eq=False)
class TrainedLabel:
    """trials: the detections in each held-out scene. folds: the folds that were held out."""

    views: tuple[View, ...]
    calibration: Calibration
    summary: dict[str, Any]
    trials: list[Trial]
    folds: list[int]


def train_label(run: Run, label: str, geometries: Sequence[Geometry]) -> TrainedLabel:
    scenes = in_two_folds(run.scenes([label]))
    jobs = run.jobs(label, geometries, scenes)
    folds, can_spare_them = folds_to_validate(scenes)
    if can_spare_them:
        trained = fit_views(run, label, jobs, [s for s in scenes if s.fold not in folds])
        unseen_by = {fold: [own.view for own in trained] for fold in folds}
    else:
        trained = fit_views(run, label, jobs, scenes, folds)
        unseen_by = {
            fold: views
            for fold in folds
            if (views := [own.without[fold] for own in trained if fold in own.without])
        }
    if not unseen_by:
        raise DataError(f"Too few boxes of {label!r} suit a window. `brfkit inspect` shows them.")

    trials, backgrounds = [], [scene for scene in scenes if scene.is_empty]
    objects = count_objects([scene for scene in scenes if scene.fold in unseen_by])
    copies = math.ceil(_LEAST_PLACINGS / objects) if only_crops(scenes) else 1
    for fold, views in unseen_by.items():
        held_out = [scene for scene in scenes if scene.fold == fold]
        rng = run.stream.rng("mosaics", label, fold)
        crops = [scene for scene in held_out if isinstance(scene, Crop) and len(scene.objects)]
        whole = [scene for scene in held_out if not isinstance(scene, Crop)]
        tried = scenes_to_validate(whole, geometries[0], rng)
        tried += placed(crops * copies, backgrounds, jobs[0], rng)
        trials += try_out(Detector.of(views, run.scan), tried, jobs[0])
    calibration, figures = calibrate(pooled(trials), run.spec.validation)
    summary = _summary(trained, scenes, geometries)
    figures |= {"objects": objects, "folds": len(unseen_by)}
    summary |= {"mirrored": jobs[0].mirror, "validation": figures}
    final = tuple(own.view for own in trained)
    return TrainedLabel(final, calibration, summary, trials, list(unseen_by))


def _summary(
    trained: Sequence[TrainedView], scenes: Sequence[Scene], geometries: Sequence[Geometry]
) -> dict[str, Any]:
    views = [own.summary for own in trained]
    boxes = np.concatenate([scene.objects for scene in scenes])
    objects = [view["objects"] for view in views]
    return {
        "objects": len(boxes),
        "out_of_reach": int((~learnt_by(geometries, boxes).any(axis=0)).sum()),
        "objects_by_view": objects,
        "positives": sum(view["positives"] for view in views),
        "negatives": sum(view["negatives"] for view in views),
        "minings": [mining for view in views for mining in view["minings"]],
        "share_gated": float(np.average([view["share_gated"] for view in views], weights=objects)),
    }
