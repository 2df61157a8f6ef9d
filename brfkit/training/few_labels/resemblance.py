"""How much boxes look like labelled objects, measured without fitting anything to those.

A cascade scores the objects that it was fitted to far above all others. Here each labelled object
is compared only with the other ones, so it scores as an unlabelled object would. Objects that
are scored in that way are called spies (Liu et al., 2002).
"""

import math
from collections.abc import Iterable, Sequence

import attrs
import numpy as np

from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Array, Floats, Rng
from brfkit.support.boxes import areas, centres, sides
from brfkit.training.sampling.scenes import Scene, count_objects
from brfkit.training.sampling.warp import Pose, cut_patch

_CELLS, _CELL, _DIRECTIONS = 6, 4, 8
"""A coarse descriptor, which a box that is a few per cent off hardly changes."""
_CONTEXT = 1.5
"""A patch is a square with this many times the root of its box's area as its side."""
_CELL_WEIGHTS = np.outer(*[np.array([0.5, 1, 1, 1, 1, 0.5], np.float32)] * 2)
"""The outer cells show mostly background."""
_TONE_WEIGHT, _SIZE_WEIGHT = 0.5, 0.3
"""Against 1 for gradients, which change least with light and distance."""
_NEAREST = 2
"""More than one, so that a single odd object does not vouch for its look-alikes."""
_OBJECTS, _SPIES = 100, 40
"""At most about this many objects are compared, and a few are copied to make this many spies."""
_DETECTION_ERROR, _AROUND = 0.03, 0.3
"""In box sides: how far a spy is moved, as a detection would be, and how far the windows that give
`Yardstick.usual` are."""
_UPRIGHT_SHARE = 0.6
"""A class has a right way up if this share of its objects best match another one unturned."""


@attrs.frozen(eq=False)
class Appearances:
    """What n boxes show. patches: uint8 (n, channels, side, side). sizes: log of each root area."""

    patches: Array
    sizes: Floats

    @classmethod
    def of(cls, pyramid: Pyramid, boxes: Floats) -> Appearances:
        side, sizes = _CELLS * _CELL, np.sqrt(areas(boxes))
        patches = np.empty((len(boxes), pyramid.channels, side, side), np.uint8)
        poses = np.column_stack([centres(boxes), *[sizes * _CONTEXT / side] * 2])
        for patch, pose in zip(patches, poses.tolist(), strict=True):
            patch[...] = cut_patch(pyramid, Pose(*pose), patch.shape, reflect=False)
        return cls(patches, np.log(sizes))

    @classmethod
    def join(cls, parts: Iterable[Appearances]) -> Appearances:
        fields = zip(*((part.patches, part.sizes) for part in parts), strict=True)
        return cls(*map(np.concatenate, fields))


@attrs.frozen(eq=False)
class Yardstick:
    """Measures resemblance to the labelled objects of one class.

    Resemblance is the cosine between two descriptors, less a penalty for a different size, as a
    mean over the two nearest objects. It is 1 for a perfect copy, and about 0 for no likeness.

    poses: (poses, objects, length) unit descriptors of each object in each way that it may lie.
    usual: the mean descriptor of windows around the objects, which is subtracted from all.
    spies: the resemblance of labelled objects to the others, as if they had been detected.
    """

    poses: Array
    sizes: Floats
    usual: Array
    spies: Floats

    @classmethod
    def of_objects(cls, scenes: Sequence[Scene], mirror: bool, rng: Rng) -> Yardstick:
        shown = [scene for scene in scenes if len(scene.objects)]
        shown = shown[:: math.ceil(len(shown) / _OBJECTS)]
        every = math.ceil(count_objects(shown) / _OBJECTS)
        copies = math.ceil(_SPIES / count_objects(shown))
        exact, as_found, around = [], [], []
        for scene in shown:
            pyramid, boxes = scene.pyramid(), scene.objects[::every]
            exact.append(Appearances.of(pyramid, boxes))
            as_found.append(Appearances.of(pyramid, _moved(boxes, copies, _DETECTION_ERROR, rng)))
            around.append(Appearances.of(pyramid, _moved(boxes, 4 * copies, _AROUND, rng)))
        objects, spies = Appearances.join(exact), Appearances.join(as_found)
        poses = _oriented(objects.patches)
        usual = _describe(Appearances.join(around).patches).mean(axis=0)
        poses = poses[: 1 + mirror] if _have_a_right_way_up(poses) or not mirror else poses
        yardstick = cls(_unit(poses - usual), objects.sizes, usual, np.empty(0))
        if len(objects.sizes) == 1:
            return yardstick
        is_itself = np.eye(len(objects.sizes), dtype=bool).repeat(copies, axis=1)
        likeness = np.where(is_itself, -np.inf, yardstick._to_each(spies))
        return attrs.evolve(yardstick, spies=yardstick._to_nearest(likeness))

    def of(self, seen: Appearances) -> Floats:
        return self._to_nearest(self._to_each(seen)) if len(seen.sizes) else np.empty(0)

    def _to_each(self, seen: Appearances) -> Floats:
        cosines = (self.poses @ _unit(_describe(seen.patches) - self.usual).T).max(axis=0)
        return np.asarray(cosines - _SIZE_WEIGHT * (self.sizes[:, None] - seen.sizes) ** 2)

    def _to_nearest(self, likeness: Floats) -> Floats:
        count = max(min(_NEAREST, len(self.sizes) - 1), 1)
        return np.asarray(np.sort(likeness, axis=0)[-count:].mean(axis=0))


def _moved(boxes: Floats, copies: int, spread: float, rng: Rng) -> Floats:
    """Copies of each box, shifted and scaled by about `spread` times its size."""
    boxes = boxes.repeat(copies, axis=0)
    middles = centres(boxes) + sides(boxes) * rng.normal(0, spread, (len(boxes), 2))
    halves = sides(boxes) / 2 * np.exp(rng.normal(0, spread, (len(boxes), 1)))
    return np.hstack([middles - halves, middles + halves])


def _have_a_right_way_up(poses: Array) -> bool:
    """Whether objects match each other better as they stand than turned, or are too few to tell."""
    poses = _unit(poses - poses.mean(axis=(0, 1)))
    cosines = poses @ poses[0].T - 2 * np.eye(poses.shape[1])
    is_upright = cosines.max(axis=1).argmax(axis=0) < 2
    return len(is_upright) < 3 or bool(is_upright.mean() >= _UPRIGHT_SHARE)


def _oriented(patches: Array) -> Array:
    """(8, n, length): descriptors of the patches, their mirror images, and six turns of those."""
    return np.array(
        [
            _describe(own[..., ::down, ::across])
            for own in (patches, patches.swapaxes(2, 3))
            for down in (1, -1)
            for across in (1, -1)
        ]
    )


def _describe(patches: Array) -> Array:
    """(n, length): each cell's gradient in eight directions, and its tones, at unit contrast."""
    pixels = patches.astype(np.float32)
    down, across = np.gradient(pixels[:, 0], axis=(1, 2))
    strengths = np.hypot(down, across) + np.float32(1e-3)
    angles = np.arange(_DIRECTIONS, dtype=np.float32) * (2 * np.pi / _DIRECTIONS)
    along = (np.maximum(across * np.cos(own) + down * np.sin(own), 0) for own in angles)
    gradients = np.stack([_pooled(own**2 / strengths) for own in along], axis=1)
    gradients = np.sqrt(gradients / (gradients.mean(axis=(1, 2, 3), keepdims=True) + 0.5))
    tones = _pooled(pixels)
    contrasts = tones[:, :1].std(axis=(1, 2, 3), keepdims=True) + 5
    tones = _TONE_WEIGHT * (tones - tones.mean(axis=(2, 3), keepdims=True)) / contrasts
    planes = np.concatenate([gradients, tones], axis=1) * _CELL_WEIGHTS
    return np.asarray(planes.reshape(len(patches), -1))


def _pooled(planes: Array) -> Array:
    means = np.eye(_CELLS, dtype=np.float32).repeat(_CELL, axis=1) / _CELL
    return np.asarray(means @ planes @ means.T)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6))
