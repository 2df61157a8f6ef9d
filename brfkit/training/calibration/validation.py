"""Running a detector on labelled scenes, exactly as `detect` would, and judging what it finds."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.runtime.detector import Detector, Findings
from brfkit.support.arrays import Array
from brfkit.support.parallel import ordered_map
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.geometry import Geometry
from brfkit.training.job import Job
from brfkit.training.sampling.scenes import Scene, count_objects, only_crops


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
