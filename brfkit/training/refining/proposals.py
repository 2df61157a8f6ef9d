"""Refining the cascade in front of a verifier, whose only duty is to propose every object."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.runtime.outcomes import boxes_of
from brfkit.runtime.pipeline import SEARCH
from brfkit.support.arrays import Array, Mask
from brfkit.support.boxes import best_similarity, iou
from brfkit.support.parallel import ordered_map
from brfkit.training.refining.cascades import improved_views
from brfkit.training.refining.copies import distorted_copies
from brfkit.training.run import Run
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.scenes import Scene
from brfkit.training.verifying.rejection import ending_at

_TOLERATED_SHARE = 0.02
"""A cascade misses about this share even of objects like those that it has learnt."""


def proposing_views(
    run: Run,
    old: Detector,
    jobs: Sequence[Job],
    scenes: Sequence[Scene],
    new_scenes: Sequence[Scene],
) -> tuple[View, ...]:
    """The bootstrap's views if they propose more of the objects, and otherwise the old ones.

    False alarms are left to the verifier, so the bootstrap is not run unless new objects lack a
    candidate. Its views pass on no more candidates than the old ones did.
    """

    def search(views: Sequence[View], among: Sequence[Scene]) -> list[Array]:
        searcher = Detector.of([attrs.evolve(view, label="") for view in views], old.scan)
        results = ordered_map(
            lambda own: searcher.run_steps(own.pyramid(), SEARCH + 1, threads=1).candidates.copy(),
            among,
            run.workers.available,
        )
        return list(run.workers.track(results, "Finding candidates", len(among)))

    labelled = [scene for scene in new_scenes if len(scene.objects)]
    proposed = _proposed(labelled, search(old.views, labelled))
    if not labelled or proposed.mean() >= 1 - _TOLERATED_SHARE:
        return old.views
    views = improved_views(run, old.views, jobs, scenes, new_scenes, 0.0)
    with_objects = [scene for scene in scenes if len(scene.objects)]
    copies = distorted_copies(with_objects, jobs[0], run.stream.rng("proposals"))
    before, after = search(old.views, copies), search(views, copies)
    scores, allowed = np.concatenate([own["score"] for own in after]), sum(map(len, before))
    if len(scores) > allowed:
        least = float(np.sort(scores)[-allowed - 1])
        views = tuple(attrs.evolve(own, cascade=ending_at(own.cascade, least)) for own in views)
        after = search(views, copies)
    keeps_them = _proposed(copies, after).sum() >= _proposed(copies, before).sum()
    gains = _proposed(labelled, search(views, labelled)).sum() > proposed.sum()
    return views if keeps_them and gains else old.views


def _proposed(scenes: Sequence[Scene], candidates: Sequence[Array]) -> Mask:
    """For each object, whether it has a candidate."""
    overlaps = [
        best_similarity(scene.objects, boxes_of(own), iou)
        for scene, own in zip(scenes, candidates, strict=True)
    ]
    return np.concatenate([[], *overlaps]) >= 0.5
