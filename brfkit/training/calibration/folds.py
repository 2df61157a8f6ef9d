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
"""Folds are held out in turn until validation has seen this many different objects, or this many
folds. Each costs another fit."""
_PLENTY_OF_OBJECTS, _PLENTY_OF_IMAGES = 3000, 50
"""A class with this many objects and images gets a permanent hold-out: its final model does without
one fold, which saves fitting it twice."""
_HELD_OUT_OF_PLENTY, _LEAST_SHARE = 600, 0.05
"""Such a fold shrinks to this many objects, which are enough to calibrate on, but to no less than
this share of the images."""
_RUNS_A_FOLD = 2
"""Each fold gets this many runs of consecutive images: few, so that neighbours stay together, but
more than one, so that it sees different parts of the data."""
_SWOLLEN = 1.5
"""A fold with this many times its share of the images is the last to be held out, since a model
without it is least like the final one."""

_Kind = tuple[str | None, bool]
"""A label, or None for an image without objects, and whether the image is a crop."""


def count_folds(data: Dataset, share: float) -> int:
    """One over `share`, or more if every label has so many objects that smaller folds will do."""
    fewest = min(data.counts().values())
    images = Counter(label for example in data for label in set(example.labels))
    if _is_plenty(fewest, min(images[label] for label in data.labels)):
        share = min(share, max(_HELD_OUT_OF_PLENTY / fewest, _LEAST_SHARE))
    return round(1 / share)


def runs_of_neighbours(
    data: Dataset, groups: Sequence[Sequence[int]], fold_count: int
) -> list[list[int]]:
    """The groups of images, by index, joined into runs: neighbours are often taken together.

    Each group is joined with those that share its rarest label, so that no label is in one run.
    """
    kinds = [_kinds_in(group, data) for group in groups]
    frequency = Counter(kind for own in kinds for kind in own)
    strata = defaultdict(list)
    for group, own in zip(groups, kinds, strict=True):
        strata[min(own, key=frequency.__getitem__)].append(group)
    runs: dict[tuple[_Kind, int], list[int]] = defaultdict(list)
    for kind, members in strata.items():
        total, before = sum(map(len, members)), 0
        for group in members:
            runs[kind, (2 * before + len(group)) * _RUNS_A_FOLD * fold_count // (2 * total)] += (
                group
            )
            before += len(group)
    return list(runs.values())


def assign_folds(
    data: Dataset, groups: Sequence[Sequence[int]], fold_count: int, rng: Rng
) -> list[int]:
    """The fold of each image. The images of a group, given by index, get the same one.

    Each group goes to the fold that has the least of what it holds, rare labels counting most.
    """
    kinds = [_kinds_in(group, data) for group in groups]
    frequency = Counter(kind for own in kinds for kind in own)
    images = sum(kinds, Counter[_Kind]())
    loads = {kind: np.zeros(fold_count) for kind in frequency}
    indispensable = _sole_backgrounds(kinds)
    folds = np.full(len(data), NO_FOLD)
    shuffled = [index for index in rng.permutation(len(groups)) if index not in indispensable]
    for index in sorted(shuffled, key=lambda index: min(map(frequency.__getitem__, kinds[index]))):
        fold = np.sum([loads[kind] for kind in kinds[index]], axis=0).argmin()
        folds[list(groups[index])] = fold
        for kind, count in kinds[index].items():
            loads[kind][fold] += count / images[kind] / frequency[kind]
    return list(folds.tolist())


def folds_to_validate(scenes: Sequence[Scene]) -> tuple[list[int], bool]:
    """The folds to hold out in turn, and whether the model itself can do without them."""
    objects: dict[int, float] = defaultdict(float)
    shown = [scene for scene in scenes if len(scene.objects)]
    for scene in shown:
        objects[scene.fold] += len(scene.objects) / scene.copies
    total, numbers = sum(objects.values()), objects.keys() - {NO_FOLD}
    plenty = _is_plenty(total, sum(1 / scene.copies for scene in shown))
    images = Counter(scene.fold for scene in shown)
    # Near-duplicates can swell a fold, and a model that lacks it says little about the final one.
    swollen = {fold for fold in numbers if images[fold] * len(numbers) > _SWOLLEN * len(shown)}
    folds: list[int] = []
    for fold in (sorted(numbers - swollen) + sorted(swollen))[: 1 if plenty else _MOST_FOLDS]:
        if sum(objects[earlier] for earlier in folds) < _ENOUGH_OBJECTS:
            folds.append(fold)
    return folds, plenty


def in_two_folds(scenes: Sequence[Scene]) -> list[Scene]:
    """A class's scenes, such that holding out a fold leaves some of its objects.

    If all of them are in one fold, half move to another, for this class alone.
    """
    with_objects = [scene for scene in scenes if len(scene.objects)]
    if len({scene.fold for scene in with_objects}) > 1 or count_objects(scenes) < 2:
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


def _is_plenty(objects: float, images: float) -> bool:
    return objects >= _PLENTY_OF_OBJECTS and images >= _PLENTY_OF_IMAGES


def _kinds_in(group: Sequence[int], data: Dataset) -> Counter[_Kind]:
    return Counter(kind for index in group for kind in _kinds(data.examples[index], data))


def _kinds(example: Example, data: Dataset) -> list[_Kind]:
    labels = {label for label, no in zip(example.labels, example.ignored, strict=True) if not no}
    kinds: list[_Kind] = [(label, example.is_crop) for label in data.labels if label in labels]
    return kinds or [(None, False)]


def _sole_backgrounds(kinds: Sequence[Counter[_Kind]]) -> set[int]:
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
