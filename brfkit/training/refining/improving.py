"""Refining a detector whose classes share their views and their calibration."""

from collections.abc import Sequence
from itertools import compress

import attrs
import numpy as np

from brfkit.evaluation.matching import FALSE_ALARM
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Floats, Mask
from brfkit.training.calibration.placing import placed
from brfkit.training.calibration.validation import Trial, pooled, try_out
from brfkit.training.geometry import Geometry
from brfkit.training.job import Job
from brfkit.training.refining.cascades import can_show_alarms, improved_views
from brfkit.training.refining.copies import distorted_copies
from brfkit.training.refining.counting import is_known_background
from brfkit.training.refining.proposals import proposing_views
from brfkit.training.refining.recalibration import carry_over, no_more_alarms
from brfkit.training.refining.verifying import refitted
from brfkit.training.run import Run
from brfkit.training.sampling.mosaics import scenes_to_validate
from brfkit.training.sampling.scenes import Crop, Scene, count_objects
from brfkit.training.verifying.verified import PROPOSING_EFFORT

_NEAR = 0.5
"""A false alarm is worth learning from if its score is this share of the threshold or more."""


def improve(
    run: Run, old: Detector, names: Sequence[str], is_new: Mask, always: bool
) -> Detector | None:
    """The refined detector, or None if the new images hold neither an object nor a false alarm.

    old: of one class, or with a verifier. names: what the data calls its labels.
    always: refine it even then.
    """
    scenes, was = run.scenes(names), old.calibrations[0]
    geometries = [Geometry(view.frame, view.min_size) for view in old.views]
    jobs = run.jobs("candidates" if old.verification else old.labels[0], geometries, scenes)
    job, rng = jobs[0], run.stream.rng("mosaics")
    new_scenes = list(compress(scenes, is_new))
    backgrounds = list(filter(can_show_alarms, new_scenes))
    tried = scenes_to_validate(backgrounds, job.geometry, rng)
    tried += [
        scene for scene in backgrounds if not scene.background_megapixels + len(scene.objects)
    ]
    before = try_out(old, tried, job)
    alarms = [_false_alarms(trial, _NEAR * was.threshold) for trial in before]
    if not (always or count_objects(new_scenes) or any(map(len, alarms))):
        return None

    if old.verification is None:
        views = improved_views(run, old.views, jobs, scenes, is_new, was.raw_threshold)
        new = attrs.evolve(old, views=views)
    else:
        jobs = [attrs.evolve(own, effort=PROPOSING_EFFORT) for own in jobs]
        new = attrs.evolve(old, views=proposing_views(run, old, jobs, scenes, is_new))
        numbers = {scene: number for number, scene in enumerate(scenes)}
        by_image = {
            numbers[scene]: boxes
            for scene, boxes in zip(tried, alarms, strict=True)
            if len(boxes) and scene in numbers
        }
        new = attrs.evolve(new, verification=refitted(run, new, by_image))

    # What only the new detector has learnt would flatter it.
    familiar = list(compress(scenes, ~is_new))
    copies = _copies(familiar if count_objects(familiar) else scenes, job, run)
    calibration = carry_over(was, try_out(old, copies, job), try_out(new, copies, job))
    if tried:
        after = try_out(new, tried, job)
        calibration = no_more_alarms(calibration, pooled(after), was, pooled(before))
    return attrs.evolve(new, calibrations=(calibration,) * len(old.labels))


def _false_alarms(trial: Trial, least_score: float) -> Floats:
    found, example = trial.found, trial.scene.example
    boxes = found.boxes[(trial.outcomes == FALSE_ALARM) & (found.scores >= least_score)]
    return np.asarray(boxes[is_known_background(example, boxes)] if example else boxes)


def _copies(scenes: Sequence[Scene], job: Job, run: Run) -> list[Scene]:
    """Distorted copies of the scenes, with crops set in backgrounds and small negatives tiled."""
    rng = run.stream.rng("copies", job.name)
    crops = [scene for scene in scenes if isinstance(scene, Crop) and len(scene.objects)]
    whole = [scene for scene in scenes if not isinstance(scene, Crop)]
    telling = scenes_to_validate(whole, job.geometry, rng)
    telling += placed(crops, [scene for scene in whole if scene.is_empty], job, rng)
    return distorted_copies(telling, job, rng)
