"""Training the cascade and the box regression of each view of a class."""

import copy
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import attrs

from brfkit.errors import DataError
from brfkit.model.box_regression import BoxRegression
from brfkit.model.cascade import Cascade
from brfkit.model.view import View
from brfkit.support.arrays import Rng
from brfkit.training.bootstrapping.contract import Bootstrap
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.box_fitting import fit_boxes
from brfkit.training.geometry import Geometry
from brfkit.training.run import Run
from brfkit.training.sampling.job import Job, expected_megabytes
from brfkit.training.sampling.mining import Mined
from brfkit.training.sampling.positives import cut_positives, cut_rejected
from brfkit.training.sampling.scenes import Scene, count_objects, only_crops, scenes_by_view
from brfkit.training.streams import Stream


@attrs.frozen(eq=False)
class TrainedView:
    """without: for each fold, the view fitted without it, unless that leaves it no objects."""

    view: View
    without: dict[int, View]
    summary: dict[str, Any]


def train_views(
    run: Run, labels: Sequence[str], geometries: Sequence[Geometry], leave_out: int | None = None
) -> list[TrainedView]:
    """Views with no label, for these labels as one class. They never see the fold `leave_out`."""
    scenes = [scene for scene in run.scenes(labels) if scene.fold != leave_out]
    return fit_views(run, None, run.jobs(", ".join(labels), geometries, scenes), scenes)


def fit_views(
    run: Run,
    label: str | None,
    jobs: Sequence[Job],
    scenes: Sequence[Scene],
    folds: Sequence[int] = (),
) -> list[TrainedView]:
    """Each view that has objects in the scenes, fitted to them all and without each of `folds`."""
    name, geometries = jobs[0].name, [job.geometry for job in jobs]
    stream = run.stream.child("class", name)
    fits = [
        partial(_fit_view, label, job, run.spec.bootstrap, seen, folds, stream.child(index))
        for index, (job, seen) in enumerate(
            zip(jobs, scenes_by_view(scenes, geometries), strict=True)
        )
        if count_objects(seen)
    ]
    if not fits:
        raise DataError(f"No box of {name!r} suits its window. `brfkit inspect` shows them.")
    return run.workers.run(fits, expected_megabytes(geometries, run.spec))


def _fit_view(
    label: str | None,
    job: Job,
    bootstrap: Bootstrap,
    scenes: Sequence[Scene],
    folds: Sequence[int],
    stream: Stream,
) -> TrainedView:
    positives = cut_positives(scenes, job, stream.rng("positives"))
    folds = [fold for fold in folds if (positives.samples.folds != fold).any()]
    trainer = Trainer(job, scenes, positives.samples, stream.rng("fit"))

    def fit_cascades() -> list[Cascade]:
        trainer.draw_negatives()
        trainer.keep(Mined.of_negatives(cut_rejected(scenes, job, stream.rng("rejected"))))
        fits: list[Callable[[], Cascade]] = [bootstrap.begin(trainer)]
        # A copy, because the rest of training may store more samples while the folds read them.
        begun = copy.copy(trainer)
        fits += [partial(_refit, bootstrap, begun, own, stream.rng("fold", own)) for own in folds]
        return job.workers.run(fits, expected_megabytes([job.geometry], job.spec))

    def fit_regressions() -> list[BoxRegression] | list[None]:
        if job.spec.window.regression and not only_crops(scenes):
            return fit_boxes(positives, job.frame, folds, stream.rng("boxes"))
        return [None] * (1 + len(folds))

    steps: list[Callable[[], Any]] = [fit_cascades, fit_regressions]
    views = [
        View(label, job.frame, cascade, job.geometry.min_size, regression)
        for cascade, regression in zip(*job.workers.run(steps, 0), strict=True)
    ]
    summary = {
        "objects": count_objects(scenes),
        "positives": len(trainer.positives),
        "negatives": len(trainer.negatives),
        "minings": trainer.minings,
        "share_gated": positives.share_gated,
    }
    return TrainedView(views[0], dict(zip(folds, views[1:], strict=True)), summary)


def _refit(bootstrap: Bootstrap, begun: Trainer, fold: int, rng: Rng) -> Cascade:
    """What is left of training after `bootstrap.begin`, without one fold."""
    rest = begun.without(fold, rng)
    if not len(rest.negatives):
        rest.draw_negatives()
    return rest.fit() if bootstrap.ends_with_fit else bootstrap.train(rest)
