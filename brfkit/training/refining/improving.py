"""Refining a detector whose classes share their views and their calibration."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal

import attrs
import numpy as np

from brfkit.evaluation.matching import FALSE_ALARM
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Floats, Mask
from brfkit.training.calibration.validation import Trial, pooled, try_out
from brfkit.training.few_labels.preparation import prepare
from brfkit.training.geometry import Geometry
from brfkit.training.refining.cascades import can_show_alarms, improved_views
from brfkit.training.refining.copies import distorted_copies
from brfkit.training.refining.proposals import proposing_views
from brfkit.training.refining.recalibration import carry_over, no_more_alarms
from brfkit.training.refining.verifying import refitted
from brfkit.training.run import Run
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.mosaics import scenes_to_validate
from brfkit.training.sampling.scenes import Scene, count_objects
from brfkit.training.spec import load_spec
from brfkit.training.verified import PROPOSING_EFFORT

Result = Literal["refined", "gentler", "unchanged"]
"""By the strategy that was asked for, by its `fallback` instead, or not at all."""

_NEAR = 0.5
"""A false alarm is worth learning from if its score is this share of the threshold or more."""
_TOLERATED_LOSS = 0.01
"""A strategy that loses more AP than this on distorted copies gives way to its fallback."""


def improve(
    run: Run, old: Detector, names: Sequence[str], is_new: Mask, is_forced: bool
) -> tuple[Detector, Result]:
    """old: of one class, or with a verifier. names: what the data calls its labels.

    is_forced: use the spec's bootstrap, whether or not the new images call for it.
    """
    # A verifier's classes differ only in their thresholds, so they are judged together.
    typical = float(np.median(list(old.thresholds.values())))
    scenes, was = run.scenes(names), attrs.evolve(old.calibrations[0], threshold=typical)
    geometries = [Geometry(view.frame, view.min_size) for view in old.views]
    jobs = run.jobs("candidates" if old.verification else names[0], geometries, scenes)
    job, new_scenes = jobs[0], list(compress(scenes, is_new))
    only_negatives = not (is_forced or count_objects(new_scenes))
    shown = _try_new_scenes(run, old, new_scenes, job)
    alarms = {trial.scene: _false_alarms(trial, _NEAR * was.threshold) for trial in shown}
    if only_negatives and not any(map(len, alarms.values())):
        return old, "unchanged"

    if old.verification:
        jobs = [attrs.evolve(own, effort=PROPOSING_EFFORT) for own in jobs]
        new = attrs.evolve(old, views=proposing_views(run, old, jobs, scenes, new_scenes))
        by_image = {i: alarms[own] for i, own in enumerate(scenes) if len(alarms.get(own, ()))}
        new = attrs.evolve(new, verification=refitted(run, new, by_image))
    else:
        prepared = prepare(run, names[0], geometries)
        scenes, jobs = prepared.scenes, prepared.jobs
        new = _bootstrapped(run, old, jobs, scenes, new_scenes)

    # The two are compared on the original images, since only the new one has learnt the others.
    familiar = list(compress(scenes, ~is_new))
    rng = run.stream.rng("copies", job.name)
    copies = distorted_copies(familiar if count_objects(familiar) else scenes, job, rng)
    before, after = try_out(old, copies, job), try_out(new, copies, job)
    result: Result = "refined"
    fallback = run.spec.bootstrap.fallback if only_negatives and not old.verification else None
    if fallback and _loss(before, after) > _TOLERATED_LOSS:
        gentle = load_spec(overrides={"bootstrap.name": fallback}).bootstrap
        if gentle != run.spec.bootstrap:
            gently = attrs.evolve(run, spec=attrs.evolve(run.spec, bootstrap=gentle))
            new, result = _bootstrapped(gently, old, jobs, scenes, new_scenes), "gentler"
            after = try_out(new, copies, job)

    calibration = carry_over(was, before, after, only_negatives)
    if shown:
        again = try_out(new, [trial.scene for trial in shown], job)
        calibration = no_more_alarms(calibration, pooled(again), was, pooled(shown))
    raised = calibration.threshold - typical
    calibrations = tuple(
        attrs.evolve(calibration, threshold=min(own + raised, 1.0))
        for own in old.thresholds.values()
    )
    return attrs.evolve(new, calibrations=calibrations), result


def _bootstrapped(
    run: Run,
    old: Detector,
    jobs: Sequence[Job],
    scenes: Sequence[Scene],
    new_scenes: Sequence[Scene],
) -> Detector:
    raw_threshold = old.calibrations[0].raw_threshold
    views = improved_views(run, old.views, jobs, scenes, new_scenes, raw_threshold)
    return attrs.evolve(old, views=views)


def _try_new_scenes(run: Run, old: Detector, scenes: Sequence[Scene], job: Job) -> list[Trial]:
    """Detect in those scenes that can show a false alarm. Small negatives are tiled together."""
    whole = [scene for scene in scenes if scene.background_megapixels]
    partly_known = [s for s in scenes if can_show_alarms(s) and not s.background_megapixels]
    tried = scenes_to_validate(whole, job.geometry, run.stream.rng("mosaics"))
    return try_out(old, tried + partly_known, job)


def _false_alarms(trial: Trial, least_score: float) -> Floats:
    is_alarm: Mask = (trial.outcomes == FALSE_ALARM) & (trial.found.scores >= least_score)
    return trial.found.boxes[is_alarm]


def _loss(before: Sequence[Trial], after: Sequence[Trial]) -> float:
    old, new = (pooled(trials).curve().average_precision() for trials in (before, after))
    return old - new
