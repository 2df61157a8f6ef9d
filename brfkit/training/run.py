"""What all the classes of one training share."""

from collections.abc import Mapping, Sequence

import attrs

from brfkit.datasets.dataset import Example
from brfkit.model.scan_settings import ScanSettings
from brfkit.support.parallel import thread_count
from brfkit.support.progress import Progress
from brfkit.training.calibration.folds import assign_folds, count_folds, runs_of_neighbours
from brfkit.training.calibration.near_duplicates import near_duplicates
from brfkit.training.geometry import Geometry
from brfkit.training.overlap_choice import choose_scan
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.scenes import Scene
from brfkit.training.sampling.symmetry import is_one_handed
from brfkit.training.spec import Spec
from brfkit.training.streams import Stream
from brfkit.training.workers import Workers

_SAMPLE_STORES = 2
"""Fits that run beside the first may hold this many times `samples.megabytes` between them."""


@attrs.frozen(eq=False)
class Run:
    """scan: the settings that the model will store. folds: the fold of each image, if any.

    copies: for each image that has near-duplicates, the size of their group.
    """

    spec: Spec
    scan: ScanSettings
    store: ImageStore
    folds: Sequence[int]
    stream: Stream
    workers: Workers
    copies: Mapping[Example, int] = attrs.field(factory=dict)
    _latest_scenes: dict[tuple[str, ...], list[Scene]] = attrs.field(init=False, factory=dict)

    @classmethod
    def start(
        cls, spec: Spec, store: ImageStore, seed: int, threads: int | None, progress: Progress
    ) -> Run:
        data, stream = store.data, Stream(seed)
        fold_count = count_folds(data, spec.validation.share)
        workers = workers_for(spec, threads, progress)
        groups = near_duplicates(store, fold_count, workers)
        copies = {data.examples[i]: len(group) for group in groups if group[1:] for i in group}
        runs = runs_of_neighbours(data, groups, fold_count)
        folds = assign_folds(data, runs, fold_count, stream.rng("folds"))
        return cls(spec, choose_scan(data, spec.scan), store, folds, stream, workers, copies)

    def scenes(self, labels: Sequence[str]) -> list[Scene]:
        """Every image in order, with its fold and with these labels as one class."""
        if (scenes := self._latest_scenes.get(tuple(labels))) is None:
            scenes = self.store.scenes(labels, self.folds, self.copies)
            self._latest_scenes.clear()
            self._latest_scenes[tuple(labels)] = scenes
        return list(scenes)

    def jobs(self, name: str, geometries: Sequence[Geometry], scenes: Sequence[Scene]) -> list[Job]:
        """A job for each view of the class that these scenes show."""
        mirror = self.spec.samples.mirror
        if mirror == "auto":
            mirror = not is_one_handed(scenes)
        return [Job(name, geometry, mirror, self.spec, self.workers) for geometry in geometries]


def workers_for(spec: Spec, threads: int | None, progress: Progress) -> Workers:
    return Workers(thread_count(threads), _SAMPLE_STORES * spec.samples.megabytes, progress)
