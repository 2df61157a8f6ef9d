"""Distorted copies of images that a detector has learnt, which stand in for unseen ones."""

import math
from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Floats, Rng
from brfkit.support.boxes import centres, sides
from brfkit.training.calibration.placing import placed
from brfkit.training.sampling.degrading import degrade
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.mosaics import scenes_to_validate
from brfkit.training.sampling.scenes import Crop, Scene
from brfkit.training.sampling.warp import Pose, cut_patch

_COPIES, _COPIES_OF_ONE = 200, 4
"""Enough copies in all to show a loss of 1%. More of one image would show nothing new."""
_MEGAPIXELS, _LEAST_COPIES = 30, 20
"""Large images get fewer copies: this much in all, but no fewer than this."""
_TURNS = math.radians(8), math.radians(30)
"""Well beyond training's jitter. Milder copies score like the images that were learnt."""
_MOST_STRETCH, _MOST_ZOOM = 0.25, 0.25
"""In the logarithm of the scale. Copies are only enlarged, so few objects shrink out of reach."""


def distorted_copies(scenes: Sequence[Scene], job: Job, rng: Rng) -> list[Scene]:
    """Copies of the scenes, each of them turned, stretched, degraded and perhaps mirrored.

    Crops are first set in backgrounds, and small negatives tiled together, as for validation.
    """
    crops = [scene for scene in scenes if isinstance(scene, Crop) and len(scene.objects)]
    whole = [scene for scene in scenes if not isinstance(scene, Crop)]
    originals = scenes_to_validate(whole, job.geometry, rng)
    originals += placed(crops, [scene for scene in whole if scene.is_empty], job, rng)
    affordable = int(_MEGAPIXELS / np.mean([scene.megapixels for scene in originals]))
    count = min(max(affordable, _LEAST_COPIES), _COPIES, _COPIES_OF_ONE * len(originals))
    # However many negatives there are, half of the copies or more have objects.
    with_objects = np.flatnonzero([len(scene.objects) for scene in originals])
    groups = with_objects, np.arange(len(originals))
    chosen = np.concatenate([np.resize(rng.permutation(own), count // 2) for own in groups])
    return [_distorted(originals[index], job.mirror, rng) for index in np.sort(chosen)]


def _distorted(scene: Scene, mirror: bool, rng: Rng) -> Scene:
    angle = rng.choice([-1, 1]) * rng.uniform(*_TURNS)
    stretch = rng.uniform(-_MOST_STRETCH, _MOST_STRETCH) * np.array([1, -1])
    zooms = np.exp(rng.uniform(0, _MOST_ZOOM) + stretch)
    middle = np.divide(scene.size[::-1], 2)
    width, height = np.ceil(2 * middle * zooms).astype(int).tolist()
    zooms[0] *= -1 if mirror and rng.random() < 0.5 else 1
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])

    def moved(boxes: Floats) -> Floats:
        middles = (centres(boxes) - middle) @ turn * zooms + (width / 2, height / 2)
        halves = sides(boxes) * np.abs(zooms) / 2
        return np.hstack([middles - halves, middles + halves])

    pose = Pose(*np.hstack([middle, 1 / zooms, angle]).tolist())
    draw = partial(_draw, scene, pose, (height, width), int(rng.integers(2**63)))
    return attrs.evolve(
        scene,
        pyramid=draw,
        size=(height, width),
        objects=moved(scene.objects),
        ignored=moved(scene.ignored),
        rejected=moved(scene.rejected),
        others=moved(scene.others),
        example=None,
    )


def _draw(scene: Scene, pose: Pose, size: tuple[int, int], seed: int) -> Pyramid:
    pyramid = scene.pyramid()
    pixels = cut_patch(pyramid, pose, (pyramid.channels, *size), reflect=False)
    degrade(pixels[None], 1.0, np.random.default_rng(seed))
    return Pyramid(pixels)
