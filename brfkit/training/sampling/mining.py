"""Collecting windows from scenes: at random, or those that a cascade gets wrong."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache

import attrs
import numpy as np

from brfkit.model.cascade import Cascade
from brfkit.model.window import Window
from brfkit.runtime.detector import Detector
from brfkit.runtime.program import shrink_at
from brfkit.runtime.pyramid import Pyramid
from brfkit.runtime.windows import boxes_at, grids
from brfkit.support.arrays import Array, Bytes, Floats, Mask, Rng
from brfkit.support.boxes import best_similarity, iou, share_inside
from brfkit.support.parallel import ordered_map
from brfkit.training.boosting.samples import Patch, Samples
from brfkit.training.sampling.degrading import degrade
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.mosaics import scenes_to_mine
from brfkit.training.sampling.positives import GREY_SHARE
from brfkit.training.sampling.scenes import Scene

_SHORTLIST = 4
"""A scene's quota of negatives is drawn from this many times as many windows, since those with the
very highest scores are mostly neighbours that show the same thing."""
_WINDOWS_AN_OBJECT = 1000
"""About the most windows that survive on one object. So many more are kept for each, because they
score highest and are then discarded as correct."""
_POSITIVES_AN_OBJECT = 5
"""Only the best few detections of an object become positives, so that none dominates."""


@attrs.frozen(eq=False)
class Mined:
    """What one mining found, how many images it scanned, and why it stopped."""

    negatives: Samples
    positives: Samples
    images: int
    stopped: str

    @classmethod
    def of_negatives(cls, negatives: Samples) -> Mined:
        """Negatives that came from elsewhere than a scan."""
        return cls(negatives, negatives.select(np.arange(0)), 0, "scanned no image")


@attrs.frozen
class Wanted:
    """What to mine: up to `count` negatives that survive `cascade`, or any windows if it is None.

    hardest: those with the highest raw scores, instead of a fair sample.
    positives: also the best detections that overlap an object.
    breadth: the least share of the scenes to take part. Each has a quota in proportion to its
        area, such that this share of them could fill `count`.
    """

    cascade: Cascade | None
    count: int
    hardest: bool = False
    positives: bool = False
    breadth: float = 0.5


def mine(scenes: Sequence[Scene], wanted: Wanted, job: Job, rng: Rng) -> Mined:
    """Scan scenes in a random order until there are enough negatives, or the bound is reached."""
    count = min(wanted.count, job.capacity)
    whole = scenes_to_mine(scenes, job.geometry, rng)
    order, seed = rng.permutation(len(whole)).tolist(), int(rng.integers(2**63))
    detector = None if wanted.cascade is None else job.searcher(wanted.cascade)
    bound = job.spec.samples.mining_megapixels
    rate = count / wanted.breadth / min(sum(scene.megapixels for scene in whole) or 1, bound)

    def visit(index: int) -> tuple[list[Patch], list[Patch]]:
        quota = min(math.ceil(rate * whole[index].megapixels), count)
        return _visit(
            whole[index], detector, quota, wanted, job, np.random.default_rng([seed, index])
        )

    on_objects: list[Patch] = []
    images, stopped = 0, "scanned every image"

    def negatives() -> Iterator[Patch]:
        nonlocal images, stopped
        found, megapixels = 0, 0.0
        with closing(ordered_map(visit, order, job.threads_for(whole))) as visits:
            for wrong, right in job.workers.track(visits, f"Mining for {job.name}", len(order)):
                found, megapixels = found + len(wrong), megapixels + whole[order[images]].megapixels
                images += 1
                on_objects.extend(right[: count - len(on_objects)])
                if found >= count:
                    stopped = "found enough"
                yield from wrong
                if megapixels >= bound and images < len(order):
                    stopped = f"reached the bound of {bound:g} megapixels"
                    return

    wrong = Samples.from_patches(job.frame, negatives(), count)
    right = Samples.from_patches(job.frame, on_objects, len(on_objects))
    return Mined(wrong, right, images, stopped)


def mine_worst(scenes: Sequence[Scene], cascade: Cascade, job: Job, rng: Rng) -> Samples:
    """The false positives with the highest raw scores in all the scenes, exactly as scanned."""
    whole, detector = scenes_to_mine(scenes, job.geometry, rng), job.searcher(cascade)
    count = min(job.spec.samples.negatives, job.capacity)

    def visit(index: int) -> Floats:
        """(n, 5): raw score, scene and place."""
        (hits,) = detector.search(whole[index].pyramid(), threads=1)
        chosen = _highest(hits.raw_scores, count + _windows_on_objects(whole[index]))
        chosen = chosen[_judge(hits.places[chosen], whole[index], job)[0]]
        return np.column_stack(
            [hits.raw_scores[chosen], [index] * len(chosen), hits.places[chosen]]
        )

    worst, visits = np.empty((0, 5)), ordered_map(visit, range(len(whole)), job.threads_for(whole))
    for found in job.workers.track(visits, f"Mining for {job.name}", len(whole)):
        worst = np.concatenate([worst, found])
        worst = worst[_highest(worst[:, 0], count)[:count]]
    owners, places = worst[:, 1].astype(int), worst[:, 2:].astype(int)
    patches = (
        (patch, whole[index].fold)
        for index in np.unique(owners).tolist()
        for patch in _patches_at(places[owners == index], whole[index].pyramid(), job)
    )
    return Samples.from_patches(job.frame, patches, len(worst))


def _windows_on_objects(scene: Scene) -> int:
    """How many of the highest-scoring windows may turn out to lie on objects or ignore regions."""
    return _WINDOWS_AN_OBJECT * (len(scene.objects) + len(scene.ignored))


def _visit(
    scene: Scene, detector: Detector | None, quota: int, wanted: Wanted, job: Job, rng: Rng
) -> tuple[list[Patch], list[Patch]]:
    frame, pyramid = job.frame, scene.pyramid()
    if frame.window.channels > 1 and rng.random() < GREY_SHARE:
        pyramid = pyramid.without_colour()
    if detector is None:
        places = _random_places(scene, _SHORTLIST * quota, job, rng)
    else:
        (hits,) = detector.search(pyramid, threads=1)
        enough = _SHORTLIST * quota + _windows_on_objects(scene)
        ranks = hits.raw_scores if wanted.hardest else rng.random(len(hits.raw_scores))
        places = hits.places[_highest(ranks, enough)]
    counts = _SHORTLIST * quota, _POSITIVES_AN_OBJECT * len(scene.objects) * wanted.positives
    shortlist, right = _first_of_each_kind(places, counts, scene, job)
    wrong = rng.permutation(shortlist)[:quota]

    def cut(chosen: Array) -> list[Patch]:
        patches = _patches_at(chosen, pyramid, job)
        degrade(patches, job.spec.samples.degraded, rng)
        return [(patch, scene.fold) for patch in patches]

    return cut(wrong), cut(right) if len(right) else []


def _patches_at(places: Array, pyramid: Pyramid, job: Job) -> Bytes:
    frame, places = job.frame, places[np.argsort(places[:, 0], kind="stable")]
    shrinks = np.array([shrink_at(level, job.levels_per_octave) for level in places[:, 0].tolist()])
    corners = places[:, 1:] * frame.window.cell - frame.margin
    return pyramid.patches(shrinks, corners, frame.patch_shape)


def _first_of_each_kind(
    places: Array, counts: tuple[int, int], scene: Scene, job: Job
) -> tuple[Array, Array]:
    """So many of the first windows that are certainly wrong, and of those on an object.

    They are judged in growing runs, since in a crowded image most of them are never needed.
    """
    wrong, right, start = places[:0], places[:0], 0
    while start < len(places) and (len(wrong) < counts[0] or len(right) < counts[1]):
        run = places[start : 2 * (start + sum(counts))]
        clear, on_object = _judge(run, scene, job)
        wrong, right = np.vstack([wrong, run[clear]]), np.vstack([right, run[on_object]])
        start += len(run)
    return wrong[: counts[0]], right[: counts[1]]


def _judge(places: Array, scene: Scene, job: Job) -> tuple[Mask, Mask]:
    """Which windows are certainly wrong, and which overlap an object."""
    boxes = boxes_at(places, job.frame.window, job.levels_per_octave)
    overlap = job.spec.samples.overlap
    on_object = best_similarity(boxes, scene.objects, iou) > overlap
    clear = ~on_object & scene.labels_cover(boxes)
    if len(scene.ignored):
        clear &= best_similarity(boxes, scene.ignored, iou) <= min(overlap, 0.3)
        clear &= best_similarity(boxes, scene.ignored, share_inside) < 0.5
    return clear, on_object


def _random_places(scene: Scene, count: int, job: Job, rng: Rng) -> Array:
    starts, spans = _levels(
        job.frame.window, scene.size, job.levels_per_octave, job.geometry.min_size
    )
    if not len(windows := spans.prod(axis=1)):
        return np.empty((0, 3), np.int64)
    chosen = rng.choice(len(windows), min(count, windows.sum()), p=windows / windows.sum())
    return np.asarray(starts[chosen] + rng.integers(spans[chosen]))


@lru_cache(maxsize=64)
def _levels(
    window: Window, size: tuple[int, int], levels_per_octave: int, min_size: float
) -> Array:
    """(2, levels, 3): each level's first place, and how many levels, rows and columns it spans."""
    found = grids(window, size, levels_per_octave, min_size)
    starts = [(grid.level, grid.rows.start, grid.columns.start) for grid in found]
    spans = [(1, len(grid.rows), len(grid.columns)) for grid in found]
    return np.array([starts, spans], np.int64).reshape(2, -1, 3)


def _highest(values: Floats, count: int) -> Array:
    """The indices of about the `count` highest values, highest first."""
    least = np.partition(values, -count)[-count] if count < len(values) else -np.inf
    indices = np.flatnonzero(values >= least)
    return indices[np.argsort(-values[indices], kind="stable")]
