"""Which images to hold out of boosting."""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.errors import DataError
from brfkit.support.arrays import Rng
from brfkit.support.boxes import centres
from brfkit.training.sampling.scenes import Scene

_ENOUGH_OBJECTS = 60
_MOST_FOLDS = 5
_PLENTY_OF_OBJECTS = 3000
_HELD_OUT_OF_PLENTY = 600
_BLOCKS_A_FOLD = 2


def divisible(scenes: Sequence[Scene], label: str) -> list[Scene]:
    """The scenes, such that some objects can be held out.

    If all objects are in one image, it becomes two scenes that each ignore the other's half.
    """
    if sum(len(scene.objects) for scene in scenes) < 2:
        raise DataError(f"Too few boxes of {label!r} suit one window. `brfkit inspect` shows them.")
    scene, *others = (scene for scene in scenes if len(scene.objects))
    if others:
        return list(scenes)
    middles = centres(scene.objects)
    axis = int(np.ptp(middles, axis=0).argmax())
    first, second = np.array_split(np.argsort(middles[:, axis], kind="stable"), 2)
    areas = np.array([[-1e6, -1e6, 1e6, 1e6]] * 2)
    areas[0, axis] = areas[1, axis + 2] = middles[[first[-1], second[0]], axis].mean()
    halves = [
        attrs.evolve(
            scene,
            objects=scene.objects[own],
            ignored=np.vstack([scene.ignored, scene.objects[other], beyond]),
        )
        for own, other, beyond in zip((first, second), (second, first), areas, strict=True)
    ]
    return [other for other in scenes if other is not scene] + halves


def choose_folds(
    scenes: Sequence[Scene], share: float, rng: Rng
) -> tuple[list[Scene], list[int], bool]:
    """The scenes with their folds, those to hold out in turn, and whether that is for good.

    Small sets take several folds, so that validation sees enough objects. With plenty, one is
    held out for good.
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
        # A lone scene stays in, as it may be the only background. A lone crop can go.
        if len(members) > 1 or is_crop[members].any():
            # Runs of neighbours stay together: they are often frames of one shot.
            blocks = np.array_split(members, min(_BLOCKS_A_FOLD * fold_count, len(members)))
            for turn, block in enumerate(rng.permutation(len(blocks))):
                fold_of[blocks[block]] = turn % fold_count
    folds, seen = [], 0
    for fold in range(min(fold_count, _MOST_FOLDS)):
        held_out = fold_of == fold
        if seen < (1 if plenty else _ENOUGH_OBJECTS) and counts[held_out].sum():
            folds.append(fold)
            seen += counts[held_out].sum()
    numbered = zip(scenes, fold_of.tolist(), strict=True)
    return [attrs.evolve(scene, fold=fold) for scene, fold in numbered], folds, bool(plenty)
