"""Positive samples: each object as the scanner might meet it."""

import math
from collections.abc import Sequence
from itertools import compress, groupby

import attrs
import numpy as np

from brfkit.errors import DataError
from brfkit.model.window import Window
from brfkit.support.arrays import Array, Bytes, Floats, Mask, Rng
from brfkit.support.boxes import areas, best_similarity, centres, iou, sides
from brfkit.support.parallel import ordered_map
from brfkit.training.boosting.samples import Patch, Samples
from brfkit.training.sampling.degrading import degrade
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.scenes import Crop, Scene, count_objects
from brfkit.training.sampling.warp import fill_patches

GREY_SHARE = 0.25
"""A colour model sees this share of both classes in grey, so that it works on grey images too."""

_STRETCH = 0.03
"""The standard deviation of the jitter in the logarithm of each side, since objects of one view
differ a little in shape."""
_MOST_COPIES = 200
"""Further copies of one object would take time and show nothing new."""
_REFRAMED_SHARE, _VARIED_CROPS = 0.7, 20
"""With only a few crops, the cascade would learn the mirrored padding around each as a sign of the
object. So this share of the copies get plain padding of a random tone. The share is halved at this
many crops, whose padding varies enough by itself."""
_PATCHES_A_BATCH = 64
"""Enough work to be worth handing to a thread."""
_REJECTED_SHARE, _REJECTED_COPIES = 0.25, 50
"""Boxes that a person rejected add at most this share of `samples.negatives`, and this many copies
each, so that they do not crowd out the other negatives."""
_AUGMENTED_SAMPLES, _AUGMENTED_STRENGTH = 2000, 2.0
"""Copies that stand in for unseen objects: enough to estimate a loss of 1%, and distorted more than
the training copies, which the cascade has already fitted."""


@attrs.frozen(eq=False)
class Positives:
    """Samples, and the share of them that the feature rejected outright with a gain of 0.

    shifts: (n, 4) from the window's box to each object's own, as `BoxRegression` gives them.
    """

    samples: Samples
    shifts: Floats
    share_gated: float


def cut_positives(
    scenes: Sequence[Scene], job: Job, rng: Rng, limit: int | None = None, strength: float = 0.0
) -> Positives:
    """At most `limit` samples. A `strength` above 0 forces jitter, and scales its distortions."""
    if not count_objects(scenes):
        raise DataError(f"No box of {job.name!r} suits its window. `brfkit inspect` shows them.")
    positives = _cut(scenes, job, rng, limit or job.capacity, strength)
    if not len(positives.samples):
        raise DataError(
            f"The feature {job.frame.feature.name!r} rejects every {job.name!r} outright, for too "
            "little contrast. Lower its limit, or use another feature."
        )
    return positives


def _cut(scenes: Sequence[Scene], job: Job, rng: Rng, limit: int, strength: float) -> Positives:
    settings = job.spec.samples
    owners = np.repeat(np.arange(len(scenes)), [len(scene.objects) for scene in scenes])
    boxes = np.concatenate([scene.objects for scene in scenes])
    jitter = strength or float(settings.jitter)
    copies = min(math.ceil(settings.positives / len(boxes)), _MOST_COPIES) if jitter else 1
    copies += copies % 2 * job.mirror
    chosen = np.arange(len(boxes) * copies)
    if len(chosen) > limit:
        chosen = np.sort(rng.choice(chosen, limit, replace=False))
    owners, boxes = owners[chosen // copies], boxes[chosen // copies]
    poses = _poses(boxes, (chosen % 2 == 1) & job.mirror, jitter, job, rng)
    in_grey, seed = rng.random(len(boxes)) < GREY_SHARE, int(rng.integers(2**63))
    folds = np.array([scene.fold for scene in scenes])[owners]
    # If an object nearly fills its image, mirrored padding looks more real than a repeated edge.
    tight = areas(boxes) * 3 > np.array([scene.megapixels * 1e6 for scene in scenes])[owners]
    is_crop = np.array([isinstance(scene, Crop) for scene in scenes])
    reframed, crops = is_crop[owners], is_crop.sum()
    surrounds = np.random.default_rng([seed, len(boxes)])
    reframed &= surrounds.random(len(boxes)) < bool(jitter) * _REFRAMED_SHARE / (
        1 + crops / _VARIED_CROPS
    )
    tones = surrounds.integers(256, size=len(boxes))

    def cut(rows: Array) -> list[Patch]:
        patches, first = np.empty((len(rows), *job.frame.patch_shape), np.uint8), 0
        for owner, run in groupby(owners[rows].tolist()):
            last = first + len(list(run))
            own, octaves = rows[first:last], scenes[owner].pyramid().octaves
            fill_patches(octaves, poses[own], tight[own], patches[first:last])
            first = last
        for patch, row in compress(zip(patches, rows, strict=True), reframed[rows]):
            _frame(patch, scenes[owners[row]].size, poses[row], tones[row])
        patches[in_grey[rows], 1:] = 128
        degrade(patches, settings.degraded, np.random.default_rng([seed, rows[0]]))
        return list(zip(patches, folds[rows].tolist(), strict=True))

    # Batches end where scenes do, so that no image is decoded twice.
    scene_starts = np.flatnonzero(np.diff(owners)) + 1
    batch_starts = scene_starts[np.diff(scene_starts // _PATCHES_A_BATCH, prepend=0) > 0]
    threads = job.threads_for([scene for scene in scenes if len(scene.objects)])
    cuts = ordered_map(cut, np.split(np.arange(len(boxes)), batch_starts), threads)
    batches = job.workers.track(cuts, f"Cutting out {job.name}", len(batch_starts) + 1)
    samples = Samples.from_patches(job.frame, (p for batch in batches for p in batch), len(boxes))
    usable = samples.gains > 0
    if not usable.all():
        samples = samples.select(usable)
    shifts = _shifts(boxes, poses, job.frame.window)[usable]
    return Positives(samples, shifts, float(1 - usable.mean()))


def cut_augmented(scenes: Sequence[Scene], job: Job, rng: Rng) -> Samples:
    """Copies that stand in for unseen objects: all degraded, and turned more than usual."""
    limit = min(_AUGMENTED_SAMPLES, job.capacity)
    job = job.with_samples(degraded=1.0)
    return cut_positives(scenes, job, rng, limit, _AUGMENTED_STRENGTH).samples


def cut_rejected(scenes: Sequence[Scene], job: Job, rng: Rng) -> Samples:
    """Negatives: copies of the rejected boxes, jittered as objects are. There may be none."""
    marked = []
    for scene in scenes:
        if len(boxes := scene.rejected):
            # Jitter could move a box that only just missed an object onto it.
            known = np.vstack([scene.objects, scene.ignored])
            clear = best_similarity(boxes, known, iou) <= job.spec.samples.overlap
            clear &= (sides(boxes) > 0).all(axis=1)
            marked += [attrs.evolve(scene, objects=boxes[clear])] * bool(clear.any())
    if not marked:
        return Samples.from_patches(job.frame, (), 0)
    count = min(math.ceil(_REJECTED_SHARE * job.spec.samples.negatives), job.capacity)
    job = job.with_samples(positives=min(count, _REJECTED_COPIES * count_objects(marked)))
    return _cut(marked, job, rng, count, 0).samples


def _frame(patch: Bytes, size: tuple[int, int], pose: Floats, tone: int) -> None:
    """Paint plain grey over what lies outside a crop of this size. The pose's angle is ignored."""
    edges = (np.array([(0, 0), size[::-1]]) - pose[:2]) / pose[2:4] + np.divide(
        patch.shape[:0:-1], 2
    )
    (left, top), (right, bottom) = np.sort(edges, axis=0).round().clip(0).astype(int).tolist()
    inside = patch[:, top:bottom, left:right].copy()
    patch[0], patch[1:] = tone, 128
    patch[:, top:bottom, left:right] = inside


def _shifts(boxes: Floats, poses: Floats, window: Window) -> Floats:
    corners = (boxes.reshape(-1, 2, 2) - poses[:, None, :2]) / poses[:, None, 2:4]
    # A mirrored patch swaps left and right.
    corners = np.sort(corners, axis=1) / (window.box_width, window.box_height)
    return np.asarray(corners.reshape(-1, 4) - (-0.5, -0.5, 0.5, 0.5))


def _poses(boxes: Floats, mirrored: Mask, jitter: float, job: Job, rng: Rng) -> Floats:
    """(n, 5): the fields of a Pose for each box."""
    window, count = job.frame.window, len(boxes)
    middles, angles = centres(boxes), np.zeros(count)
    shrinks = np.repeat(job.geometry.shrinks(boxes)[:, None], 2, axis=1)
    if jitter:
        # The scanner is up to half a cell and half a level away from any object.
        middles += rng.uniform(-0.5, 0.5, (count, 2)) * window.cell * shrinks
        shrinks *= 2 ** (rng.uniform(-0.5, 0.5, (count, 1)) / job.levels_per_octave)
        shrinks *= np.exp(rng.normal(0, jitter * _STRETCH, (count, 1)) * (1, -1))
        # The same angle moves the ends of a long object further.
        squareness = window.box_side / max(window.box_width, window.box_height)
        angles = rng.normal(
            0, jitter * math.radians(job.spec.samples.turn) * math.sqrt(squareness), count
        )
    shrinks[mirrored, 0] *= -1
    return np.column_stack([middles, shrinks, angles])
