"""What a quick first model finds beside the labelled objects, and how like them it looks."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.scan_settings import ScanSettings
from brfkit.model.view import View
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Array, Floats
from brfkit.support.parallel import ordered_map
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.box_fitting import fit_boxes
from brfkit.training.few_labels.resemblance import Appearances, Yardstick
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.mining import Mined
from brfkit.training.sampling.positives import cut_positives, cut_rejected
from brfkit.training.sampling.scenes import PartialScene, Scene, count_objects, scenes_by_view
from brfkit.training.streams import Stream

_EFFORT, _POSITIVES, _NEGATIVES = 0.04, 1000, 2000
"""A larger cascade would learn the few objects by heart, and reject the unlabelled ones."""
_CANDIDATES, _CANDIDATES_PER_OBJECT = 400, 3
"""A scene gives at most this many, and this many more for each of its labelled objects, which
bounds the time that their resemblances take."""


@attrs.frozen(eq=False)
class QuickModel:
    """views: one for each job that has objects. typical: the median raw score of its positives."""

    views: dict[int, View]
    typical: float

    @classmethod
    def fit(
        cls,
        jobs: Sequence[Job],
        scenes: Sequence[Scene],
        stream: Stream,
        earlier: QuickModel | None = None,
    ) -> QuickModel:
        """Fit small cascades. Their negatives are random windows, of which very few are objects.

        earlier: a model whose mistakes are negatives too, where the labels show that they are
        mistakes. The boxes are then fitted as well.
        """
        views, typical = {}, []
        by_view = scenes_by_view(scenes, [job.geometry for job in jobs])
        for index, (job, seen) in enumerate(zip(jobs, by_view, strict=True)):
            if not count_objects(seen):
                continue
            job = job.with_samples(positives=_POSITIVES, negatives=_NEGATIVES)
            rng = stream.rng(index)
            positives = cut_positives(seen, job, rng, 2 * _POSITIVES)
            anywhere = [s.presuming() if isinstance(s, PartialScene) else s for s in seen]
            trainer = Trainer(job, anywhere, positives.samples, rng)
            trainer.draw_negatives()
            trainer.keep(Mined.of_negatives(cut_rejected(seen, job, rng)))
            if earlier and index in earlier.views:
                miner = Trainer(job, seen, positives.samples, rng)
                trainer.keep(miner.mine(earlier.views[index].cascade))
            cascade = trainer.fit(_EFFORT)
            regression = fit_boxes(positives, job.frame, (), rng)[0] if earlier else None
            views[index] = View(job.name, job.frame, cascade, job.geometry.min_size, regression)
            typical.append(np.median(positives.samples.totals(cascade)))
        return cls(views, max(float(np.mean(typical)), 1))


@attrs.frozen(eq=False)
class Candidates:
    """Detections that no label accounts for.

    owners: (n,) the index of each one's scene. boxes: (n, 4).
    scores: (n,) raw scores as shares of a typical positive's. resemblances: (n,), as `Yardstick`'s.
    """

    owners: Array
    boxes: Floats
    scores: Floats
    resemblances: Floats

    @classmethod
    def find(
        cls,
        model: QuickModel,
        scenes: Sequence[Scene],
        yardstick: Yardstick,
        scan: ScanSettings,
        job: Job,
    ) -> Candidates:
        detector = Detector.of(model.views.values(), scan)

        def visit(index: int) -> tuple[Array, Floats, Floats, Floats]:
            scene, pyramid = scenes[index], scenes[index].pyramid()
            found = detector.find(pyramid, threads=1)
            most = _CANDIDATES + _CANDIDATES_PER_OBJECT * len(scene.objects)
            new = np.flatnonzero(scene.are_unaccounted(found.boxes))[:most]
            boxes, scores = found.boxes[new], found.raw_scores[new] / model.typical
            resemblances = yardstick.of(Appearances.of(pyramid, boxes))
            return np.full(len(new), index), boxes, scores, resemblances

        visits = ordered_map(visit, range(len(scenes)), job.workers.available)
        found = job.workers.track(visits, f"Seeking unlabelled {job.name}", len(scenes))
        return cls(*map(np.concatenate, zip(*found, strict=True)))
