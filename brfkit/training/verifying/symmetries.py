"""Which turned, mirrored and inverted copies of a class's objects look like further objects."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from brfkit.runtime.patches import Placement, cut_patch
from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import centres, sides
from brfkit.training.verifying.truths import IGNORE_REGION, Truths

_QUARTER_TURNS = np.array([np.linalg.matrix_power([[0, 1], [-1, 0]], n) for n in range(4)])
TRANSFORMS = np.concatenate([_QUARTER_TURNS, _QUARTER_TURNS * [[-1], [1]]]).astype(float)
"""(8, 2, 2): the directions in an image that are right and down in each turned or mirrored copy."""
IS_MIRRORED = np.arange(8) >= 4
LEFT_FOR_RIGHT = 4

_OBJECTS, _SIDE, _CELL = 150, 24, 4
"""This many thumbnails, of this side and with cells of this size, show a shape and are quick."""
_NEVER = 0.9
"""Copies are not used at all if this share of them can be told from the originals."""
_SQUARISH = 0.2
"""Below this logarithm of its aspect ratio, a box shows no direction."""

COMMON = 0.2
"""A copy that is shown at least this often, against 1 for the original, counts as an object."""


class Symmetries(NamedTuple):
    """How often to show each copy of an object, against 1 for the object as it is.

    transforms: (classes, 8), for each of TRANSFORMS.
    inverted: with light and dark exchanged, as warm and cold cars are in infrared. It is the least
        of any class, since a black piece inverted may be a white one.
    """

    transforms: Floats
    inverted: float


def symmetries(truths: Truths, classes: int, pyramid: Callable[[int], Pyramid]) -> Symmetries:
    """A simple classifier tries to tell the copies from the originals.

    If it is right in a share p of the objects, where chance gives a half, then a share 2 - 2 p
    could be either. Inverted copies are shown that often, and the others the cube of that: it
    misses much of what makes an object upright, and needless turns cost accuracy.
    """
    told, told_inverted = np.zeros((classes, len(TRANSFORMS))), 0.0
    for label in np.unique(truths.labels[truths.labels != IGNORE_REGION]).tolist():
        rows = np.flatnonzero(truths.labels == label)
        rows = rows[:: math.ceil(len(rows) / _OBJECTS)]
        thumbnails, extents = _thumbnails(truths, rows, pyramid), sides(truths.boxes[rows])
        originals, aspects = _described(thumbnails), np.log(extents[:, :1] / extents[:, 1:])
        by_shape = _told_apart(aspects * (np.abs(aspects) > _SQUARISH))
        for index in range(1, len(TRANSFORMS)):
            copies = np.rot90(thumbnails, index % 4, axes=(1, 2))
            changes = originals - _described(copies[:, :, ::-1] if IS_MIRRORED[index] else copies)
            told[label, index] = max(_told_apart(changes), by_shape * (index % 2))
        told_inverted = max(told_inverted, _told_apart(originals - _described(255 - thumbnails)))
    return Symmetries(_share_alike(told) ** 3, float(_share_alike(np.array(told_inverted))))


def _share_alike(told_apart: Floats) -> Floats:
    return np.asarray(np.minimum(2 - 2 * told_apart, 1) * (told_apart < _NEVER))


def _thumbnails(truths: Truths, rows: Array, pyramid: Callable[[int], Pyramid]) -> Array:
    """The brightness of these objects, each stretched to a square with a pixel to spare."""
    patches = np.empty((len(rows), 1, _SIDE + 2, _SIDE + 2), np.uint8)
    middles, steps = centres(truths.boxes[rows]), 1.2 * sides(truths.boxes[rows]) / _SIDE
    for patch, image, (x, y), (across, down) in zip(
        patches, truths.images[rows], middles, steps, strict=True
    ):
        cut_patch(pyramid(image).octaves, Placement(x, y, across, 0.0, 0.0, down), patch)
    return patches[:, 0]


def _described(patches: Array) -> Floats:
    """Each cell's brightness, and the strength of its edges along four directions."""
    pixels = patches.astype(float)
    across, down = (
        pixels[:, 1:-1, 2:] - pixels[:, 1:-1, :-2],
        pixels[:, 2:, 1:-1] - pixels[:, :-2, 1:-1],
    )
    edges = np.abs([across, down, (across + down) / np.sqrt(2), (across - down) / np.sqrt(2)])
    tones = pixels[:, 1:-1, 1:-1] - pixels.mean(axis=(1, 2), keepdims=True)
    cells = np.stack([*edges, tones / 2], axis=1).reshape(
        len(pixels), 5, -1, _CELL, _SIDE // _CELL, _CELL
    )
    values = cells.mean(axis=(3, 5)).reshape(len(pixels), -1)
    return np.asarray(values / (np.linalg.norm(values, axis=1, keepdims=True) + 1e-9))


def _told_apart(changes: Floats) -> float:
    """The share of the objects whose copy differs from them the way that the others' do."""
    agreement = (changes * (changes.sum(axis=0) - changes)).sum(axis=1)
    return float(((agreement > 0) + 0.5 * (agreement == 0)).mean())
