"""Which images to hold out of boosting."""

from collections.abc import Sequence

import numpy as np

from brfkit.arrays import Mask, Rng
from brfkit.training.scenes import Scene

_ENOUGH_OBJECTS = 30
_MOST_FOLDS = 5
_PLENTY_OF_OBJECTS = 3000
_HELD_OUT_OF_PLENTY = 600
_BLOCKS_A_FOLD = 2


def choose_folds(scenes: Sequence[Scene], share: float, rng: Rng) -> tuple[list[Mask], bool]:
    """Masks of scenes to hold out in turn, and whether to train again on all afterwards.

    Small sets take several folds, so that validation sees enough objects. With plenty, one is
    held out for good. There are none if all objects are in one image.
    """
    counts = np.array([len(scene.objects) for scene in scenes])
    is_crop = np.array([scene.is_crop for scene in scenes])
    plenty = counts.sum() >= _PLENTY_OF_OBJECTS and (counts > 0).sum() >= 50
    if plenty:
        share = min(share, max(_HELD_OUT_OF_PLENTY / counts.sum(), 0.05))
    fold_count = round(1 / share)
    fold_of = np.full(len(scenes), -1)
    for group in (counts > 0) & is_crop, (counts > 0) & ~is_crop, counts == 0:
        members = np.flatnonzero(group)
        if len(members) > 1:
            # Runs of neighbours stay together: they are often frames of one shot.
            blocks = np.array_split(members, min(_BLOCKS_A_FOLD * fold_count, len(members)))
            for turn, block in enumerate(rng.permutation(len(blocks))):
                fold_of[blocks[block]] = turn % fold_count
    folds, seen = [], 0
    for fold in range(min(fold_count, _MOST_FOLDS)):
        held_out = fold_of == fold
        if seen < _ENOUGH_OBJECTS and counts[held_out].sum():
            folds.append(held_out)
            seen += counts[held_out].sum()
    return folds, not plenty
