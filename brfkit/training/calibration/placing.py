"""Held-out crops as the scanner will meet their objects.

A crop by itself lies exactly on the scanner's grid, and has no surroundings to disturb its
features. It can score twice what the same object does in a picture.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Rng
from brfkit.training.sampling.job import Job
from brfkit.training.sampling.scenes import Crop, Scene
from brfkit.training.sampling.warp import Pose, cut_patch

_BACKGROUNDS = 8
"""Few enough background images to stay decoded."""
_SURROUND_CELLS = 4
"""Background on each side of a crop, so that the windows near it lie within the picture."""


def placed(crops: Sequence[Scene], backgrounds: Sequence[Scene], job: Job, rng: Rng) -> list[Scene]:
    """Each crop on a piece of background, at a random place between cells and between levels."""
    backgrounds = [backgrounds[i] for i in rng.permutation(len(backgrounds))[:_BACKGROUNDS]]
    scenes: list[Scene] = []
    for crop in crops:
        # A crop of the least size that is sought must not shrink out of reach.
        zoom = 2 ** (rng.uniform(0, 1) / job.levels_per_octave)
        if job.geometry.sizes(crop.objects).item() > job.geometry.min_size * zoom:
            zoom /= 2 ** (0.5 / job.levels_per_octave)
        cell = job.frame.window.cell * job.geometry.shrinks(crop.objects).item()
        corner = (_SURROUND_CELLS + rng.random(2)) * cell
        box = np.append(corner, corner + np.multiply(crop.size[::-1], zoom))
        width, height = (math.ceil(edge + _SURROUND_CELLS * cell) for edge in box[2:])
        behind = backgrounds[rng.integers(len(backgrounds))] if backgrounds else None
        draw = partial(_draw, crop, box.tolist(), behind, rng.random(3).tolist(), (height, width))
        scenes.append(Crop(draw, (height, width), box[None], crop.ignored, crop.fold, crop.example))
    return scenes


def _draw(
    crop: Scene, box: list[float], behind: Scene | None, draws: list[float], size: tuple[int, int]
) -> Pyramid:
    pyramid, (left, top, right, bottom) = crop.pyramid(), box
    shape, shrink = (pyramid.channels, *size), crop.size[0] / (bottom - top)
    pose = Pose((size[1] / 2 - left) * shrink, (size[0] / 2 - top) * shrink, shrink, shrink)
    if behind is None:
        pixels = np.full(shape, 128, np.uint8)
        pixels[0] = int(256 * draws[2])
    else:
        somewhere = Pose(draws[0] * behind.size[1], draws[1] * behind.size[0], 1, 1)
        pixels = cut_patch(behind.pyramid(), somewhere, shape, reflect=True)
    inside = np.s_[:, round(top) : round(bottom), round(left) : round(right)]
    pixels[inside] = cut_patch(pyramid, pose, shape, reflect=False)[inside]
    return Pyramid(pixels)
