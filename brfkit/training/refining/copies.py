"""Distorted copies of images that a detector has learnt, which stand in for unseen ones."""

import math
from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np

from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Floats, Rng
from brfkit.support.boxes import centres, sides
from brfkit.training.job import Job
from brfkit.training.sampling.degrading import degrade
from brfkit.training.sampling.scenes import Scene
from brfkit.training.sampling.warp import Pose, cut_patch

SET = {"copies": 150, "turn": 15.0, "stretch": 0.15}
_MEGAPIXELS, _LEAST_COPIES = 30, 20
"""Large images get fewer copies: this much in all, but no fewer than this."""
_MOST_ZOOM = 0.25
"""In the logarithm of the scale. Copies are only enlarged, so no object shrinks out of reach."""


def distorted_copies(scenes: Sequence[Scene], job: Job, rng: Rng) -> list[Scene]:
    """Copies of the scenes, each of them turned, stretched, degraded and perhaps mirrored."""
    affordable = int(_MEGAPIXELS / np.mean([scene.megapixels for scene in scenes]))
    count = min(max(affordable, _LEAST_COPIES), int(SET["copies"]))
    chosen = np.resize(rng.permutation(len(scenes)), count)
    return [_distorted(scenes[index], job.mirror, rng) for index in np.sort(chosen)]


def _distorted(scene: Scene, mirror: bool, rng: Rng) -> Scene:
    angle = math.radians(SET["turn"]) * rng.choice([-1, 1]) * rng.uniform(0.5, 1)
    stretch = rng.uniform(-SET["stretch"], SET["stretch"]) * np.array([1, -1])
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
    objects, ignored = moved(scene.objects), moved(scene.ignored)
    return attrs.evolve(
        scene, pyramid=draw, size=(height, width), objects=objects, ignored=ignored, example=None
    )


def _draw(scene: Scene, pose: Pose, size: tuple[int, int], seed: int) -> Pyramid:
    pyramid = scene.pyramid()
    pixels = cut_patch(pyramid, pose, (pyramid.channels, *size), reflect=False)
    degrade([pixels], 1.0, np.random.default_rng(seed))
    return Pyramid(pixels)
