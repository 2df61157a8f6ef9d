"""Which quarter turns and mirror images of a class's objects look like further objects of it."""

from collections.abc import Callable

import numpy as np

from brfkit.runtime.patches import Placement, cut_patch
from brfkit.runtime.pyramid import Pyramid
from brfkit.support.arrays import Array, Floats, Mask
from brfkit.support.boxes import centres, sides
from brfkit.training.verifying.truths import Truths

_QUARTER_TURNS = np.array([np.linalg.matrix_power([[0, 1], [-1, 0]], n) for n in range(4)])
TRANSFORMS = np.concatenate([_QUARTER_TURNS, _QUARTER_TURNS * [[-1], [1]]]).astype(float)
"""(8, 2, 2): the directions in an image that are right and down in each turned or mirrored copy."""
IS_MIRRORED = np.arange(8) >= 4
LEFT_FOR_RIGHT = 4

_OBJECTS, _SIDE, _CELL = 150, 24, 4
_TOLD_APART = 0.9
"""Copies are no use if this share of them can be told from the originals. Chance gives a half."""


def symmetries(truths: Truths, classes: int, pyramid: Callable[[int], Pyramid]) -> Mask:
    """(classes, 8): whether each of TRANSFORMS leaves a class looking as it does."""
    allowed, images = np.ones((classes, len(TRANSFORMS)), bool), truths.images
    for label in range(classes):
        rows = np.flatnonzero(truths.labels == label)
        rows = rows[:: -(-len(rows) // _OBJECTS) or 1]
        patches = np.empty((len(rows), 1, _SIDE + 2, _SIDE + 2), np.uint8)
        middles, extents = centres(truths.boxes[rows]), sides(truths.boxes[rows])
        for patch, image, (x, y), (across, down) in zip(
            patches, images[rows], middles, 1.2 * extents / _SIDE, strict=True
        ):
            cut_patch(pyramid(image).octaves, Placement(x, y, across, 0.0, 0.0, down), patch)
        originals, aspects = _described(patches[:, 0]), np.log(extents[:, :1] / extents[:, 1:])
        for index, (right, _) in enumerate(TRANSFORMS[1:] if len(rows) else [], 1):
            copies = np.rot90(patches[:, 0], index % 4, axes=(1, 2))
            changes = originals - _described(copies[:, :, ::-1] if IS_MIRRORED[index] else copies)
            told = max(
                _told_apart(changes),
                _told_apart(aspects * (right[0] == 0) * (np.abs(aspects) > 0.2)),
            )
            allowed[label, index] = told < _TOLD_APART
    return allowed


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
