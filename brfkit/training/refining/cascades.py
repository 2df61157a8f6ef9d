"""Letting a bootstrap improve the cascades of some views."""

from collections.abc import Sequence
from functools import partial

import attrs

from brfkit.errors import DataError
from brfkit.model.view import View
from brfkit.support.arrays import Rng
from brfkit.training.boosting.samples import Samples
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.run import Run
from brfkit.training.sampling.job import Job, expected_megabytes
from brfkit.training.sampling.mining import Mined
from brfkit.training.sampling.positives import cut_positives, cut_rejected
from brfkit.training.sampling.scenes import Scene, count_objects, scenes_by_view


class RefiningTrainer(Trainer):
    """It knows the detector's operating point, and looks for mistakes in the new images."""

    def __init__(
        self,
        job: Job,
        scenes: Sequence[Scene],
        positives: Samples,
        rng: Rng,
        new_scenes: Sequence[Scene],
        raw_threshold: float,
    ) -> None:
        super().__init__(job, scenes, positives, rng)
        self._new_scenes, self.cut = new_scenes, raw_threshold

    def _scenes_to_correct(self) -> Sequence[Scene]:
        return self._new_scenes or self._scenes


def improved_views(
    run: Run,
    views: Sequence[View],
    jobs: Sequence[Job],
    scenes: Sequence[Scene],
    new_scenes: Sequence[Scene],
    raw_threshold: float,
) -> tuple[View, ...]:
    """The views of one class, with a job for each, after the spec's bootstrap."""
    name, geometries = jobs[0].name, [job.geometry for job in jobs]
    by_view = scenes_by_view(scenes, geometries)
    new_by_view = scenes_by_view(list(filter(can_show_alarms, new_scenes)), geometries)
    if not any(map(count_objects, by_view)):
        raise DataError(f"No box of {name!r} suits its window. `brfkit inspect` shows them.")

    def improve(index: int) -> View:
        view, job, seen = views[index], jobs[index], by_view[index]
        if not count_objects(seen):
            return view  # With no positives, a bootstrap could only make it reject everything.
        stream = run.stream.child(name).child(index)
        positives = cut_positives(seen, job, stream.rng("positives")).samples
        trainer = RefiningTrainer(
            job, seen, positives, stream.rng("fit"), new_by_view[index], raw_threshold
        )
        trainer.draw_negatives()
        trainer.keep(Mined.of_negatives(cut_rejected(seen, job, stream.rng("rejected"))))
        return attrs.evolve(view, cascade=run.spec.bootstrap.improve(trainer, view.cascade))

    tasks = [partial(improve, index) for index in range(len(views))]
    return tuple(run.workers.run(tasks, expected_megabytes(geometries, run.spec)))


def can_show_alarms(scene: Scene) -> bool:
    return bool(scene.background_megapixels or len(scene.rejected))
