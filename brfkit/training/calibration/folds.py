"""Which images are held out of training together, and which of those folds validate a class."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.support.arrays import Rng
from brfkit.support.boxes import centres
from brfkit.training.sampling.scenes import NO_FOLD, Scene, count_objects

_ENOUGH_OBJECTS, _MOST_FOLDS = 60, 5
"""Folds are held out in turn until validation has seen this many objects, or this many folds."""
_PLENTY_OF_OBJECTS, _PLENTY_OF_IMAGES = 3000, 50
"""A class with this many can spare a fold altogether, which saves fitting it twice."""
_HELD_OUT_OF_PLENTY, _LEAST_SHARE = 600, 0.05
_RUNS_A_FOLD = 2

_Kind = tuple[str | None, bool]
"""A label, or None for an image without objects, and whether the image is a crop."""


def count_folds(data: Dataset, share: float) -> int:
    """One over `share`, or more if every label has so many objects that smaller folds will do."""
    fewest = min(data.counts().values())
    images = Counter(label for example in data for label in set(example.labels))
    if _is_plenty(fewest, min(images[label] for label in data.labels)):
        share = min(share, max(_HELD_OUT_OF_PLENTY / fewest, _LEAST_SHARE))
    return round(1 / share)


def runs_of_neighbours(data: Dataset, fold_count: int) -> list[list[int]]:
    """Groups of images, by index, that follow each other: they are often frames of one shot.

    Each image is grouped with those that share its rarest label, so that no label is in one run.
    """
    kinds = [_kinds(example, data) for example in data]
    frequency = Counter(kind for own in kinds for kind in own)
    strata = defaultdict(list)
    for index, own in enumerate(kinds):
        strata[min(own, key=frequency.__getitem__)].append(index)
    return [
        run.tolist()
        for members in strata.values()
        for run in np.array_split(members, min(_RUNS_A_FOLD * fold_count, len(members)))
    ]


def assign_folds(
    data: Dataset, groups: Sequence[Sequence[int]], fold_count: int, rng: Rng
) -> list[int]:
    """The fold of each image. The images of a group, given by index, get the same one.

    Each group goes to the fold that has the least of what it holds, rare labels counting most.
    """
    kinds = [
        list(dict.fromkeys(kind for index in group for kind in _kinds(data.examples[index], data)))
        for group in groups
    ]
    frequency = Counter(kind for own in kinds for kind in own)
    loads = {kind: np.zeros(fold_count) for kind in frequency}
    indispensable = _sole_backgrounds(kinds)
    folds = np.full(len(data), NO_FOLD)
    shuffled = [index for index in rng.permutation(len(groups)) if index not in indispensable]
    for index in sorted(shuffled, key=lambda index: min(map(frequency.__getitem__, kinds[index]))):
        fold = np.sum([loads[kind] for kind in kinds[index]], axis=0).argmin()
        folds[list(groups[index])] = fold
        for kind in kinds[index]:
            loads[kind][fold] += 1 / frequency[kind] ** 2
    return list(folds.tolist())


def folds_to_validate(scenes: Sequence[Scene]) -> tuple[list[int], bool]:
    """The folds to hold out in turn, and whether the model itself can do without them."""
    plenty = _is_plenty(count_objects(scenes), sum(len(scene.objects) > 0 for scene in scenes))
    objects = Counter(scene.fold for scene in scenes for _ in scene.objects)
    folds: list[int] = []
    for fold in sorted(objects.keys() - {NO_FOLD})[: 1 if plenty else _MOST_FOLDS]:
        if sum(objects[earlier] for earlier in folds) < _ENOUGH_OBJECTS:
            folds.append(fold)
    return folds, plenty


def in_two_folds(scenes: Sequence[Scene]) -> list[Scene]:
    """A class's scenes, such that holding out a fold leaves some of its objects.

    If all of them are in one fold, half move to another, for this class alone.
    """
    with_objects = [scene for scene in scenes if len(scene.objects)]
    if len({scene.fold for scene in with_objects}) > 1:
        return list(scenes)
    if len(with_objects) == 1:
        with_objects = _halves(with_objects[0])
    moved = [
        attrs.evolve(scene, fold=2 * index // len(with_objects))
        for index, scene in enumerate(with_objects)
    ]
    return [scene for scene in scenes if not len(scene.objects)] + moved


def _halves(scene: Scene) -> list[Scene]:
    """Two scenes of one image, each of which ignores the other's half."""
    middles = centres(scene.objects)
    axis = int(np.ptp(middles, axis=0).argmax())
    first, second = np.array_split(np.argsort(middles[:, axis], kind="stable"), 2)
    areas = np.array([[-1e6, -1e6, 1e6, 1e6]] * 2)
    areas[0, axis] = areas[1, axis + 2] = middles[[first[-1], second[0]], axis].mean()
    return [
        attrs.evolve(
            scene,
            objects=scene.objects[own],
            ignored=np.vstack([scene.ignored, scene.objects[other], beyond]),
        )
        for own, other, beyond in zip((first, second), (second, first), areas, strict=True)
    ]


def _is_plenty(objects: int, images: int) -> bool:
    return objects >= _PLENTY_OF_OBJECTS and images >= _PLENTY_OF_IMAGES


def _kinds(example: Example, data: Dataset) -> list[_Kind]:
    labels = {label for label, no in zip(example.labels, example.ignored, strict=True) if not no}
    kinds: list[_Kind] = [(label, example.is_crop) for label in data.labels if label in labels]
    return kinds or [(None, False)]


def _sole_backgrounds(kinds: Sequence[Sequence[_Kind]]) -> set[int]:
    """The only group of empty images, and the only one of whole scenes, are never held out.

    Training might have no other background.
    """
    empty = [index for index, own in enumerate(kinds) if (None, False) in own]
    whole = [
        index
        for index, own in enumerate(kinds)
        if any(label is not None and not is_crop for label, is_crop in own)
    ]
    return {indices[0] for indices in (empty, whole) if len(indices) == 1}
