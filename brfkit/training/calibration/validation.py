"""Running a detector on labelled scenes, exactly as `detect` would, and judging what it finds."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Example
from brfkit.model.calibration import Calibration
from brfkit.runtime.detector import Detector, Findings
from brfkit.support.arrays import Array
from brfkit.support.boxes import best_similarity, iou
from brfkit.support.parallel import ordered_map
from brfkit.training.calibration.calibrate import HeldOut, figures_at
from brfkit.training.geometry import Geometry
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.scenes import Crop, Scene, count_objects, only_crops

_SAME_BOX = 0.999
"""At this IoU an object is one that a person labelled, and not one that training presumed."""


@attrs.frozen(eq=False)
class Trial:
    """All detections in one scene, and the outcome of each. The scene knows its fold."""

    scene: Scene
    found: Findings
    outcomes: Array


def try_out(detector: Detector, scenes: Sequence[Scene], job: Job) -> list[Trial]:
    """The trials of a detector of one class, on scenes from `scenes_to_validate`."""
    geometries = [Geometry(view.frame, view.min_size) for view in detector.views]

    def attempt(scene: Scene) -> Trial:
        min_size, max_size = scene.size_range(geometries)
        found = detector.find(scene.pyramid(), min_size, max_size, threads=1)
        return Trial(scene, found, scene.outcomes(found.boxes))

    trials = ordered_map(attempt, scenes, job.threads_for(scenes))
    return list(job.workers.track(trials, f"Validating {job.name}", len(scenes)))


def pooled(trials: Sequence[Trial]) -> HeldOut:
    scenes = [trial.scene for trial in trials]
    return HeldOut(
        np.concatenate([trial.found.raw_scores for trial in trials]),
        np.concatenate([trial.outcomes for trial in trials]),
        count_objects(scenes),
        sum(scene.background_megapixels for scene in scenes),
        only_crops(scenes),
    )


def known_figures(trials: Sequence[Trial], calibration: Calibration) -> dict[str, Any]:
    """As `figures_at`, from only what a person labelled, with each object counted once.

    A partly labelled image adds its labelled objects to the recall, and nothing to the rest.
    """
    found, objects, whole = 0, 0, []
    crops: list[Example | None] = []
    for trial in trials:
        scene, example = trial.scene, trial.scene.example
        labelled = np.arange(len(scene.objects))
        if example and example.partial and not example.is_crop:
            labelled = labelled[best_similarity(scene.objects, example.boxes, iou) > _SAME_BOX]
        else:
            whole.append(trial)
        reported = calibration.scores(trial.found.raw_scores) >= calibration.threshold
        found += int(np.isin(trial.outcomes[reported], labelled).sum())
        objects += len(labelled)
        crops += [example] * isinstance(scene, Crop)
    held_out = pooled(whole) if whole else HeldOut(np.empty(0), np.empty(0, int), 0, 0)
    return figures_at(held_out, calibration) | {
        "objects": objects - len(crops) + len(set(crops)),
        "recall": found / objects if objects else None,
    }
