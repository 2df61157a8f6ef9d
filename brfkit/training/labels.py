"""Training one label: fit its views, validate them together, and calibrate their scores."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.model.calibration import Calibration
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.training.calibration.calibrate import calibrate
from brfkit.training.calibration.folds import folds_to_validate, in_two_folds
from brfkit.training.calibration.placing import placed
from brfkit.training.calibration.validation import Trial, known_figures, pooled, try_out
from brfkit.training.few_labels.preparation import prepare
from brfkit.training.geometry import Geometry, learnt_by
from brfkit.training.run import Run
from brfkit.training.sampling.job import Job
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
    prepared = prepare(run, label, geometries)
    scenes, jobs = in_two_folds(prepared.scenes), prepared.jobs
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
    final = tuple(own.view for own in trained)

    if unseen_by:
        trials = _validate(run, jobs[0], scenes, unseen_by)
        calibration, _ = calibrate(pooled(trials), run.spec.validation)
        figures = known_figures(trials, calibration)
    else:
        # A lone object cannot be held out. It can place the threshold, but gives no figures.
        with_objects = {scene.fold for scene in scenes if len(scene.objects)}
        trials = _validate(run, jobs[0], scenes, dict.fromkeys(with_objects, final))
        calibration, figures = calibrate(
            attrs.evolve(pooled(trials), only_crops=True), run.spec.validation
        )
        figures = dict.fromkeys(figures) | {"objects": 0}
    summary = _summary(trained, run.scenes([label]), geometries) | prepared.summary
    summary |= {"mirrored": jobs[0].mirror, "validation": figures | {"folds": len(unseen_by)}}
    return TrainedLabel(final, calibration, summary, trials, list(unseen_by))


def _validate(
    run: Run, job: Job, scenes: Sequence[Scene], views: Mapping[int, Sequence[View]]
) -> list[Trial]:
    """The trials of each fold's scenes, with the views that are given for that fold."""
    trials, backgrounds = [], [scene for scene in scenes if scene.is_empty]
    objects = count_objects([scene for scene in scenes if scene.fold in views])
    copies = math.ceil(_LEAST_PLACINGS / objects) if only_crops(scenes) else 1
    for fold, own in views.items():
        held_out = [scene for scene in scenes if scene.fold == fold and scene.example]
        rng = run.stream.rng("mosaics", job.name, fold)
        crops = [scene for scene in held_out if isinstance(scene, Crop) and len(scene.objects)]
        whole = [scene for scene in held_out if not isinstance(scene, Crop)]
        tried = scenes_to_validate(whole, job.geometry, rng)
        tried += placed(crops * copies, backgrounds, job, rng)
        trials += try_out(Detector.of(own, run.scan), tried, job)
    return trials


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
